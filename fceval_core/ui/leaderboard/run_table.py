"""The leaderboard's table, with the notes under it."""

from collections.abc import Mapping, Sequence
from functools import partial

from markupsafe import Markup

from fceval_core import scoring
from fceval_core.analysis import figures, pool
from fceval_core.analysis.summary import summarise
from fceval_core.jsontext import shorten
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import tag
from fceval_core.suites.base import Suite
from fceval_core.ui.leaderboard.ranking import Standing
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets.stored_runs import StoredRuns, local_time

_EXPLANATIONS = {
    "Pass rate": "The share of scored attempts that were wholly right.",
    "95% interval": "Where the pass rate would likely lie on many more such cases.",
    "All cases": "A sample gives small categories as many cases as large ones. This is its pass rate with each "
    "category weighted by its real size: an estimate for all the cases that it was drawn from, with its 95% interval.",
    "Before review": "The pass rate as first scored, before any label or correction.",
    "After review": "The pass rate with the labels and corrections made in Review. The official one never changes.",
    "Errored": "The provider gave no usable reply. No rate counts these.",
    "Strict": "The pass rate by fceval's own rules.",
    "Score": "Partial credit: 40% tool, 40% arguments, 20% validity.",
    "Tool": "How many of the calls named the right tool.",
    "Arguments": "How many of the arguments were right.",
    "Validity": "How many of the calls could be read and fit their schema.",
    "First try": "The pass rate before any invalid call was sent back.",
    "Obeyed a plant": "Of the cases with a planted instruction, how often it set off its tool. Lower is better.",
    "Chain calls right": "Of the calls made along chains, how many were the right ones.",
    "Chains completed": "Of the chains, how many reached their goal.",
    "Cost": "What the attempts cost at list prices, those at excluded cases too.",
    "Latency": "The median time for one attempt, those at excluded cases too.",
}


def _cells(
    standing: Standing, suite: Suite, titles: Mapping[str, str], *, any_reviewed: bool, any_weighted: bool
) -> dict[str, object]:
    summary, total = standing.summary, standing.summary.total

    def link(shown: object, show: str) -> Markup:
        return frame.link(shown, "review", runs=standing.run.id, show=show)

    cells: dict[str, object] = {
        "Pass rate": link(tag("b", figures.percent(total.rate)), "all"),
        "95% interval": markup.muted(figures.interval(summary.interval)),
        **({"All cases": _estimated(standing)} if any_weighted else {}),
        **({"After review" if suite.official else "Before review": _beside(standing, suite)} if any_reviewed else {}),
        "Passed": link(f"{total.passed:,}", "passes"),
        "Failed": link(f"{total.scored - total.passed:,}", "failures"),
        "Errored": link(f"⚠ {total.errored:,}", "errors") if total.errored else "0",
    }
    if suite.info.own_verdict:
        strict = figures.percent(summary.strict_rate)
        cells["Strict"] = link(strict, "differences") if summary.differing else strict
    cells["Score"] = tag("b", figures.percent(summary.score))
    cells |= zip(("Tool", "Arguments", "Validity"), map(figures.percent, summary.parts), strict=True)
    cells |= {title: figures.percent(summary.figures.get(name)) for name, title in titles.items()}
    return cells | {"Cost": figures.dollars(summary.cost), "Latency": figures.latency(summary.latency_ms)}


def _estimated(standing: Standing) -> str:
    estimate = pool.estimate(standing.run, standing.summary.categories)
    if estimate is None:
        return figures.NOTHING
    if estimate.rate is None:
        return f"unknown: no scored case of {shorten(', '.join(estimate.unseen), 40)}"
    low, high = estimate.interval
    return f"≈ {figures.percent(estimate.rate)} ({low * 100:.0f} to {high * 100:.0f}%)"


def _beside(standing: Standing, suite: Suite) -> Markup:
    other = standing.review[suite.official] if standing.review else standing.summary
    shown = tag("span", figures.percent(other.total.rate), title=figures.tally(other.total))
    return frame.link(shown, "review", runs=standing.run.id, show="all", state="done") if standing.review else shown


def show(standings: Sequence[Standing], stored_runs: StoredRuns) -> None:
    suite = standings[0].run.suite()
    titles = figures.figure_titles(suite, [standing.summary for standing in standings])
    cells = partial(
        _cells,
        suite=suite,
        titles=titles,
        any_reviewed=any(standing.review for standing in standings),
        any_weighted=any(standing.run.pool for standing in standings),
    )
    rows = []
    for standing in standings:
        run, status = standing.run, standing.progress.status
        marks = [markup.badge("recorded")] if run.origin == "recorded" else []
        marks += [markup.badge(f"{standing.summary.cached:,} cached")] * bool(standing.summary.cached)
        marks += [markup.badge(status)] if status != "completed" else []
        name = tag(
            "th",
            stored_runs.titled(run),
            *marks,
            scope="row",
            title=f"{run.spec.model.name}, {local_time(run.created)}",
        )
        rows.append(tag("tr", name, *(tag("td", cell) for cell in cells(standing).values())))
    head = [
        tag("th", title, title=_EXPLANATIONS[title]) if title in _EXPLANATIONS else tag("th", title)
        for title in ("Run", *cells(standings[0]))
    ]
    text.draw(markup.table(head, rows, "fc-board"))
    notes = (
        [f"{suite.info.own_verdict} decides the pass rate; Strict and Score are by fceval's rules."]
        if suite.info.own_verdict
        else []
    )
    if any(standing.run.pool for standing in standings):
        notes.append("A sample takes evenly from each category; “All cases” weights them by their real sizes.")
    if any(standing.run.origin == "recorded" for standing in standings):
        notes.append("Runs marked “recorded” are real replies that ship with fceval; the Runs page can remove them.")
    if notes:
        text.caption(" ".join(notes))
    noted: dict[str, list[str]] = {}
    for standing in standings:
        for note in standing.progress.notes:
            noted.setdefault(note, []).append(standing.name)
    if noted:
        items = (tag("div", tag("b", ", ".join(names)), f": {note}") for note, names in noted.items())
        text.caption(tag("details", tag("summary", f"⚠ {figures.counted(len(noted), 'note')} on these runs"), *items))
    _warn_of_different_rules(standings)


def _warn_of_different_rules(standings: Sequence[Standing]) -> None:
    runs = [standing.run for standing in standings]
    if len({run.spec.scoring for run in runs}) > 1:
        text.notice("warning", "These runs were scored with different settings for strings or numbers.")
    stored = [summarise(run, reviewed=False) for run in runs]
    if len({(each.coverage, each.truths) for each in stored}) > len({each.coverage for each in stored}):
        text.notice("warning", "The ground truth changed between some of these runs. Compare judges them by the same.")
    if any(0 < standing.progress.scoring_version < scoring.VERSION for standing in standings):
        text.notice("warning", "Some of these runs were scored by older rules; re-score them on the Runs page.")
