"""One pass over a reply's text, from left to right, in which each format reads what is written in it."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from fceval_core.model.case import Call, Tool
from fceval_core.parsing import unknown_markup
from fceval_core.parsing.formats import FORMATS, python_syntax
from fceval_core.parsing.reading import Reading


def read_calls(text: str, tools: Sequence[Tool]) -> tuple[Call, ...]:
    """The calls in `text`. One that was begun but cannot be read has text for arguments."""
    if not text:
        return ()
    reading = Reading(text, tools, _openings(python_syntax.odd_names(tools)), _boundaries())
    position = 0
    while opening := reading.openings.search(text, position):
        position = max(_read_at(reading, opening), opening.start() + 1)
    if all(call.readable for call in reading.calls) and (unknown := unknown_markup.find_call(reading)):
        reading.calls.append(unknown)
    return tuple(reading.calls)


def _read_at(reading: Reading, opening: re.Match[str]) -> int:
    text_format = FORMATS[int(str(opening.lastgroup).removeprefix("format"))]
    if text_format.is_markup and unknown_markup.is_only_mentioned(opening):
        return opening.end()
    calls_before = len(reading.calls)
    end = text_format.read(reading, opening)
    if len(reading.calls) > calls_before:
        reading.last_call_end = reading.set_aside(opening.start(), end)
    return end


@lru_cache(maxsize=256)
def _openings(odd_names: tuple[str, ...]) -> re.Pattern[str]:
    """Matches where any format begins. An empty group at the end of each alternative tells which."""
    patterns = [python_syntax.opening(odd_names) if each is python_syntax.FORMAT else each.opening for each in FORMATS]
    return re.compile("|".join(f"(?:{pattern})(?P<format{number}>)" for number, pattern in enumerate(patterns)))


@cache
def _boundaries() -> re.Pattern[str]:
    openings = [each.opening for each in FORMATS if each.is_markup]
    closings = [each.closing for each in FORMATS if each.closing]
    return re.compile("|".join([*openings, *closings]))
