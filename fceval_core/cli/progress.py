"""A launch's progress on standard error: a bar for each run on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fceval_core.analysis import figures
from fceval_core.analysis.summary import first_error
from fceval_core.cli import output
from fceval_core.jsontext import shorten
from fceval_core.runs import budget, control, schedule
from fceval_core.runs.schedule import Outcome
from fceval_core.store.folder import Progress, Run

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 10


def work_on(runs: Sequence[Run]) -> list[Outcome]:
    """Work on the runs in this process, and say how they get on."""
    several = len(runs) > 1
    if sys.stderr.isatty():
        with _new_bars(several=several) as bars:
            outcomes = control.execute_all(runs, _Bars(bars, several=several))
    else:
        outcomes = control.execute_all(runs, _Lines(several=several))
    for outcome in outcomes:
        if outcome.has_begun and outcome.progress.status == "completed":
            _tell_ending(outcome, with_name=several)
    return outcomes


class _Terminal(schedule.Observer):
    def __init__(self, *, several: bool) -> None:
        self._several = several

    def began(self, run: Run) -> None:
        output.tell(f"Run {run.id}: {run.label} on {figures.counted(run.cases, 'case')} of {run.suite_title}")

    def ended(self, outcome: Outcome) -> None:
        """An early stop is told at once, since the other runs may go on for long."""
        is_unwanted_twin = not outcome.has_begun and bool(outcome.run.spec.treatment.stress)
        if outcome.progress.status != "completed" and not is_unwanted_twin:
            _tell_ending(outcome, with_name=self._several)


class _Lines(_Terminal):
    def __init__(self, *, several: bool) -> None:
        super().__init__(several=several)
        self._next_line_at: dict[str, float] = {}  # by run id, for the runs that have begun
        self._stages: dict[str, str] = {}

    def began(self, run: Run) -> None:
        super().began(run)
        self._next_line_at[run.id] = time.monotonic() + _SECONDS_BETWEEN_LINES
        self._stages[run.id] = ""

    def progressed(self, run: Run, progress: Progress) -> None:
        if run.id not in self._stages:
            return
        if progress.stage != self._stages[run.id] or time.monotonic() > self._next_line_at[run.id]:
            self._next_line_at[run.id] = time.monotonic() + _SECONDS_BETWEEN_LINES
            self._stages[run.id] = progress.stage
            line = _describe(progress, run.planned)
            output.tell(f"{run.label}: {line}" if self._several else line)


def _new_bars(*, several: bool) -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn

    columns: list[ProgressColumn] = [BarColumn(24), TextColumn("{task.description}", markup=False)]
    if several:
        columns.insert(0, TextColumn("{task.fields[label]}", markup=False))
    # Without soft_wrap, lines told above the bars would be broken, and a command in them could not be copied.
    return Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True)


class _Bars(_Terminal):
    def __init__(self, bars: "rich.progress.Progress", *, several: bool) -> None:
        super().__init__(several=several)
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}  # by run id

    def began(self, run: Run) -> None:
        super().began(run)
        self._tasks[run.id] = self._bars.add_task("", total=1, label=output.plain(shorten(run.label, 40)))

    def progressed(self, run: Run, progress: Progress) -> None:
        if run.id in self._tasks:
            done = (progress.stage_done or 0) if progress.stage else progress.done / run.planned
            description = output.plain(_describe(progress, run.planned))
            self._bars.update(self._tasks[run.id], completed=done, description=description)

    def ended(self, outcome: Outcome) -> None:
        if outcome.run.id in self._tasks:
            self._bars.remove_task(self._tasks.pop(outcome.run.id))
        super().ended(outcome)


def _describe(progress: Progress, planned: int) -> str:
    if progress.stage:
        return progress.stage if progress.stage_done is None else f"{progress.stage}: {progress.stage_done:.0%}"
    parts = [f"{progress.done}/{planned}", f"{progress.passed} passed", f"{progress.errored} errored"]
    if progress.pending:
        parts.append(f"{progress.pending} pending")
    if progress.replies_under_way:
        parts.append(f"{progress.replies_under_way:,} step(s) into unfinished conversations")
    if progress.seconds_left:
        parts.append(f"about {figures.duration(progress.seconds_left)} left")
    return ", ".join(parts)


def _tell_ending(outcome: Outcome, *, with_name: bool) -> None:
    run, ended = outcome.run, outcome.progress
    if with_name and (ended.notes or not ended.clean):
        output.tell(f"\n{run.label} ({run.id}):")
    for note in ended.notes:
        output.tell(f"Note: {note}")
    if ended.status == "stopped":
        output.complain(ended.message)
    if ended.status != "completed":
        output.tell(f"The run was {ended.status} early. To go on: fceval resume {run.id}{_cap_option(ended.message)}")
    elif ended.errored:
        errored = figures.counted(ended.errored, "attempt")
        output.tell(f"{errored} errored, and no rate counts them. To try them again: fceval resume {run.id}")
        output.tell(f"The first: {first_error(run)}")


def _cap_option(why_it_stopped: str) -> str:
    if why_it_stopped.startswith(budget.COST_CAP_REACHED):
        return " --max-cost DOLLARS"
    return " (with --max-cost inf for no cap)" if budget.stopped_by_cap(why_it_stopped) else ""
