"""A run's own copy of its cases, so that it opens whole after the data set has changed or gone.

It is JSON Lines, gzipped in small blocks: any gzip reader opens it, and one case is read without those before it.
"""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.model.case import Case
from fceval_core.suites.base import Suite

_BLOCK_BYTES, _BLOCK_LINES = 65_536, 256


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredCase:
    case: Case
    key: str  # runs pair on this
    doubts: list[str]  # conflicts between the ground truth and its own tools
    offset: int  # where its block begins in the file, times _BLOCK_LINES, plus its line in the block


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseCount:
    cases: int
    episodes: int  # those of them that are conversations or chains


def keyed(cases: Iterable[Case], suite: Suite) -> Iterator[tuple[str, Case]]:
    """No two get the same key, even from a suite that has not counted its repeats."""
    seen: Counter[str] = Counter()
    for case in cases:
        key = case.source_key or suite.key(case)
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}+{seen[key]}", case


def write(path: Path, cases: Iterable[Case], suite: Suite) -> CaseCount:
    count = episodes = lines = 0
    block = bytearray()
    with path.open("wb") as file:
        for key, case in keyed(cases, suite):
            if len(block) >= _BLOCK_BYTES or lines == _BLOCK_LINES:
                file.write(gzip.compress(block, compresslevel=6))
                lines, block = 0, bytearray()
            record = {"key": key, "doubts": suite.doubts(case), "case": case.record()}
            block += jsontext.dumps(record | {"repeated": True} if case.is_repeated else record).encode() + b"\n"
            count, lines = count + 1, lines + 1
            episodes += case.is_episode
        file.write(gzip.compress(block, compresslevel=6))
    return CaseCount(cases=count, episodes=episodes)


def _damaged(path: Path) -> FcevalError:
    return FcevalError(f"{path} is damaged; restore it from a backup or delete the run.")


def _block(file: BinaryIO, path: Path) -> list[bytes]:
    """The lines of the block that begins here. The file is left at the next one."""
    inflater, text = zlib.decompressobj(16 + zlib.MAX_WBITS), b""
    try:
        while not inflater.eof and (chunk := file.read(_BLOCK_BYTES)):
            text += inflater.decompress(chunk)
    except zlib.error:
        raise _damaged(path) from None
    if not inflater.eof:
        raise _damaged(path)
    file.seek(file.tell() - len(inflater.unused_data))
    return text.splitlines()


def _stored(lines: list[bytes], offset: int, path: Path) -> StoredCase:
    try:
        record = json.loads(lines[offset % _BLOCK_LINES])
        case = Case.from_record(record["case"])
        case = replace(case, is_repeated=True) if record.get("repeated") else case
        return StoredCase(case=case, key=record["key"], doubts=record["doubts"], offset=offset)
    except (ValueError, LookupError, TypeError):
        raise _damaged(path) from None


def read(path: Path) -> Iterator[StoredCase]:
    with path.open("rb") as file:
        while file.peek(1):
            first, lines = file.tell() * _BLOCK_LINES, _block(file, path)
            for offset in range(first, first + len(lines)):
                yield _stored(lines, offset, path)


def read_at(path: Path, offset: int) -> StoredCase:
    if not path.exists():
        raise _damaged(path)
    with path.open("rb") as file:
        file.seek(offset // _BLOCK_LINES)
        return _stored(_block(file, path), offset, path)
