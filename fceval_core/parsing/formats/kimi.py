"""Kimi K2: <|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>{...}<|tool_call_end|>."""

import re

from fceval_core.parsing.reading import Format, Reading

_BEGIN = re.escape("<|tool_call_begin|>")
_ARGUMENTS_BEGIN = re.escape("<|tool_call_argument_begin|>")
_HEADER = re.compile(
    rf"(?:{_BEGIN}\s*+)?(?P<name>[^<>{{\n]{{1,200}}?)(?::\d++)?\s*+(?:{_ARGUMENTS_BEGIN}|(?=\{{|<\|tool_call_end))"
)
# What is left of the header when a server drops special tokens.
_BARE_HEADER = rf"functions\.[\w.-]{{1,200}}+:\d++(?=\s*+(?:\{{|{_ARGUMENTS_BEGIN}))"


def _read(reading: Reading, opening: re.Match[str]) -> int:
    header = _HEADER.match(reading.text, opening.start())
    if header is None:
        return reading.add_unreadable("", opening.start(), opening.end())
    return reading.add_with_json(reading.tool_name(header["name"]), header.end())


FORMAT = Format(opening=f"{_BEGIN}|{_BARE_HEADER}", closing=re.escape("<|tool_call_end|>"), read=_read)
