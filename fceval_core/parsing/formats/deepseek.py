"""DeepSeek's tokens around a name and JSON arguments. For its later DSML, see `invoke_tags`.

V3 and R1 write `function`, a separator, the name and a code block. V3.1 writes the name, a separator and the JSON.
"""

import re

from fceval_core.parsing.reading import Format, Reading


def _token(words: str) -> str:
    """Some templates and servers spell the token's bars and spaces with plainer characters."""
    return f"<[｜|]{words.replace(' ', '[▁_ ]')}[｜|]>"


_NAME = r"(?P<name>[^\s<>{`][^\n<>{`]{0,200}+)"
_V3_HEADER = re.compile(rf"\s*+function\s*+{_token('tool sep')}\s*+{_NAME}")
_V31_HEADER = re.compile(rf"\s*+{_NAME}\s*+{_token('tool sep')}")


def _read(reading: Reading, opening: re.Match[str]) -> int:
    header = _V3_HEADER.match(reading.text, opening.end()) or _V31_HEADER.match(reading.text, opening.end())
    if header is None:
        return reading.add_unreadable("", opening.start(), opening.end())
    return reading.add_with_json(header["name"].strip(), header.end())


# In plain characters the opening token is Kimi's too, and then only the separator tells the two apart.
FORMAT = Format(
    opening=rf"(?!<\|tool_call_begin){_token('tool call begin')}|<\|tool_call_begin\|>(?=[^<]{{1,200}}+<\|tool_sep)",
    closing=_token("tool call end"),
    read=_read,
)
