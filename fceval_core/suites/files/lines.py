"""JSON Lines, or one JSON list, as people really save them."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


@dataclass(frozen=True, slots=True)
class Row:
    fields: JsonObject
    place: str  # "cases.jsonl, line 3"

    def error(self, problem: str) -> FcevalError:
        return FcevalError(f"{self.place}: {problem}.")


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 come, in practice, from an editor set to Windows-1252."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("fceval-cp1252", _windows_1252)


def _open(path: Path) -> IO[str]:
    with path.open("rb") as probe:
        zipped = probe.read(2) == b"\x1f\x8b"
    binary = io.BufferedReader(gzip.GzipFile(path)) if zipped else path.open("rb")
    start = binary.peek(4)[:4]
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return io.TextIOWrapper(binary, "utf-16")
    if len(start) > 1 and start[:2].count(0) == 1:
        return io.TextIOWrapper(binary, "utf-16-be" if start[0] == 0 else "utf-16-le")
    return io.TextIOWrapper(binary, "utf-8-sig", errors="fceval-cp1252")


def rows(path: Path, shown_as: str | None = None) -> Iterator[Row]:
    name = shown_as or str(path)
    try:
        with _open(path) as file:
            for number, value in _values(file, name):
                row = Row(value, f"{name}, line {number}")
                if not isinstance(value, dict):
                    raise row.error(f"expected a JSON object, not {jsontext.show(value, 40)}")
                if jsontext.too_deep(value, 2 * jsontext.MAX_DEPTH):
                    raise row.error(f"it is nested more than {2 * jsontext.MAX_DEPTH} levels deep")
                yield row
    except FileNotFoundError:
        raise FcevalError(f"There is no file {name}; check the path.") from None
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise FcevalError(f"{name} is damaged or is not text; save it as JSON Lines in UTF-8.") from None
    except OSError as error:
        raise FcevalError(f"{name} cannot be read ({error.strerror}); give a JSON Lines file.") from None


def _values(file: IO[str], name: str) -> Iterator[tuple[int, Json]]:
    """Each value with its line. Lines are streamed unless the values turn out to span several."""
    first = True
    for number, line in enumerate(file, 1):
        if not (text := line.strip().lstrip("\ufeff").rstrip("\x1a")):
            continue
        if first and (text.startswith("[") or text == "{"):
            yield from _spanning("".join(chain([line], file)), number, name)
            return
        first = False
        try:
            yield number, jsontext.loads(text)
        except ValueError as error:
            raise _not_json(name, number, error) from None


def _spanning(text: str, line: int, name: str) -> Iterator[tuple[int, Json]]:
    """The items of a JSON list, or indented objects one after another."""
    text, first_line, counted = text.rstrip(), line, 0
    listed = text.lstrip().startswith("[")
    position = text.index("[") + 1 if listed else 0
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        position = gap.end() if gap else position
        if text[position : position + 2] == ("]" if listed else ""):
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = jsontext.load_prefix(text, position)
        except ValueError as error:
            at = first_line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            raise _not_json(name, at, error) from None
        yield line, value


def _not_json(name: str, line: int, error: ValueError) -> FcevalError:
    why = (
        f"{error.msg.removesuffix(' at')} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
    )
    return FcevalError(f"{name}, line {line}: not valid JSON ({why}); each line should be one JSON object.")
