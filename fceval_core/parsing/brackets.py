"""Finding where a bracketed stretch of text ends, whether or not its content is well formed."""

import re

# Nothing nested this deeply can be read, so there is no need to find its end.
_DEEPEST = 1000
_UP_TO_A_BRACKET = re.compile(
    r"""(?:[^][(){}"'\\]++"""
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\]++|\\.)*+"'
    r"|(?<!\w)'(?:[^'\\]++|\\.)*+'"  # after a letter it is an apostrophe
    # An escaped quote opens no string: each of a run of them would search the whole text for its partner.
    r"""|\\["'\\]|["'\\]"""
    r")*+[][(){}]",
    re.DOTALL,
)


def closing(text: str, start: int, limit: int | None = None) -> int | None:
    """The position after the bracket that closes the one at `start`; None if none does before `limit`."""
    limit = len(text) if limit is None else limit
    depth, position = 0, start
    while depth < _DEEPEST and (found := _UP_TO_A_BRACKET.match(text, position, limit)):
        position = found.end()
        depth += 1 if text[position - 1] in "([{" else -1
        if depth == 0:
            return position
    return None
