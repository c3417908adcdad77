"""A run in the terminal: its progress, and its figures."""

import sys
import time
from collections.abc import Sequence

from fceval_core.analysis import comparison, figures, pool
from fceval_core.analysis.paired import Paired
from fceval_core.analysis.record import run_record
from fceval_core.analysis.summary import before_and_after_review, first_error, headlines_of, summarise
from fceval_core.cli import output
from fceval_core.experiments import robustness
from fceval_core.model.verdict import Figure
from fceval_core.runs import budget, control
from fceval_core.store.folder import Progress, Run
from fceval_core.suites.official import Headline

_SECONDS_BETWEEN_LINES = 10


def _describe(progress: Progress, planned: int) -> str:
    if progress.stage:
        return progress.stage + (f": {progress.stage_done:.0%}" if progress.stage_done is not None else "")
    parts = [f"{progress.done}/{planned}", f"{progress.passed} passed", f"{progress.errored} errored"]
    if progress.replies_under_way:
        parts.append(f"{progress.replies_under_way:,} step(s) into unfinished conversations")
    if progress.seconds_left:
        parts.append(f"about {figures.duration(progress.seconds_left)} left")
    return ", ".join(parts)


def execute(run: Run) -> Progress:
    """Work on the run, with a bar on a terminal and an occasional line in a log."""
    output.tell(f"Run {run.id}: {run.label} on {figures.counted(run.cases, 'case')} of {run.suite_title}")
    ended = _with_bar(run) if sys.stderr.isatty() else _with_lines(run)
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
    return ended


def _cap_option(why_it_stopped: str) -> str:
    if why_it_stopped.startswith(budget.COST_CAP_REACHED):
        return " --max-cost DOLLARS"
    return " (with --max-cost inf for no cap)" if budget.stopped_by_cap(why_it_stopped) else ""


def _with_bar(run: Run) -> Progress:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(24), bars.TextColumn("{task.description}", markup=False))
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)

        def draw(progress: Progress) -> None:
            done = (progress.stage_done or 0) if progress.stage else progress.done / run.planned
            bar.update(task, completed=done, description=output.plain(_describe(progress, run.planned)))

        return control.execute(run, draw)


def _with_lines(run: Run) -> Progress:
    last_time, last_stage = time.monotonic(), ""

    def write(progress: Progress) -> None:
        nonlocal last_time, last_stage
        if progress.stage != last_stage or time.monotonic() - last_time > _SECONDS_BETWEEN_LINES:
            last_time, last_stage = time.monotonic(), progress.stage
            output.tell(_describe(progress, run.planned))

    return control.execute(run, write)


def show(runs: Sequence[Run], as_json: bool) -> None:
    if as_json:
        for run in runs:
            output.emit(run_record(run))
        return
    summaries = [summarise(run) for run in runs]
    rows = [
        ["Run", *(run.id for run in runs)],
        ["Pass rate", *(figures.percent(summary.total.rate) for summary in summaries)],
        ["95% interval", *(figures.interval(summary.interval) for summary in summaries)],
        ["Passed", *(f"{summary.total.passed} of {summary.total.scored}" for summary in summaries)],
        ["Errored", *(str(summary.total.errored) for summary in summaries)],
        ["Score", *(figures.percent(summary.score) for summary in summaries)],
    ]
    pool_rates = [pool.rate(run, summary.categories) for run, summary in zip(runs, summaries, strict=True)]
    if any(rate is not None for rate in pool_rates):
        rows.append([f"Weighted as all {sum(runs[0].pool.values()):,} cases", *map(figures.percent, pool_rates)])
    suite = runs[0].suite()
    if any(map(before_and_after_review, runs)):
        others = [summarise(run, reviewed=suite.official).total for run in runs]
        title = "After review" if suite.official else "Before review"
        rows.append([title, *(f"{figures.percent(other.rate)} ({figures.tally(other)})" for other in others)])
    if suite.info.own_verdict:
        rows.append(["Strict pass rate", *(figures.percent(summary.strict_rate) for summary in summaries)])
    for name, title in figures.figure_titles(suite, summaries).items():
        rows.append([title, *(figures.percent(summary.figures.get(name)) for summary in summaries)])
    if any(summary.cached for summary in summaries):
        rows.append(["From the cache", *(f"{summary.cached:,}" for summary in summaries)])
    rows.append(["Cost", *(figures.dollars(summary.cost) for summary in summaries)])
    rows.append(["Median latency", *(figures.latency(summary.latency_ms) for summary in summaries)])
    for category in sorted({name for summary in summaries for name in summary.categories}):
        tallies = [summary.categories.get(category) for summary in summaries]
        rows.append([f"- {category}", *(figures.tally(tally) if tally else figures.NOTHING for tally in tallies)])
    summed_up = [headlines_of(run, summary) for run, summary in zip(runs, summaries, strict=True)]
    rows += _headline_rows(summed_up)
    spreads = [[each.rate for each in figures.format_rates(suite, summary).values()] for summary in summaries]
    if any(len(rates) > 1 for rates in spreads):
        rows.append(["Across prompt formats", *(figures.interval((min(r), max(r)) if r else None) for r in spreads)])
    output.table([runs[0].suite_title, *(run.label for run in runs)], rows)
    for run, own in zip(runs, summed_up, strict=True):
        begun = any(each.partial_rate is not None for scheme in own.values() for each in scheme.values())
        if begun and (missing := figures.missing_from(own)):
            output.say(f"\n{run.label} is a partial run. Missing: {', '.join(missing)}.")


def show_twins(runs: Sequence[Run], twins: Sequence[Run], as_json: bool) -> None:
    for run in runs:
        falls = robustness.falls(run, twins)
        if as_json:
            by_twin = {fall.twin.id: {"against": fall.baseline.id} | comparison.fields(fall.result) for fall in falls}
            for twin in robustness.twins_of(run, twins).values():
                output.emit(run_record(twin) | {"fall": by_twin.get(twin.id)})
        elif falls:
            output.say("")
            paired_table(
                f"{run.label} under stress", ("Before", "Stressed"), [(fall.title, fall.result) for fall in falls]
            )
            injected = robustness.twins_of(run, twins).get("injection")
            if injected and (fired := robustness.share(injected, Figure.INJECTION_FIRED)):
                output.say(f"It obeyed the planted instruction {fired.count:,} of {fired.of:,} times.")


def paired_table(title: str, names: Sequence[str], results: Sequence[tuple[str, Paired]]) -> None:
    rows = [
        [
            name,
            f"{each.cases:,}",
            *map(figures.percent, (each.baseline_rate, each.candidate_rate)),
            figures.points(each.difference, signed=True),
            " to ".join(figures.points(bound, signed=True) for bound in each.interval),
            f"{each.broke:,}",
            f"{each.fixed:,}",
            f"{each.p_value:.3g}",
            "worse" if each.regressed else "better" if each.significant else "",
        ]
        for name, each in results
    ]
    output.table([title, "Cases", *names, "Change", "95% interval", "Broke", "Fixed", "p", ""], rows)


def _headline_rows(summed_up: Sequence[dict[str, dict[str, Headline]]]) -> list[list[str]]:
    def cell(figure: Headline) -> str:
        shown, aside = figures.headline(figure)
        return f"{shown} ({aside})" if aside else shown

    return [
        [f"{scheme} {name}", *(cell(own[scheme][name]) for own in summed_up)]
        for scheme, headlines in summed_up[0].items()
        for name in headlines
        if any(own[scheme][name].partial_rate is not None for own in summed_up)
    ]
