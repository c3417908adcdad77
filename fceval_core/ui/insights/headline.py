"""The sentence that Insights opens with."""

from collections.abc import Sequence

from fceval_core.analysis import figures, marks, remarks
from fceval_core.analysis.insights import CAUSE_TITLES, Group
from fceval_core.analysis.summary import summarise
from fceval_core.reports.views import markup
from fceval_core.reports.views.remarks import notices
from fceval_core.store.folder import Run
from fceval_core.ui.shell import frame, text


def show(run: Run, name: str, causes: Sequence[Group]) -> None:
    summary = summarise(run, reviewed=True)
    total = summary.total
    found = marks.of_run(run)
    said = [*remarks.on_critical(run, name, found), *remarks.on_pending(run, name, found)]
    text.draw(notices(said, frame.review_address(runs=run.id)))
    if not total.scored and total.pending:
        text.lead(markup.bold(name), " has no scored attempt yet.")
        return
    if not total.scored:
        why = (
            "its attempts errored, and the Runs page says why" if total.errored else "its cases are excluded in Review"
        )
        text.lead(markup.bold(name), f" has nothing to learn from: {why}.")
        return
    attempts = figures.counted(total.scored, "attempt")
    aside = f" ({', '.join(left_out)})" if (left_out := figures.left_out(total, "more ")) else ""
    if summary.reviewed:
        aside += ", after review"
    if not causes:
        text.lead(markup.bold(name), f" has no failures in {attempts}{aside}.")
        return
    commonest = causes[0]
    text.lead(
        markup.bold(name),
        " fails ",
        frame.link(f"{total.scored - total.passed:,} of {attempts}", "review", runs=run.id),
        f"{aside}. The commonest cause, in {commonest.failures:,} of them: ",
        frame.link(CAUSE_TITLES[commonest.commonest_cause].lower(), "review", runs=run.id, **commonest.problem),
        ".",
    )
