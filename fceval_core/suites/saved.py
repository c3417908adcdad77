"""Case sets kept in the store. Each saved change is a new version, and the older ones stay."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from filelock import FileLock

from fceval_core import jsontext, sharing, storage
from fceval_core.cases import Case, with_repeats_counted
from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import JsonObject
from fceval_core.suites.files import records
from fceval_core.suites.files.containers import lines
from fceval_core.suites.files.suite import CaseSuite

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
    """Save what `edit` makes of the newest version, and return the version's number. No change makes none."""
    sharing.require_writable()
    _folder(name).mkdir(parents=True, exist_ok=True)
    with FileLock(_folder(name) / "lock"):
        newest = max(versions(name), default=0)
        cases = cases_of(name, newest) if newest else []
        content = b"".join(jsontext.dumps(case.record()).encode() + b"\n" for case in edit(cases))
        if newest and content == _file(name, newest).read_bytes():
            return newest
        with storage.replacing(_file(name, newest + 1)) as file:
            file.write(content)
    return newest + 1


def checked(case: Case) -> Case:
    """What could not be read back must not be saved."""
    try:
        return records.checked(case)
    except ValueError as error:
        raise FcevalError(f"The case cannot be saved: {error}.") from None


def name_for(title: str) -> str:
    """A name that is allowed, from that of a file."""
    return re.sub(r"[^a-z0-9_]+", "-", title.partition(".")[0].lower()).strip("-_")[:60] or "cases"


def replace_all(name: str, cases: Sequence[Case]) -> int:
    if any(case.turns for case in cases):
        raise FcevalError("Conversations that need their suite's simulators cannot be saved; leave them out.")
    return change(name, lambda _: cases)


def update(name: str, before: Case, after: Case | None, share_tools: bool = False) -> int:
    """Put `after` in the place of `before`; None removes it. With `share_tools`, cases with the same tools follow."""
    after = after and checked(after)

    def following(case: Case) -> Case:
        shares = after and share_tools and case.tools == before.tools
        return replace(case, tools=after.tools, inferred=after.inferred) if after and shares else case

    def edited(cases: list[Case]) -> list[Case]:
        if before not in cases:
            raise FcevalError("Someone else has just changed this case; close this, and look at it again.")
        if after and any(case.id == after.id and case != before for case in cases):
            raise FcevalError(f"Another case has the id '{after.id}'; ids must differ.")
        return [kept for case in cases if (kept := after if case == before else following(case))]

    return change(name, edited)


def remove(name: str) -> None:
    """Every version. Runs keep their own copies of its cases."""
    sharing.require_writable()
    shutil.rmtree(_folder(name))


def add(name: str, new: Iterable[Case]) -> list[Case]:
    """Add the cases, and return them as saved.

    One with the request and tools of an earlier one takes its place, unless it is only proposed.
    One whose id is empty or taken gets another.
    """
    added: list[Case] = []

    def extended(cases: list[Case]) -> list[Case]:
        places = {case.fingerprint(): position for position, case in enumerate(cases)}
        taken, fresh = {case.id for case in cases}, (f"{name}_{number}" for number in count(len(cases) + 1))
        for case in new:
            place = places.setdefault(case.fingerprint(), len(cases))
            if place == len(cases):
                case_id = case.id if case.id and case.id not in taken else next(n for n in fresh if n not in taken)
                taken.add(case_id)
                cases.append(checked(replace(case, id=case_id)))
            elif not case.proposed:
                cases[place] = checked(replace(case, id=cases[place].id))
            added.append(cases[place])
        return cases

    change(name, extended)
    return added


def cases_of(name: str, version: int) -> list[Case]:
    try:
        return [Case.from_record(row.fields) for row in lines.rows(_file(name, version))]
    except (LookupError, TypeError):
        raise FcevalError(f"{_file(name, version)} is damaged; delete it to go back a version.") from None


class SavedSuite(CaseSuite):
    argument_names = (*CaseSuite.argument_names, "version")

    def __init__(self, name: str, arguments: JsonObject) -> None:
        self._name = name
        self.name = self.title = PREFIX + name
        super().__init__(arguments)

    @cached_property
    def version(self) -> int:
        if not (known := versions(self._name)):
            raise unknown("data set", self._name, names())
        version = self.size_argument("version") or known[-1]
        if version not in known:
            raise unknown(f"version of {self._name}", str(version), map(str, known))
        return version

    def stamp(self) -> object:
        return self.version, _file(self._name, self.version).stat().st_mtime_ns

    def dated(self) -> datetime | None:
        written = datetime.fromtimestamp(_file(self._name, self.version).stat().st_mtime, UTC)
        return written if self.version < max(versions(self._name)) else None

    def pinned_arguments(self) -> JsonObject:
        return self.arguments | {"version": self.version}

    def cases(self) -> list[Case]:
        return with_repeats_counted(cases_of(self._name, self.version))
