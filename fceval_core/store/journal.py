"""The journal: every reply, appended as it arrives. All else about a run's results derives from it.

Most attempts are one reply, and one line. A conversation takes a line for each reply: all but the last are marked
`open`, and each names the offset of the line before it in `after`. So a conversation that is stopped can go on.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.model.transcript import Attempt

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True, slots=True, kw_only=True)
class Written:
    """The part of an attempt that the journal holds already."""

    offset: int  # of its latest line
    replies: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    offset: int
    case_id: str
    rollout: int
    paid: float  # for the replies on this line, as far as their prices are known
    attempt: Attempt | None  # the whole attempt, if it ends on this line


class Journal:
    """For the holder of the run's lock."""

    def __init__(self, path: Path) -> None:
        if not path.exists():  # starting it anew would wipe the verdicts, which are then all that is left
            raise FcevalError(f"{path} is missing; restore it from a backup or delete the run.")
        self._file = path.open("r+b", buffering=0)
        self._end = self._cut_torn_line()

    def _cut_torn_line(self) -> int:
        end = self._file.seek(0, os.SEEK_END)
        while end > 0:
            start = max(0, end - 65_536)
            self._file.seek(start)
            newline = self._file.read(end - start).rfind(b"\n")
            end = start + newline + 1
            if newline >= 0:
                break
        self._file.truncate(end)
        return self._file.seek(end)

    def append(self, attempt: Attempt, *, written: Written | None = None, is_open: bool = False) -> int:
        """Write what is new in the attempt. Returns where that line begins."""
        record = attempt.record()
        if written:
            record |= {"turns": _without_first(written.replies, record["turns"]), "after": written.offset}
        if is_open:
            record["open"] = True
        line = memoryview((jsontext.dumps(record) + "\n").encode())
        offset = self._end
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            self._cut_torn_line()  # or the next line would be glued to this half
            raise
        self._end = self._file.tell()
        return offset

    def close(self) -> None:
        os.fsync(self._file.fileno())
        self._file.close()


def _without_first(count: int, turns: list[list[JsonObject]]) -> list[list[JsonObject]]:
    """The turns less their first `count` replies. An emptied turn stays, so that the others keep their numbers."""
    remaining = []
    for turn in turns:
        remaining.append(turn[count:])
        count = max(0, count - len(turn))
    return remaining


def _record_at(file: BinaryIO, offset: int) -> JsonObject:
    file.seek(offset)
    record: JsonObject = json.loads(file.readline())
    return record


def _whole_attempt(file: BinaryIO, offset: int, last: JsonObject) -> Attempt:
    """The attempt as far as the line `last`, which is at `offset`, with the replies of its earlier lines."""
    record, turns = last, last["turns"]
    while "after" in record:
        if not 0 <= record["after"] < offset:
            raise ValueError("a line can only follow an earlier one")
        offset = record["after"]
        record = _record_at(file, offset)
        if record["case_id"] != last["case_id"] or record["rollout"] != last["rollout"]:
            raise ValueError("the line before is of another attempt")
        turns = [[*before, *after] for before, after in zip_longest(record["turns"], turns, fillvalue=())]
    return Attempt.from_record(last | {"turns": turns})


def lines(path: Path) -> Iterator[Line | None]:
    """None stands for a damaged line. A later attempt replaces an earlier one with the same case and rollout."""
    offset = 0
    with path.open("rb") as file, path.open("rb") as earlier_lines:
        for text in file:
            try:
                record = json.loads(text)
                yield Line(
                    offset=offset,
                    case_id=record["case_id"],
                    rollout=record["rollout"],
                    paid=sum(reply.get("cost") or 0 for turn in record["turns"] for reply in turn),
                    attempt=None if record.get("open") else _whole_attempt(earlier_lines, offset, record),
                )
            except _DAMAGE:
                yield None
            offset += len(text)


def read(path: Path) -> Iterator[tuple[int, Attempt]]:
    """The attempts that have ended and can be read, each with the offset of its last line."""
    return ((line.offset, line.attempt) for line in lines(path) if line and line.attempt)


def read_at(path: Path, offset: int) -> Attempt:
    try:
        with path.open("rb") as file:
            return _whole_attempt(file, offset, _record_at(file, offset))
    except (FileNotFoundError, *_DAMAGE):
        run = path.parent.name
        raise FcevalError(
            f"The journal of run {run} is damaged. Restore {path} from a backup, or keep what can be read with "
            f"`fceval rescore {run}`, after which `fceval resume` asks for the rest."
        ) from None
