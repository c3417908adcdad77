"""Scoring again, as runs are read, the cases whose truth has changed since they were stored.

Nothing is written to a run. So a correction reaches finished, live and later runs alike, and can be undone.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from fceval_core import jsontext
from fceval_core.analysis import engine
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.reviews import log
from fceval_core.reviews.actions import correction_for
from fceval_core.reviews.log import Entry, Reviews
from fceval_core.runs import database, journal, snapshot
from fceval_core.runs.folder import Run

_KEYS = f"SELECT case_key FROM ({engine.rows_from('keys', {'case_key': 'TEXT'})})"
_DISPUTED = "SELECT case_key FROM stored_cases GROUP BY case_key HAVING min(truth_key) != max(truth_key)"
_NOT_OF_THE_VERDICT = (
    *("case_key", "case_id", "category", "rollout", "journal_offset", "reply_key"),
    *("input_tokens", "output_tokens", "latency_ms", "cost", "cut_off", "cached"),
)
_COPIES = f"""SELECT case_key, case_offset, truth_key, replies FROM stored_cases JOIN (
    SELECT case_key, list(reply_key) AS replies FROM stored_attempts WHERE case_key IN ({_KEYS}) GROUP BY ALL
) USING (case_key)"""


@dataclass(frozen=True, slots=True)
class Change:
    """Why a case is not judged by the truth that some run stored."""

    truth: JsonObject | None  # None: the case is excluded
    correction: Entry | None  # None: the source changed between the runs, and the newest one's truth is used


@dataclass(frozen=True, eq=False, slots=True)
class Revision:
    reviews: Reviews
    changes: dict[str, Change]  # by case key
    rescored: list[JsonObject]  # rows of `attempts` that replace the stored ones
    labels: list[JsonObject]
    rulings: list[JsonObject]

    @property
    def is_empty(self) -> bool:
        return not (self.rescored or self.labels or self.rulings)

    def about(self, keys: Collection[str]) -> "Revision":
        def kept(rows: list[JsonObject]) -> list[JsonObject]:
            return [row for row in rows if row["case_key"] in keys]

        return replace(self, rescored=kept(self.rescored), labels=kept(self.labels), rulings=kept(self.rulings))

    def of_one(self, position: int) -> "Revision":
        """For a query of that run alone."""
        return replace(self, rescored=[row | {"run": 0} for row in self.rescored if row["run"] == position])


def of(runs: Sequence[Run]) -> Revision:
    return _revise(tuple((run.path, engine.stamp(run)) for run in runs), log.read())


def _as_parameter(keys: Sequence[str]) -> JsonObject:
    return {"keys": jsontext.dumps([{"case_key": key} for key in keys])}


def _copies(runs: Sequence[Run], reviews: Reviews) -> dict[str, list[JsonObject]]:
    """Each run's copy of the cases that are reviewed or disputed. Asked so that other sets of runs ask the same."""
    disputed = engine.query(sorted(runs, key=lambda run: run.id), _DISPUTED) if len(runs) > 1 else []
    copies: dict[str, list[JsonObject]] = {
        key: [] for key in sorted({*reviews.history, *(row["case_key"] for row in disputed)})
    }
    wanted = _as_parameter(list(copies))
    for position, run in enumerate(runs if copies else ()):
        for row in engine.query([run], _COPIES, wanted, kept_as="" if disputed else "reviewed-cases"):
            copies[row["case_key"]].append(row | {"run": position})
    return {key: rows for key, rows in copies.items() if rows}


@lru_cache(maxsize=256)
def _revise(stamped: tuple[tuple[Path, tuple[int, ...]], ...], reviews: Reviews) -> Revision:
    runs = [Run.load(path) for path, _ in stamped]
    copies = _copies(runs, reviews)
    changes = {key: change for key, rows in copies.items() if (change := _change(runs, rows, reviews))}
    labels = [
        {"case_key": key, "reply_key": reply, "label": entry.action, "counts": entry.id not in reviews.overtaken}
        | {"label_note": entry.note, "reviewer": entry.reviewer}
        for (key, reply), entry in reviews.labels.items()
        if any(reply in row["replies"] for row in copies.get(key, ()))
    ]
    rulings = [
        {"case_key": key, "ruling": entry.action, "ruling_note": entry.note, "flagged": key in reviews.flags}
        for key in copies
        if (entry := (changes[key].correction if key in changes else None) or reviews.flags.get(key))
    ]
    return Revision(reviews, changes, _rescored(runs, changes), labels, rulings)


def _change(runs: Sequence[Run], copies: Sequence[JsonObject], reviews: Reviews) -> Change | None:
    newest = max(copies, key=lambda row: runs[row["run"]].created)
    run = runs[newest["run"]]
    if correction := correction_for(reviews, newest["case_key"], newest["truth_key"], run.created):
        return Change(correction.truth, correction)
    if any(row["truth_key"] != newest["truth_key"] for row in copies):
        return Change(snapshot.read_at(run.cases_file, newest["case_offset"]).case.truth(), None)
    return None


def _rescored(runs: Sequence[Run], changes: dict[str, Change]) -> list[JsonObject]:
    keys = [key for key, change in changes.items() if change.truth]
    if not keys:
        return []
    sql = f"""SELECT run, case_offset, truth_key, passed, {", ".join(_NOT_OF_THE_VERDICT)}
        FROM (SELECT * FROM stored_attempts WHERE case_key IN ({_KEYS}) AND strict IS NOT NULL)
        JOIN stored_cases USING (run, case_key, case_id, category)"""
    rows = []
    found = engine.query(runs, sql, _as_parameter(keys), kept_as="corrected-attempts")
    for row in sorted(found, key=lambda row: (row["run"], row["journal_offset"])):
        change = changes[row["case_key"]]
        correction = change.correction
        if correction and correction.widens and correction.source == row["truth_key"] and row["passed"]:
            continue  # even where only the suite's own checker passed it
        place = runs[row["run"]].path, row["case_offset"], row["journal_offset"]
        try:
            rescored = _judge(*place, jsontext.dumps(change.truth))
        except FcevalError as error:  # the run is damaged, and its old verdict no longer holds
            rescored = {name: row[name] for name in _NOT_OF_THE_VERDICT} | database.errored(str(error))
        if rescored:
            rows.append(rescored | {"run": row["run"], "first_passed": row["passed"]})
    return rows


@lru_cache(maxsize=100_000)
def _judge(path: Path, case_offset: int, journal_offset: int, truth: str) -> JsonObject | None:
    """None if the run stores that very truth."""
    run = Run.load(path)
    stored, attempt = snapshot.read_at(run.cases_file, case_offset), journal.read_at(run.journal_file, journal_offset)
    suite = run.suite()
    if jsontext.dumps(stored.case.truth()) == truth and not suite.official:
        return None
    verdict = suite.verdict(
        stored.case.with_truth(json.loads(truth)), attempt, run.spec.scoring, run.spec.treatment.max_turns > 1
    )
    if suite.official:  # its checker knows only its own truth
        verdict = replace(verdict, passed=bool(verdict.strict), difference="")
    row = database.row(stored, attempt, journal_offset, verdict)
    return {name: row[name] for name in database.ATTEMPT_COLUMNS if name in row}
