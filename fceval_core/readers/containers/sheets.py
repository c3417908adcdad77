"""CSV, TSV and xlsx, with the header wherever it stands."""

import csv
import datetime
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, TypeAlias

from fceval_core.errors import FcevalError, first_line, unknown
from fceval_core.jsontext import LARGEST_EXACT_FLOAT, Json
from fceval_core.readers.containers.rows import LARGEST_FILE, LONGEST_LINE, Row, too_large

IsHeader: TypeAlias = Callable[[Sequence[str]], bool]
_Line: TypeAlias = tuple[str, list[Json] | str]  # a place, and its cells or what is wrong with it
_DELIMITERS = ",;\t|"
_ROWS_SEARCHED = 50
_MOST_COLUMNS, _SPARE_CELLS = 1000, 100

csv.field_size_limit(LONGEST_LINE)


class SheetError(FcevalError):
    def __init__(self, name: str, sheets: list[str]) -> None:
        example = json.dumps({"sheet": sheets[0]}, ensure_ascii=False)
        super().__init__(f"{name} has cases on several sheets ({', '.join(sheets)}); choose one, as in -a '{example}'.")
        self.sheets = sheets


def _titles(cells: list[Json] | str) -> list[str]:
    return [] if isinstance(cells, str) else [str(cell).strip() for cell in cells]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Header:
    position: int
    width: int
    has_known_names: bool


def _header(head: Sequence[_Line], is_header: IsHeader) -> _Header:
    """The first line with known column names, or else the first that is as full as most lines are."""
    widths = [sum(map(bool, _titles(cells))) for _, cells in head]
    known = next((at for at, (_, cells) in enumerate(head) if widths[at] > 1 and is_header(_titles(cells))), None)
    if known is not None:
        return _Header(position=known, width=widths[known], has_known_names=True)
    usual = max(widths, key=lambda width: (width > 1, widths.count(width), width), default=0)
    position = next((at for at, width in enumerate(widths) if width >= usual), 0)
    return _Header(position=position, width=usual, has_known_names=False)


def _rows(lines: Iterator[_Line], is_header: IsHeader) -> Iterator[Row]:
    head = list(islice(lines, _ROWS_SEARCHED))
    if not head:
        return
    position = _header(head, is_header).position
    written = _titles(head[position][1])
    # A second column of one name is kept apart, so that the choice between them is not made silently.
    titles = [
        title + " " * written[:at].count(title) if title else "" for at, title in enumerate(written[:_MOST_COLUMNS])
    ]
    for place, cells in chain(head[position + 1 :], lines):
        if isinstance(cells, str):
            yield Row(fields={}, place=place, problem=cells)
        elif any(_titles(cells[len(written) :])):
            yield Row(
                fields={},
                place=place,
                problem="it has more cells than the header; put quotes around a cell that holds the separator",
            )
        elif _titles(cells[: len(written)]) != written:  # the header again, where two files were joined
            yield Row(
                fields={title: cell for title, cell in zip(titles, cells, strict=False) if title},
                place=place,
                from_sheet=True,
            )


def _records(lines: Iterable[str], delimiter: str, name: str) -> Iterator[_Line]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{name}, line {reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield place, f'its quotes do not pair up ({error}); inside a quoted cell, write each " twice'
            continue
        if any(cell.strip() for cell in cells):
            yield place, list(cells)


def read_text(lines: Iterator[str], name: str, is_header: IsHeader) -> Iterator[Row]:
    start = list(islice(lines, 4 * _ROWS_SEARCHED))

    def fit(delimiter: str) -> tuple[bool, int]:
        header = _header(list(islice(_records(start, delimiter, name), _ROWS_SEARCHED)), is_header)
        return header.has_known_names, header.width

    return _rows(_records(chain(start, lines), max(_DELIMITERS, key=fit), name), is_header)


def _value(cell: Any) -> Json:
    """As the sheet shows it, where that matters."""
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < LARGEST_EXACT_FLOAT:
        value = int(value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if value is None:
        return ""
    return value if isinstance(value, str | int | float) else str(value)


def _cells(sheet: Any, name: str) -> Iterator[_Line]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for number, row in enumerate(sheet.iter_rows(), 1):
        values = [_value(cell) for cell in row[:_MOST_COLUMNS]]
        if any(_titles(values)):
            # Unlike a line of text, a row of a workbook simply ends at its last value.
            yield f"{name}, row {number}", values + [""] * _SPARE_CELLS


def read_workbook(file: IO[bytes], name: str, is_header: IsHeader, wanted: str | None) -> Iterator[Row]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_FILE:
            raise too_large(name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions that it does not know
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            title = _choose(sheets, name, is_header, wanted)
            rows = list(_rows(_cells(sheets[title], name if len(sheets) == 1 else f"{name}, sheet {title}"), is_header))
    except FcevalError:
        raise
    except Exception as error:  # a damaged workbook fails anywhere in zipfile, XML or openpyxl
        raise FcevalError(
            f"{name} is not an xlsx workbook, or is damaged ({first_line(error, 80)}); save it again."
        ) from None
    return iter(rows)


def _choose(sheets: dict[str, Any], name: str, is_header: IsHeader, wanted: str | None) -> str:
    if wanted is not None:
        if wanted not in sheets:
            raise unknown("sheet", wanted, sheets)
        return wanted
    found = {
        title: _header(list(islice(_cells(sheet, name), _ROWS_SEARCHED)), is_header) for title, sheet in sheets.items()
    }
    known = [title for title in found if found[title].has_known_names]
    if len(known) > 1:
        raise SheetError(name, known)
    return known[0] if known else max(found, key=lambda title: found[title].width)
