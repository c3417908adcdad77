"""Finding where a bracketed stretch of text ends, whether or not its content is well formed."""

import re

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\''
    r'|"(?:[^"\\]|\\.)*+"'
    r"|(?<!\w)'(?:[^'\\]|\\.)*+'"  # after a letter it is an apostrophe
    r"|[][(){}]",
    re.DOTALL,
)


def closing(text: str, start: int) -> int | None:
    """The position after the bracket that closes the one at `start`; None if none does."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth -= 1
            if depth == 0:
                return token.end()
    return None
