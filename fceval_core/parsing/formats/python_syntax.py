"""Calls in Python's syntax, told apart from prose and programs that only mention a function."""

import re
from collections.abc import Sequence

from fceval_core.model.case import Call, Tool
from fceval_core.parsing import python_calls
from fceval_core.parsing.reading import WRAPPING, Format, Reading

_NAME = re.compile(r"[^\W\d][\w.]*+")
_KEYWORD_FIRST = re.compile(r"\(\s*+(?:[^\W\d][\w.-]*+\s*+=(?!=)|\{)")
_LIST_GOES_ON = re.compile(r"\s*+(?:,?\s*+\]|,\s*+[^\W\d][\w. -]*+\()")
_INDEX_OR_VALUE = re.compile(r"[\w=(]\s?\[\s*+$")
_FENCE = re.compile(r"```[a-z_]*")
_LONGEST_REST = 200  # characters


def odd_names(tools: Sequence[Tool]) -> tuple[str, ...]:
    """The names that Python would refuse, longest first."""
    return tuple(sorted((tool.name for tool in tools if not _NAME.fullmatch(tool.name)), key=len, reverse=True))


def opening(also: Sequence[str] = ()) -> str:
    names = "|".join([*map(re.escape, also), _NAME.pattern])
    return rf"(?<![\w.])(?:{names})\("


def _read(reading: Reading, found: re.Match[str]) -> int:
    text = reading.text
    name = found[0][:-1]
    parenthesis = found.end() - 1
    offered, marked = name in reading.tools, reading.is_marked(found.start())
    gap = reading.text_before(found.start())
    if not marked and (gap.endswith("def ") or not (offered or _opens_call_list(gap))):
        return found.end()
    has_keywords = bool(_KEYWORD_FIRST.match(text, parenthesis))
    opens_list = gap.rstrip().endswith("[")
    in_list = opens_list or (reading.last_call_end > 0 and gap.strip() in (",", ";"))
    starts_line = not gap.rpartition("\n")[2].strip(WRAPPING)
    # Prose may mention get_tide() or get_tide(harbour) without calling it.
    looks_called = (has_keywords or in_list) if offered else (in_list and (has_keywords or starts_line))
    is_call = marked or looks_called
    is_call_if_alone = starts_line and (offered or has_keywords)
    if not (is_call or is_call_if_alone):
        return found.end()
    end = reading.closing_bracket(parenthesis)
    rest = text[end : end + _LONGEST_REST].partition("\n")[0] if end else ""
    if end and not is_call and rest.strip(WRAPPING):
        return min(end, reading.block_end(parenthesis))
    reading.list_is_open = opens_list or (reading.list_is_open and gap.strip() == ",")
    if end is None:
        return reading.add_unreadable(name, parenthesis, parenthesis)
    if _is_unbalanced(reading, starts_line, end):
        reading.calls.append(Call(name=name, arguments=text[parenthesis:end] + rest))
    else:
        reading.calls.append(python_calls.read_call(name, text[parenthesis:end]))
    return end


def _is_unbalanced(reading: Reading, starts_line: bool, end: int) -> bool:
    """The call's list never closes, or a parenthesis that nothing opened does."""
    if reading.list_is_open:
        goes_on = _LIST_GOES_ON.match(reading.text, end)
        reading.list_is_open = bool(goes_on and goes_on[0].endswith("("))
        return not goes_on
    return starts_line and reading.text.startswith(")", end)


def _opens_call_list(gap: str) -> bool:
    """Whether an unknown name stands where a call would, rather than inside prose or a program."""
    line = gap.rpartition("\n")[2]
    if line.rstrip().endswith("["):
        return not _INDEX_OR_VALUE.search(line)
    return not _FENCE.sub("", gap).strip(WRAPPING)


FORMAT = Format(opening=opening(), read=_read, is_markup=False)
