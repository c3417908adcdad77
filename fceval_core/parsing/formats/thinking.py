"""Thinking. A call that is drafted there is not made."""

import re

from fceval_core.parsing.reading import Format, Reading

_TAG = r"(?i:(?:seed:|mm:)?think(?:ing)?)"
BEGINS = re.compile(rf"<{_TAG}>|\[THINK\]|<\|channel>|<\|START_THINKING\|>|◁think▷")
ENDS = re.compile(rf"</{_TAG}>|\[/THINK\]|<channel\|>|<\|END_THINKING\|>|◁/think▷")


def without_thinking(text: str) -> str:
    """What the user would see of a reply."""
    seen, position = [], 0
    for end in ENDS.finditer(text):
        if beginning := BEGINS.search(text, position, end.start()):
            seen.append(text[position : beginning.start()])
        position = end.end()
    unclosed = BEGINS.search(text, position)
    return "".join([*seen, text[position : unclosed.start() if unclosed else len(text)]])


def _read(reading: Reading, opening: re.Match[str]) -> int:
    if ENDS.fullmatch(opening[0]):  # the chat template opened the block
        return reading.start_again(opening.end())
    end = ENDS.search(reading.text, opening.end())
    return reading.set_aside(opening.start(), end.end() if end else len(reading.text))


FORMAT = Format(opening=f"{BEGINS.pattern}|{ENDS.pattern}", read=_read)
