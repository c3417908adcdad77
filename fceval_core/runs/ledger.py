"""Writing to a run: journal first, verdict second, database at the end."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from filelock import Timeout

from fceval_core import jsontext, scoring, storage
from fceval_core.errors import FcevalError, first_line
from fceval_core.results import Attempt, Verdict
from fceval_core.runs import database, journal, snapshot
from fceval_core.runs.folder import Progress, Run, Status
from fceval_core.runs.journal import Journal
from fceval_core.runs.snapshot import StoredCase

_FAILED, _PASSED, _ERRORED, _UNSCORABLE = range(4)


class BusyError(FcevalError):
    """Another process holds the run's lock."""


@contextmanager
def locked(run: Run) -> Iterator[None]:
    lock = run.lock()
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise BusyError(f"Run {run.id} is still running; wait for it, or cancel it first.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_ledger(run: Run) -> Iterator["Ledger"]:
    """Take the lock and score what the journal already holds, all by today's rules."""
    with locked(run), ExitStack() as files:
        yield Ledger(run, files)


class Ledger:
    def __init__(self, run: Run, files: ExitStack) -> None:
        self.run = run
        self.suite = run.suite()
        self.progress = replace(run.progress(), stage="", seconds_left=None, scoring_version=scoring.VERSION)
        self._outcomes: dict[tuple[int, int], int] = {}  # by the case's offset and the rollout
        self._counts = [0, 0, 0, 0]
        self._journal = files.enter_context(closing(Journal(run.journal_file)))
        for leftover in run.path.glob(".*.duckdb.*"):  # of a worker killed while sealing
            leftover.unlink()
        # Under another name until complete, so that a reader never sees the run's results shrink.
        scratch = storage.scratch_beside(run.verdicts_file)
        try:
            with scratch.open("w", encoding="ascii", newline="\n") as self._verdicts:
                self._score_journal()
            scratch.replace(run.verdicts_file)
        finally:
            scratch.unlink(missing_ok=True)
        self._verdicts = files.enter_context(run.verdicts_file.open("a", encoding="ascii", newline="\n"))

    def _score_journal(self) -> None:
        if self.run.journal_file.stat().st_size == 0:
            return
        offsets = {stored.case.id: stored.offset for stored in snapshot.read(self.run.cases_file)}
        damaged = 0
        for offset, attempt in journal.read(self.run.journal_file):
            if attempt is None or attempt.case_id not in offsets:
                damaged += 1
            else:
                self._score(snapshot.read_at(self.run.cases_file, offsets[attempt.case_id]), attempt, offset)
        if damaged:
            self.note(f"{damaged} damaged line(s) of the journal could not be read.")

    def is_answered(self, stored: StoredCase, rollout: int) -> bool:
        return self._outcomes.get((stored.offset, rollout), _ERRORED) != _ERRORED

    @property
    def answered(self) -> int:
        return len(self._outcomes) - self._counts[_ERRORED]

    def add(self, stored: StoredCase, attempt: Attempt) -> None:
        self._score(stored, attempt, self._journal.append(attempt))

    def _score(self, stored: StoredCase, attempt: Attempt, offset: int) -> None:
        outcome = attempt.error or self._judge(stored, attempt)
        self._verdicts.write(jsontext.dumps(database.row(stored, attempt, offset, outcome)) + "\n")
        slot = stored.offset, attempt.rollout
        if slot in self._outcomes:
            self._counts[self._outcomes[slot]] -= 1
        if isinstance(outcome, Verdict):
            self._outcomes[slot] = _PASSED if outcome.passed else _FAILED
        else:
            self._outcomes[slot] = _ERRORED if attempt.error else _UNSCORABLE
        self._counts[self._outcomes[slot]] += 1

    def _judge(self, stored: StoredCase, attempt: Attempt) -> Verdict | str:
        try:
            return self.suite.judge(stored.case, attempt, self.run.spec.scoring)
        except (FcevalError, OSError):
            raise
        except Exception as error:  # one odd reply must not end the run, nor be paid for again
            return f"fceval could not score this reply ({type(error).__name__}: {first_line(error)})."

    def note(self, note: str) -> None:
        if note not in self.progress.notes:
            self.progress = replace(self.progress, notes=[*self.progress.notes, note])

    def report(self) -> Progress:
        """Make the results so far visible to readers."""
        self._verdicts.flush()
        self.run.report(self._counted())
        return self.progress

    def _counted(self) -> Progress:
        errored = self._counts[_ERRORED] + self._counts[_UNSCORABLE]
        self.progress = replace(self.progress, done=len(self._outcomes), passed=self._counts[_PASSED], errored=errored)
        return self.progress

    def finish(self, status: Status, message: str = "") -> Progress:
        self._verdicts.close()
        database.seal(self.run, len(self._outcomes))
        self.progress = replace(self._counted(), status=status, message=message, stage="", seconds_left=None)
        self.run.report(self.progress)
        return self.progress
