"""The journal: every reply and tool result, appended as it arrives. All else about a run's results derives from it.

Most attempts are one reply, and one line. A conversation takes a line for each reply, and another for what its tools
returned. All but the last are marked `open`, and each names the offset of the line before it in `after`, so that a
conversation that is stopped can go on. Tools and system prompts are written only once: see `repeats`.
"""

import json
import os
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, Self

from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.model.plain_data import plain_data
from fceval_core.model.transcript import Attempt
from fceval_core.store import repeats
from fceval_core.store.repeats import Place

LOST = "(lost: this part of the journal is damaged)"  # stands in a request for tools or a system prompt
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


@plain_data
class Written:
    """The part of an attempt that the journal holds already."""

    offset: int  # of its latest line
    replies: int
    follow_ups: int

    @classmethod
    def all_of(cls, attempt: Attempt, offset: int) -> Self:
        return cls(offset=offset, replies=sum(map(len, attempt.turns)), follow_ups=len(attempt.follow_ups))


@plain_data
class Line:
    offset: int
    case_id: str
    rollout: int
    paid: float  # for the replies on this line, as far as their prices are known
    attempt: Attempt | None  # the whole attempt, if it ends on this line
    has_lost_parts: bool  # its replies are whole, but a request lacks its tools or its system prompt


class Journal:
    """For the holder of the run's lock."""

    def __init__(self, path: Path) -> None:
        if not path.exists():  # starting it anew would wipe the verdicts, which are then all that is left
            raise FcevalError(f"{path} is missing; restore it from a backup or delete the run.")
        self._path = path
        self._file = path.open("r+b", buffering=0)
        self._index = repeats.Index()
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

    def replay(self) -> Iterator[Line | None]:
        """As `lines`. Whatever is appended afterwards does not repeat the tools and system prompts of those lines."""
        return _lines(self._path, self._index)

    def append(self, attempt: Attempt, *, written: Written | None = None, is_open: bool = False) -> int:
        """Write what is new in the attempt. Returns where that line begins."""
        record = attempt.record()
        if written:
            record |= {"turns": _without_first(written.replies, record["turns"]), "after": written.offset}
            if new_follow_ups := record.pop("follow_ups", [])[written.follow_ups :]:
                record["follow_ups"] = new_follow_ups
        if is_open:
            record["open"] = True
        packed = self._index.pack(record, _tools_and_prompts(record))
        line, offset = packed.line(), self._end
        unwritten = memoryview(line)
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError:
            self._cut_torn_line()  # or the next line would be glued to this half
            raise
        self._end += len(line)
        self._index.remember(packed, line, offset)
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


def _tools_and_prompts(record: JsonObject) -> Iterator[Place]:
    """In each request, and in each response, since the Responses API sends them back."""
    for turn_number, turn in enumerate(record["turns"]):
        for reply_number, reply in enumerate(turn):
            for side in ("request", "raw"):
                if isinstance(body := reply.get(side), dict):
                    yield from (("turns", turn_number, reply_number, side, *place) for place in _places_in(body))


def _places_in(body: JsonObject) -> Iterator[Place]:
    for name in ("tools", "system", "instructions"):
        if isinstance(body.get(name), dict):  # a conversation's later request, kept as its changes from the last
            yield from ((name, change) for change in body[name])
        elif name in body:
            yield (name,)
    for name in ("messages", "input"):
        yield from ((name, *place) for place in repeats.system_prompts(body.get(name)))


def _read_span(file: BinaryIO, address: int, length: int) -> bytes:
    if address < 0:
        raise ValueError("no such address")
    file.seek(address)
    return file.read(length)


def _restore(record: JsonObject, file: BinaryIO) -> bool:
    """Whether all is back. A reply was paid for, and can be scored without its request, so it outlives such damage."""
    lost = repeats.restore(record, partial(_read_span, file))
    for place in lost:
        repeats.put(record, place, [LOST] if "tools" in place else LOST)
    return not lost


def _record_at(file: BinaryIO, offset: int) -> JsonObject:
    file.seek(offset)
    record: JsonObject = json.loads(file.readline())
    _restore(record, file)
    return record


def _whole_attempt(file: BinaryIO, offset: int, last: JsonObject) -> Attempt:
    """The attempt as far as the line `last`, which is at `offset`, with what its earlier lines hold."""
    record, turns, follow_ups = last, last["turns"], last.get("follow_ups", [])
    while "after" in record:
        if not 0 <= record["after"] < offset:
            raise ValueError("a line can only follow an earlier one")
        offset = record["after"]
        record = _record_at(file, offset)
        if record["case_id"] != last["case_id"] or record["rollout"] != last["rollout"]:
            raise ValueError("the line before is of another attempt")
        turns = [[*before, *after] for before, after in zip_longest(record["turns"], turns, fillvalue=())]
        follow_ups = [*record.get("follow_ups", ()), *follow_ups]
    return Attempt.from_record(last | {"turns": turns, "follow_ups": follow_ups})


def lines(path: Path) -> Iterator[Line | None]:
    """None stands for a damaged line. A later attempt replaces an earlier one with the same case and rollout."""
    return _lines(path, index=None)


def _lines(path: Path, index: repeats.Index | None) -> Iterator[Line | None]:
    offset = 0
    with path.open("rb") as file, path.open("rb") as earlier_lines:
        for text in file:
            try:
                record = json.loads(text)
                is_whole = _restore(record, earlier_lines)
                if index and is_whole:
                    index.remember(index.pack(record, _tools_and_prompts(record)), text, offset)
                yield Line(
                    offset=offset,
                    case_id=record["case_id"],
                    rollout=record["rollout"],
                    paid=sum(reply.get("cost") or 0 for turn in record["turns"] for reply in turn),
                    attempt=None if record.get("open") else _whole_attempt(earlier_lines, offset, record),
                    has_lost_parts=not is_whole,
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
