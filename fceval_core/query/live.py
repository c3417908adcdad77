"""Live runs held still, so that all of a page's figures are of one moment, and its queries do not parse JSON.

Within a moment, a live run's verdicts are read from a table in memory, to which only the new lines are added.
"""

import itertools
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, TypeAlias

from fceval_core.store import database, stand_ins
from fceval_core.store.folder import Run

_CHUNK_BYTES = 32_000_000
# A large run is left that far behind, for that long at most: each new line voids every answer about it.
_SLACK, _SLACK_SECONDS = 0.02, 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """The beginning of a verdicts file."""

    number: int
    inode: int
    length: int = 0
    last_line: bytes = b""
    has_repeats: bool = False
    made: float = 0

    @property
    def table(self) -> str:
        return f"live_{self.number}"

    def tables(self) -> dict[str, str]:
        return database.tables_over(f"{self.table} WHERE read_to <= {self.length}", self.has_repeats)

    def begins(self, file: BinaryIO) -> bool:
        """Resuming writes the file anew, and the new one may get the old one's inode."""
        file.seek(self.length - len(self.last_line))
        return os.fstat(file.fileno()).st_ino == self.inode and file.read(len(self.last_line)) == self.last_line

    def is_close_to(self, file: BinaryIO) -> bool:
        behind = os.fstat(file.fileno()).st_size - self.length
        return behind < self.length * _SLACK and time.monotonic() - self.made < _SLACK_SECONDS


Moment: TypeAlias = dict[Path, Copy]
_moment: ContextVar[Moment | None] = ContextVar("moment", default=None)
_latest: Moment = {}
_numbers, _copying = itertools.count(), threading.Lock()


@contextmanager
def held(moment: Moment) -> Iterator[None]:
    """Each live run stays as it was when first read under `moment`. Pass an empty one for the present."""
    with _copying:
        for path in [path for path in _latest if not path.exists()]:
            _drop(path)
    token = _moment.set(moment)
    try:
        yield
    finally:
        _moment.reset(token)


def is_held() -> bool:
    return _moment.get() is not None


def find_copy(run: Run) -> Copy | None:
    """None outside a moment, for a sealed run, and for one whose results were rebuilt elsewhere."""
    moment, path = _moment.get(), run.verdicts_file
    if moment is None or not path.exists() or stand_ins.find(run):
        return None
    with _copying:
        if not (path in moment and path in _latest and moment[path].number == _latest[path].number):
            try:
                with path.open("rb") as file:
                    moment[path] = _catch_up(path, file)
            except FileNotFoundError:  # sealed just now
                return None
        return moment[path]


def _drop(path: Path) -> None:
    database.execute(f"DROP TABLE IF EXISTS {_latest.pop(path).table}")


def _catch_up(path: Path, file: BinaryIO) -> Copy:
    if path in _latest and not _latest[path].begins(file):
        _drop(path)
    if path not in _latest:
        _latest[path] = _extended(Copy(number=next(_numbers), inode=os.fstat(file.fileno()).st_ino), b"")
    elif _latest[path].is_close_to(file):
        return _latest[path]
    while True:
        file.seek(_latest[path].length)
        chunk = file.read(_CHUNK_BYTES) + file.readline()
        if whole := chunk[: chunk.rfind(b"\n") + 1]:
            _latest[path] = _extended(_latest[path], whole)
        if len(whole) < _CHUNK_BYTES:
            return _latest[path]


def _extended(copy: Copy, lines: bytes) -> Copy:
    length = copy.length + len(lines)
    into = f"INSERT INTO {copy.table}" if lines else f"CREATE TABLE {copy.table} AS"
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "lines.jsonl")).write_bytes(lines)
        (row,) = database.execute(
            f"""{into} SELECT *, {length}::BIGINT AS read_to FROM {database.verdict_lines(path)};
            SELECT count(*) > count(DISTINCT (case_key, rollout)) AS has_repeats FROM {copy.table}"""
        )
    last_line = lines[lines.rfind(b"\n", 0, -1) + 1 :]
    return replace(copy, length=length, last_line=last_line, has_repeats=row["has_repeats"], made=time.monotonic())
