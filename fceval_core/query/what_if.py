"""A run's attempts as they would stand under other scoring options, with the reviews laid over them."""

from dataclasses import dataclass

from fceval_core import jsontext
from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Case
from fceval_core.model.spec import RunSpec
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Verdict
from fceval_core.query import engine, overlay
from fceval_core.query.engine import Rows
from fceval_core.query.overlay import CaseReviews, Overlay
from fceval_core.reviews.resolve import overrulings_in
from fceval_core.store import database, journal, ledger, snapshot
from fceval_core.store.folder import Run
from fceval_core.store.snapshot import StoredCase
from fceval_core.suites.base import Suite


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """One stored attempt, with all that judging it again takes."""

    suite: Suite
    stored: StoredCase
    attempt: Attempt
    journal_offset: int
    reviews: CaseReviews

    @property
    def case(self) -> Case:
        """With its corrected truth, if it has one."""
        return self.reviews.judged(self.stored.case)

    def outcome(self, spec: RunSpec) -> Verdict | str:
        """Before any label. Nobody is asked: what has not been judged yet is pending."""
        overrulings = overrulings_in(self.reviews.settled)
        as_stored = ledger.outcome_of(self.suite, spec, self.stored.case, self.attempt, overrulings)
        if not self.reviews.truth:
            return as_stored
        if isinstance(as_stored, Verdict) and self.reviews.keeps_passes and as_stored.passed:
            return as_stored
        return ledger.outcome_of(self.suite.for_corrected_cases(), spec, self.case, self.attempt, overrulings)


class Replay:
    """Reads one run's attempts back."""

    def __init__(self, run: Run, *, reviewed: bool) -> None:
        self._run = run
        self._suite = run.suite()
        self._overlay: Overlay = overlay.judge_alone([run])[0] if reviewed else {}

    def read(self, row: JsonObject) -> Recorded:
        """`row` has a `case_key`, a `case_offset` and a `journal_offset`."""
        return Recorded(
            suite=self._suite,
            stored=snapshot.read_at(self._run.cases_file, row["case_offset"]),
            attempt=journal.read_at(self._run.journal_file, row["journal_offset"]),
            journal_offset=row["journal_offset"],
            reviews=self._overlay.get(row["case_key"], overlay.UNREVIEWED),
        )

    def query(self, sql: str, outcomes: list[tuple[Recorded, Verdict | str]]) -> Rows:
        """Over `all_attempts`, in which those attempts have those outcomes, and labels count as they always do."""
        rows = [database.row(each.stored, each.attempt, each.journal_offset, outcome) for each, outcome in outcomes]
        given = overlay.replacement_rows([self._run], [self._overlay], None)
        given["rescored"] = jsontext.dumps([row | {"run": 0} for row in rows])
        views = {"all_attempts": engine.statement("reviewed")}
        return engine.fetch([self._run], sql, given, only={row["case_key"] for row in rows}, views=views)
