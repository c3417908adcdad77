"""Case sets kept in the store. Each saved change is a new version, and the older ones stay."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from fceval_core import jsontext, storage
from fceval_core.cases import Case
from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import JsonObject
from fceval_core.suites.files import lines, records
from fceval_core.suites.files.lines import Row
from fceval_core.suites.files.suite import RowSuite

PREFIX = "saved:"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


def _folder(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise FcevalError(f"'{name}' cannot name a data set; use up to 60 small letters, digits, - and _.")
    return storage.home() / "datasets" / name


def _file(name: str, version: int) -> Path:
    return _folder(name) / f"v{version}.jsonl"


def versions(name: str) -> list[int]:
    return sorted(int(path.stem[1:]) for path in _folder(name).glob("v*.jsonl") if path.stem[1:].isdecimal())


def names() -> list[str]:
    found = (path.name for path in (storage.home() / "datasets").glob("*"))
    return sorted(name for name in found if _NAME.fullmatch(name) and versions(name))


def change(name: str, edit: Callable[[list[Case]], Iterable[Case]]) -> int:
    """Save what `edit` makes of the newest version, and return the new version's number."""
    _folder(name).mkdir(parents=True, exist_ok=True)
    with FileLock(_folder(name) / "lock"):
        newest = max(versions(name), default=0)
        cases = [Case.from_record(row.fields) for row in lines.rows(_file(name, newest))] if newest else []
        with storage.replacing(_file(name, newest + 1)) as file:
            for case in edit(cases):
                records.case(case.record(), case.id)  # what cannot be read back is not saved
                file.write(jsontext.dumps(case.record()).encode() + b"\n")
    return newest + 1


def add(name: str, case: Case) -> Case:
    """Add the case under an id of its own, or in place of one with the same request and tools."""
    added = case

    def with_case(cases: Sequence[Case]) -> list[Case]:
        nonlocal added
        taken = {each.id for each in cases}
        twin = next((each for each in cases if each.fingerprint() == case.fingerprint()), None)
        fresh = next(f"{name}_{n}" for n in range(len(cases) + 1, 2 * len(cases) + 2) if f"{name}_{n}" not in taken)
        added = replace(case, id=twin.id if twin else fresh)
        return [added if each is twin else each for each in cases] + [added] * (twin is None)

    change(name, with_case)
    return added


class SavedSuite(RowSuite):
    argument_names = (*RowSuite.argument_names, "version")

    def __init__(self, name: str, arguments: JsonObject) -> None:
        self._name = name
        self.name = self.title = PREFIX + name
        super().__init__(arguments)

    def rows(self) -> Iterable[Row]:
        if not (known := versions(self._name)):
            raise unknown("data set", self._name, names())
        version = self.size_argument("version") or known[-1]
        if version not in known:
            raise unknown(f"version of {self._name}", str(version), map(str, known))
        return lines.rows(_file(self._name, version))
