"""Pairing the cases that runs store under different keys, because their tools were edited in between."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fceval_core import jsontext
from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Case
from fceval_core.query import cache, engine
from fceval_core.query.engine import Rows
from fceval_core.reviews import tool_edits
from fceval_core.reviews.tool_edits import Identity, Request, Toolset
from fceval_core.store import snapshot
from fceval_core.store.folder import Run
from fceval_core.store.snapshot import StoredCase
from fceval_core.suites import BUILT_IN

Fact = TypeVar("Fact")


@dataclass(frozen=True, slots=True, kw_only=True)
class Pairing:
    """A case that pairs across an edit goes by the key that it has in the newest run."""

    partners: Mapping[str, str] = field(default_factory=dict)  # that key, by each stored key that gives way to it
    disputed: Collection[str] = ()  # the cases that the runs store with different truths
    has_leftovers: bool = False  # some key is not in every run

    def __len__(self) -> int:
        return len(self.partners) + len(self.disputed)

    def shared_key(self, stored_key: str) -> str:
        return self.partners.get(stored_key, stored_key)

    def stored_keys(self, keys: Collection[str]) -> set[str]:
        """All the keys that those cases have."""
        shared = {self.shared_key(key) for key in keys}
        return shared | {stored for stored, key in self.partners.items() if key in shared}


def is_own_suite(name: str) -> bool:
    return name == "traffic" or name not in BUILT_IN


def is_derived(run: Run) -> bool:
    """Whether its cases are altered ones, which keep the keys of their sources."""
    return bool(run.spec.treatment.parent or run.spec.treatment.preprocess)


def pair(runs: Sequence[Run]) -> Pairing:
    if len(runs) < 2:
        return Pairing()
    ordered = sorted(runs, key=lambda run: (not is_derived(run), run.cases_read, run.id), reverse=True)
    return cache.remember(("pairing", *map(engine.stamp, ordered)), lambda: _pair(ordered))


def _pair(runs: Sequence[Run]) -> Pairing:
    (survey,) = engine.fetch(runs, engine.statement("survey"), {"runs": len(runs)})
    disputed = set(json.loads(survey["disputed"] or "[]"))
    leftovers = (
        engine.fetch(runs, engine.statement("leftovers"), {"runs": len(runs)}) if survey["each_lacks_some"] else []
    )
    partners: dict[str, str] = {}
    for newest, *others in _group(runs, leftovers):
        partners |= {row["case_key"]: newest["case_key"] for row in others}
        if any(row["truth_key"] != newest["truth_key"] for row in others):
            disputed.add(newest["case_key"])
    return Pairing(
        partners=partners, disputed={partners.get(key, key) for key in disputed}, has_leftovers=survey["has_leftovers"]
    )


def _group(runs: Sequence[Run], leftovers: Rows) -> list[list[JsonObject]]:
    """Each group holds the leftover keys of one case."""
    if not leftovers:
        return []
    positions = sorted({row["run"] for row in leftovers})
    found = identify([runs[position] for position in positions], {row["request"] for row in leftovers})
    by_run = dict(zip(positions, found, strict=True))
    identities = {row["case_key"]: by_run[row["run"]][row["case_key"]] for row in leftovers}
    by_request: dict[str, list[list[JsonObject]]] = defaultdict(list)
    for row in leftovers:
        identity = identities[row["case_key"]]
        for group in by_request[identity.request_key]:
            is_same = any(identity.is_same_case(identities[other["case_key"]]) for other in group)
            if is_same and all(set(row["runs"]).isdisjoint(other["runs"]) for other in group):
                group.append(row)
                break
        else:
            by_request[identity.request_key].append([row])
    return [group for groups in by_request.values() for group in groups]


def identify(runs: Sequence[Run], requests: Collection[str]) -> list[dict[str, Identity]]:
    """For each run and by key, its cases that have one of those texts in the column `request`."""
    rows = engine.fetch(runs, engine.statement("cases_asking"), {"requests": jsontext.dumps(sorted(requests))})
    asked: list[list[Request]] = [[] for _ in runs]
    for row, request_key in zip(rows, _read(runs, rows, tool_edits.request_key), strict=True):
        asked[row["run"]].append(Request(key=row["case_key"], case_id=row["case_id"], request_key=request_key))
    return [
        {each.key: each for each in tool_edits.identify(own, in_own_suite=is_own_suite(run.spec.selection.suite))}
        for run, own in zip(runs, asked, strict=True)
    ]


def identify_in_suite(cases: Mapping[str, Case], suite_name: str) -> list[Identity]:
    """With any case, `cases` must hold the others that have its request."""
    requests = [
        Request(key=key, case_id=case.id, request_key=tool_edits.request_key(case)) for key, case in cases.items()
    ]
    return tool_edits.identify(requests, in_own_suite=is_own_suite(suite_name))


def find_partners(run: Run, keys: Collection[str], cases: Mapping[str, Case], suite_name: str) -> set[str]:
    """The keys of those of a suite's `cases` that pair with the run's cases under `keys`."""
    stored = {each.key: each.case for each in snapshot.read(run.cases_file)}
    by_request = defaultdict(list)
    for identity in identify_in_suite(stored, run.spec.selection.suite):
        if identity.key in keys:
            by_request[identity.request_key].append(identity)
    return {
        identity.key
        for identity in identify_in_suite(cases, suite_name)
        if identity.key in keys or any(map(identity.is_same_case, by_request[identity.request_key]))
    }


def read_toolsets(runs: Sequence[Run], copies: Rows) -> list[Toolset]:
    return _read(runs, copies, Toolset.from_case)


def _read(runs: Sequence[Run], copies: Rows, find: Callable[[Case], Fact]) -> list[Fact]:
    """A fact about the case in each row of `stored_cases`. A case that many runs hold is read from one snapshot."""
    altered_in = [run.path if is_derived(run) else None for run in runs]
    keys = [(find, row["case_key"], row["truth_key"], altered_in[row["run"]]) for row in copies]
    rows = dict(zip(keys, copies, strict=True))
    distinct = list(rows)

    def read(missing: list[int]) -> list[Fact]:
        wanted = [rows[distinct[position]] for position in missing]
        found: dict[tuple[int, int], Fact] = {}
        for run in {row["run"] for row in wanted}:
            offsets = {row["case_offset"] for row in wanted if row["run"] == run}
            found |= {(run, stored.offset): find(stored.case) for stored in read_cases(runs[run], offsets)}
        return [found[row["run"], row["case_offset"]] for row in wanted]

    facts = dict(zip(distinct, cache.remember_all(distinct, read), strict=True))
    return [facts[key] for key in keys]


def read_cases(run: Run, offsets: Collection[int]) -> Iterator[StoredCase]:
    """In no certain order. Many are found sooner in one pass."""
    if len(offsets) * 4 < run.cases or not run.cases_file.exists():
        return (snapshot.read_at(run.cases_file, offset) for offset in offsets)
    return (stored for stored in snapshot.read(run.cases_file) if stored.offset in offsets)
