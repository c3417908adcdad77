"""The gates that fail a build. Each says why on standard error, and returns the exit status."""

from collections.abc import Sequence

from fceval_core.analysis import figures, pool
from fceval_core.analysis.comparison import Comparison
from fceval_core.analysis.summary import summarise
from fceval_core.cli import output
from fceval_core.jsontext import shorten
from fceval_core.store.folder import Run


def fail_under(runs: Sequence[Run], least: float) -> int:
    statuses = [_hold_against(run, least) for run in runs]
    return output.GATE_FAILED if output.GATE_FAILED in statuses else max(statuses)


def _hold_against(run: Run, least: float) -> int:
    summary = summarise(run)
    if summary.total.rate is None:
        output.tell(f"{run.label} has no pass rate to hold against {least:g}: no attempt was scored and counts.")
        return output.GATE_FAILED
    if summary.total.rate < least:
        output.tell(f"The pass rate of {run.label} is under {least:g}.")
        return output.GATE_FAILED
    # Whoever did not ask for a sample means the gate to hold for all of the cases.
    estimate = pool.estimate(run, summary.categories) if run.spec.selection.size is None else None
    if estimate is None:
        return 0
    whole = f"all {sum(run.pool.values()):,} cases"
    if estimate.lowest_rate >= least:
        if estimate.interval[0] < least:
            output.tell(
                f"Note: {run.label} passes the gate on a sample. On {whole} its pass rate may be anywhere from "
                f"{figures.interval(estimate.interval)}; use -n all to be sure."
            )
        return 0
    if estimate.unseen:
        output.tell(
            f"The gate cannot pass, as {run.label} has no scored case of {shorten(', '.join(estimate.unseen), 200)}. "
            f"Use -n all to run {whole}."
        )
        return output.STOPPED
    output.tell(
        f"The sample passes {figures.percent(summary.total.rate)}, but with its categories weighted as in {whole} the "
        f"pass rate of {run.label} is {figures.percent(estimate.rate)}, which is under {least:g}."
    )
    return output.GATE_FAILED


def fail_on_regression(results: Sequence[Comparison], *, allow_unpaired: bool) -> int:
    if any(result.total.regressed or result.regressed_categories for result in results):
        return output.GATE_FAILED
    if not all(run.progress().clean for result in results for run in result.shared.runs):
        output.tell("No fall was found, but the gate cannot pass while a run is unfinished or has errors.")
        return output.STOPPED
    blind = [result for result in results if result.unpaired.too_many_for_a_gate and not allow_unpaired]
    for result in blind:
        unpaired, candidate = result.unpaired, result.shared.runs[1]
        output.tell(
            f"No fall was found, but the gate cannot pass: {unpaired.missed:,} of the baseline's {unpaired.expected:,} "
            f"cases have no partner in {candidate.label}. Run both on the same cases, or give --allow-unpaired."
        )
    return output.STOPPED if blind else 0
