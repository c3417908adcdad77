"""The files that a run can be written as."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from fceval_core.exports import attempts, junit, parquet, report, sheets
from fceval_core.runs.folder import Run


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    suffix: str
    write: Callable[[Run, BinaryIO], None]
    binary: bool = False


FORMATS = {
    "html": Format("Report, with charts and failures (HTML)", "html", report.write_run),
    "xlsx": Format("Spreadsheet, with labels and notes (xlsx)", "xlsx", sheets.write_xlsx, binary=True),
    "csv": Format("The same as CSV", "csv", sheets.write_csv),
    "jsonl": Format("Every attempt, as JSON Lines", "jsonl", attempts.write_lines),
    "parquet": Format("Every attempt, as Parquet", "parquet", parquet.write, binary=True),
    "junit": Format("JUnit XML, for a CI server", "xml", junit.write),
}


def as_bytes(write: Callable[[BinaryIO], None]) -> bytes:
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()
