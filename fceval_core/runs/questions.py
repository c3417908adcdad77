"""Having a run's questions answered, by the judge and by checks. Without an answer, an attempt stays pending."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

from fceval_core import scoring
from fceval_core.episodes import episode
from fceval_core.episodes.scripted import ChainProgress
from fceval_core.judging.panel import Asker, Panel
from fceval_core.judging.prompt import NoAnswerError
from fceval_core.model.judgement import Consultation, Judgement
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Verdict
from fceval_core.providers.local.catalog import Report
from fceval_core.runs.admission import Admission
from fceval_core.store import journal, judgements, snapshot
from fceval_core.store.ledger import Ledger, OpenAttempt
from fceval_core.store.snapshot import StoredCase

_MOST_CAUSES = 8  # that get a note


@dataclass(frozen=True, slots=True, kw_only=True)
class Answers:
    judgements: dict[str, Judgement] = field(default_factory=dict)  # by their questions' keys
    are_complete: bool = True


def _consulted_for(outcome: Verdict | str) -> tuple[Consultation, ...]:
    return outcome.consulted if isinstance(outcome, Verdict) else ()


class Questions:
    def __init__(self, ledger: Ledger, panel: Panel, admission: Admission, threads: Executor, report: Report) -> None:
        self._ledger = ledger
        self._run = ledger.run
        self._panel = panel
        self._admission = admission
        self._threads = threads
        self._report = report
        self._asker = Asker(run_id=self._run.id, options=self._run.spec.scoring, payer=admission, report=report)
        self._unanswered: dict[str, dict[str, None]] = {}  # by cause, the cases' ids in order

    async def outcome_of(self, stored: StoredCase, attempt: Attempt) -> Verdict | str:
        """Of an attempt that has ended."""
        tried: set[str] = set()
        while True:  # an answer can open another question
            outcome = await episode.aside(stored.case, self._threads, partial(self._ledger.judge, stored, attempt))
            if not await self._ask_new(stored, _consulted_for(outcome), tried):
                return outcome

    async def for_tools(self, stored: StoredCase, so_far: Attempt) -> Answers:
        """The answers that a chain's tools need, to tell which step each call has made."""
        options = self._run.spec.scoring
        if not stored.case.steps or not (options.judge or options.checks):
            return Answers()
        tried: set[str] = set()
        while True:
            try:
                progress = ChainProgress(stored.case, so_far, options.knowing(judgements.recorded_for(options)))
            except scoring.UnscorableError:  # the attempt's row will say why
                return Answers()
            if not await self._ask_new(stored, progress.consulted, tried):
                return Answers(
                    judgements={each.question.key(): each.judgement for each in progress.consulted if each.judgement},
                    are_complete=all(each.judgement for each in progress.consulted),
                )

    async def _ask_new(self, stored: StoredCase, consulted: Sequence[Consultation], tried: set[str]) -> bool:
        """Ask the first that is open and not yet tried, as its answer may spare the rest. False if there is none."""
        untried = (each.question for each in consulted if each.judgement is None and each.question.key() not in tried)
        if (question := next(untried, None)) is None:
            return False
        tried.add(question.key())
        try:
            await self._panel.ask(question, self._asker)
        except NoAnswerError as error:
            self._note(stored.case.id, str(error))
        return True

    def _note(self, case_id: str, cause: str) -> None:
        if cause in self._unanswered or len(self._unanswered) < _MOST_CAUSES:
            self._unanswered.setdefault(cause, {})[case_id] = None
            self._ledger.explain_open_questions(f"{_in_words(cases)}. {why}" for why, cases in self._unanswered.items())

    async def ask_what_was_left_open(self) -> None:
        """For the attempts that had their rows before this worker began."""
        self._ledger.explain_open_questions(())
        waiting, run = self._ledger.open_attempts(), self._run
        asked = 0

        async def ask_about(each: OpenAttempt) -> None:
            nonlocal asked
            stored = snapshot.read_at(run.cases_file, each.case_offset)
            await self.outcome_of(stored, journal.read_at(run.journal_file, each.journal_offset))
            self._admission.seat.note_reply()
            asked += 1
            self._report(stage, asked / len(waiting))

        stage = "Asking the judge" if run.spec.scoring.judge else "Running the checks"
        self._report(stage, 0)
        try:
            await self._admission.seat.work_through(waiting, ask_about, most_at_once=None, are_attempts=False)
        finally:  # after a cancel too, so that the answers so far count
            self._ledger.score_again()
            self._report("", None)


def _in_words(case_ids: Mapping[str, None]) -> str:
    first, others = next(iter(case_ids)), len(case_ids) - 1
    return f"case {first} and {others:,} more" if others else f"case {first}"
