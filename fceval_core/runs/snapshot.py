"""A run's own copy of its cases, so that it opens whole after the data set has changed or gone."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fceval_core import jsontext
from fceval_core.cases import Case
from fceval_core.errors import FcevalError
from fceval_core.suites.base import Suite


@dataclass(frozen=True, slots=True)
class StoredCase:
    case: Case
    key: str  # runs pair on this
    doubts: list[str]  # conflicts between the ground truth and its own tools
    offset: int  # of its line in the file


def keyed(cases: Iterable[Case], suite: Suite) -> Iterator[tuple[str, Case]]:
    """Two cases may ask the very same thing; each still needs a key of its own."""
    seen: Counter[str] = Counter()
    for case in cases:
        key = case.source_key or suite.key(case)
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}-{seen[key]}", case


def write(path: Path, cases: Iterable[Case], suite: Suite) -> int:
    count = 0
    with path.open("w", encoding="ascii", newline="\n") as file:
        for key, case in keyed(cases, suite):
            file.write(jsontext.dumps({"key": key, "doubts": suite.doubts(case), "case": case.record()}) + "\n")
            count += 1
    return count


def _stored(line: bytes, offset: int, path: Path) -> StoredCase:
    try:
        record = json.loads(line)
        return StoredCase(Case.from_record(record["case"]), record["key"], record["doubts"], offset)
    except (ValueError, LookupError, TypeError):
        raise FcevalError(f"{path} is damaged at byte {offset}; restore it from a backup or delete the run.") from None


def read(path: Path) -> Iterator[StoredCase]:
    offset = 0
    with path.open("rb") as file:
        for line in file:
            yield _stored(line, offset, path)
            offset += len(line)


def read_at(path: Path, offset: int) -> StoredCase:
    with path.open("rb") as file:
        file.seek(offset)
        return _stored(file.readline(), offset, path)
