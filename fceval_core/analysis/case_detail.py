"""Everything that some runs hold about one case."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Call, Case
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Cause, Fault, Finding, TurnReport, Verdict
from fceval_core.query import revision, tables
from fceval_core.query.revision import Change
from fceval_core.reviews.log import Entry
from fceval_core.reviews.opinions import Opinion, disagree, open_flags
from fceval_core.store import journal, snapshot
from fceval_core.store.folder import Run
from fceval_core.store.snapshot import StoredCase


@dataclass(frozen=True, slots=True, kw_only=True)
class Judged:
    attempt: Attempt
    verdict: Verdict | None  # after any review; None when errored
    reason: str
    first_passed: bool | None  # before any review
    opinions: list[Opinion]  # of each reviewer, with the one whose label counts last

    @property
    def label(self) -> Entry | None:
        return self.opinions[-1].label if self.opinions else None

    @property
    def awaits_label(self) -> bool:
        return self.verdict is not None and not self.verdict.passed and self.label is None


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What one run holds on a case."""

    run: Run
    stored: StoredCase | None  # None when the run has not got this case
    rollouts: list[Judged]

    def pick(self, rollout: int | None = None) -> Judged | None:
        """That rollout; by default a failure with no label yet, or else a disputed one, or the first to go wrong."""
        if rollout is not None:
            return next((judged for judged in self.rollouts if judged.attempt.rollout == rollout), None)

        def soundness(judged: Judged) -> tuple[bool, ...]:
            verdict = judged.verdict
            sound = (verdict.passed, bool(judged.first_passed), bool(verdict.strict)) if verdict else ()
            return not judged.awaits_label, not disagree(judged.opinions), *sound

        return min(self.rollouts, key=soundness, default=None)


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseDetail:
    answers: list[Answer]  # one for each run
    run: Run  # the newest that has the case, as its source has it if any does
    stored: StoredCase  # its copy
    change: Change | None
    flags: list[Entry]
    history: list[Entry]

    @property
    def case(self) -> Case:
        """With the truth that the verdicts here rest on."""
        truth = self.change and self.change.truth
        return self.stored.case.with_truth(truth) if truth else self.stored.case

    def case_of(self, judged: Judged) -> Case:
        """As that attempt was asked it: a twin has tools of its own."""
        own = (answer.stored for answer in self.answers if any(each is judged for each in answer.rollouts))
        return (next(own) or self.stored).case

    @property
    def flag(self) -> Entry | None:
        """The latest, if the case is flagged."""
        return self.flags[-1] if self.flags else None

    @property
    def correction(self) -> Entry | None:
        return self.change.correction if self.change else None


def load(runs: Sequence[Run], keys: Sequence[str], nearby: Sequence[str] = ()) -> list[CaseDetail]:
    if not keys:
        return []
    sql = """SELECT * FROM (SELECT * FROM all_attempts WHERE {wanted})
        JOIN (SELECT run, case_key, case_offset FROM cases WHERE {wanted}) USING (run, case_key)"""
    rows: dict[tuple[str, int], list[JsonObject]] = {}
    for row in sorted(tables.about(runs, keys, sql, nearby=nearby), key=lambda row: row["rollout"]):
        rows.setdefault((row["case_key"], row["run"]), []).append(row)
    revised = revision.of(runs)
    reviews, found = revised.reviews, []
    for key in keys:
        answers, history = [], reviews.history.get(key, [])
        for position, run in enumerate(runs):
            own = rows.get((key, position), [])
            stored = snapshot.read_at(run.cases_file, own[0]["case_offset"]) if own else None
            judged = [_judged(run, row, revised.opinions_on(row)) for row in own]
            answers.append(Answer(run=run, stored=stored, rollouts=judged))
        copies = [(answer.run, answer.stored) for answer in answers if answer.stored]
        newest_run, newest_copy = max(copies, key=lambda copy: (not copy[1].case.source_key, copy[0].cases_read))
        found.append(
            CaseDetail(
                answers=answers,
                run=newest_run,
                stored=newest_copy,
                change=revised.changes.get(key),
                flags=open_flags(history),
                history=history,
            )
        )
    return found


def _finding(record: JsonObject) -> Finding:
    fault, cause = record["fault"], record["cause"]
    return replace(Finding(**record), fault=fault and Fault(fault), cause=cause and Cause(cause))


def _judged(run: Run, row: JsonObject, opinions: list[Opinion]) -> Judged:
    attempt = journal.read_at(run.journal_file, row["journal_offset"])
    if row["passed"] is None:
        return Judged(attempt=attempt, verdict=None, reason=row["reason"], first_passed=None, opinions=[])
    verdict = Verdict(
        passed=row["passed"],
        strict=row["strict"],
        function=row["function_score"] or 0,
        parameters=row["parameter_score"] or 0,
        validity=row["validity_score"] or 0,
        reason=row["reason"],
        calls=tuple(Call(**call) for call in json.loads(row["calls"])),
        pairs=tuple(map(tuple, row["pairs"])),
        findings=tuple(map(_finding, row["findings"])),
        figures=row["figures"],
        turns=tuple(
            TurnReport(made=made, expected_results=expected, said=said, problem=problem, state=state)
            for made, expected, said, problem, state in json.loads(row["turns"] or "[]")
        ),
        difference=row["difference"] or "",
        truth=row["truth"],
    )
    return Judged(
        attempt=attempt, verdict=verdict, reason=row["reason"], first_passed=row["first_passed"], opinions=opinions
    )
