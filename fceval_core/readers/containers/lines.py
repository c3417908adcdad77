"""JSON Lines, a JSON list, or objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json
from fceval_core.readers.containers import text
from fceval_core.readers.containers.rows import Row, row_of

_BETWEEN_VALUES = re.compile(r"[\s,]*")


def rows(path: Path, shown_as: str | None = None) -> Iterator[Row]:
    """For files that can only be JSON. A bad row stops the reading."""
    name = shown_as or str(path)
    with text.opened(path, name) as binary:
        for row in read(text.lines_of(binary, name), name):
            if row.problem:
                raise row.error(row.problem)
            yield row


def read(lines: Iterator[str], name: str) -> Iterator[Row]:
    """Lines are streamed, unless the values turn out to span several."""
    numbered = enumerate(lines, 1)
    number, first = next(((number, line) for number, line in numbered if line.strip()), (0, ""))
    if first and (first.lstrip().startswith("[") or not _is_whole(first)):
        rest = list(lines)
        try:
            yield from list(_spanning("".join([first, *rest]), number, name))
            return
        except FcevalError:
            others = [line for line in rest if line.strip()]
            if not others or sum(map(_is_whole, others)) * 2 <= len(others):
                raise
        numbered = enumerate(rest, number + 1)  # JSON Lines after all, whose first line is bad
    yield from _line_by_line(chain([(number, first)], numbered), name)


def _is_whole(line: str) -> bool:
    try:
        return isinstance(jsontext.loads(line), dict)
    except ValueError:
        return False


def _line_by_line(numbered: Iterable[tuple[int, str]], name: str) -> Iterator[Row]:
    for number, line in numbered:
        if written := line.strip():
            try:
                yield row_of(jsontext.loads(written), f"{name}, line {number}")
            except ValueError as error:
                yield Row(
                    fields={},
                    place=f"{name}, line {number}",
                    problem=f"{_not_json(error)}; each line should be one JSON object",
                )


def _spanning(whole: str, line: int, name: str) -> Iterator[Row]:
    whole = whole.rstrip()
    first_line = line
    counted = 0
    listed = whole.lstrip().startswith("[")
    position = whole.index("[") + 1 if listed else 0
    while True:
        gap = _BETWEEN_VALUES.match(whole, position)
        position = gap.end() if gap else position
        if whole[position : position + 2] == ("]" if listed else ""):
            return
        line, counted = line + whole.count("\n", counted, position), position
        try:
            value: Json
            value, position = jsontext.load_prefix(whole, position)
        except ValueError as error:
            at = first_line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            raise FcevalError(f"{name}, line {at}: {_not_json(error)}.") from None
        yield row_of(value, f"{name}, line {line}")


def _not_json(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return f"not valid JSON ({error})"
