"""A comparison as tables and charts."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.analysis import figures, settings
from fceval_core.analysis.comparison import Comparison, Shared
from fceval_core.analysis.paired import Paired
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import Linker, View, muted, row, tag
from fceval_core.store.folder import Run

_EXPLANATIONS = {
    "Change": "In percentage points. The dot is the change, the line its 95% interval, and the rule marks no change.",
    "Broke": "Cases that the candidate passes less often than the baseline.",
    "Fixed": "Cases that the candidate passes more often.",
    "Is it real?": "Real means under a 5% chance of so large a change between equals, allowing for many categories.",
}


def view_of(shared: Shared, *runs: Run) -> View:
    """Review's filter for those runs, going by the same verdicts as `shared`."""
    return {"runs": [run.id for run in runs or shared.runs], "reviewed": "yes" if shared.reviewed else None}


def change(result: Paired, reach: float) -> Markup:
    def place(value: float) -> float:
        return 0.5 + value / reach / 2

    low, high = map(place, result.interval)
    line = tag("span", style=f"left:{low:.1%};width:{high - low:.1%}", css="fc-line")
    dot = tag("span", style=f"left:{place(result.difference):.1%}", css="fc-point")
    bounds = " to ".join(figures.points(bound, signed=True) for bound in result.interval)
    amount = tag("span", figures.points(result.difference, signed=True), css="fc-change")
    return tag(
        "span", tag("span", line, dot, css="fc-range"), amount, css=_tone(result), title=f"95% interval: {bounds}"
    )


def _tone(result: Paired) -> str:
    return "fc-bad" if result.regressed else "fc-good" if result.significant else ""


def judgement(result: Paired) -> Markup:
    if not result.broke and not result.fixed:
        return muted("no change")
    word = tag("b", "▼ Worse" if result.regressed else "▲ Better", css=_tone(result))
    return (word if result.significant else muted("may be chance")) + muted(f" · {figures.p_value(result.p_value)}")


def by_category(comparison: Comparison, link: Linker) -> Markup:
    """The total, then the categories from the worst fall to the best gain."""
    ordered = sorted(comparison.categories.items(), key=lambda item: (not item[1].regressed, item[1].difference))
    lines: list[tuple[str | None, Paired]] = [(None, comparison.total), *(ordered if len(ordered) > 1 else ())]
    reach = max(abs(bound) for _, result in lines for bound in result.interval)
    rows = []
    for category, result in lines:
        view = view_of(comparison.shared) | {"category": category}
        counts = [
            link(f"{count:,}", view | {"show": show}) if count else "0"
            for show, count in (("broke", result.broke), ("fixed", result.fixed))
        ]
        rates = map(figures.percent, (result.baseline_rate, result.candidate_rate))
        name = tag("b", "All categories") if category is None else category
        cases = link(f"{result.cases:,}", view | {"show": "shared"})
        rows.append(row(name, cases, *rates, change(result, reach), *counts, judgement(result)))
    titles = ("Category", "Cases", "Baseline", "Candidate", "Change", "Broke", "Fixed", "Is it real?")
    head = [tag("th", title, title=_EXPLANATIONS[title]) if title in _EXPLANATIONS else title for title in titles]
    note = (
        f"Each line is the 95% interval of one change alone. A category is called real only after allowing for "
        f"there being {len(ordered)} of them, so a line can lie wholly on one side and still be chance."
    )
    return markup.table(head, rows, "fc-board fc-plain") + muted(note * (len(ordered) > 1))


def heat_map(shared: Shared, titles: Sequence[Markup], link: Linker) -> Markup:
    """Categories run down the page, as there can be many more of them than of runs."""
    rows = []
    for category in (None, *shared.categories):
        cells = []
        for position, run in enumerate(shared.runs):
            rate = shared.rate(position, category)
            others = (other for other in shared.runs if other != run)
            view = view_of(shared, run, *others) | {"category": category, "show": "shared"}
            shade = f"rgba(40, 160, 110, {rate - 0.5:.2f})" if rate >= 0.5 else f"rgba(230, 90, 50, {0.5 - rate:.2f})"
            cells.append(tag("td", link(figures.percent(rate), view), style=f"background:{shade}"))
        size = muted(f" · {shared.cases if category is None else shared.size(category):,}")
        name = tag("b", "All categories") if category is None else category
        rows.append(tag("tr", tag("th", name, size, scope="row"), *cells))
    return markup.table(["Category · cases", *titles], rows, "fc-heat")


def consistency(shared: Shared, titles: Sequence[Markup], k: int, link: Linker) -> Markup:
    rows = []
    for position, (run, title) in enumerate(zip(shared.runs, titles, strict=True)):
        once = figures.percent(shared.rate(position))
        if own := shared.consistency(position, k):
            flaky = link(f"{own.flaky:,}", view_of(shared, run) | {"show": "flaky"}) if own.flaky else "0"
            rates = map(figures.percent, (own.any_passes, own.all_pass))
            rows.append(row(title, once, *rates, f"{own.cases:,}", flaky))
        else:
            rows.append(row(title, once, *[figures.NOTHING] * 4))
    head = [
        "Run",
        "One try passes",
        f"Any of {k} (pass@{k})",
        f"All {k} (pass^{k})",
        f"Cases with {k} tries",
        "Flaky cases",
    ]
    return markup.table(head, rows, "fc-board")


def differing_settings(runs: Sequence[Run], titles: Sequence[Markup]) -> Markup:
    differing = settings.differing(runs)
    if not differing:
        return muted("None: these runs were made with the same settings.")
    return markup.table(["", *titles], (row(name, *values) for name, values in differing.items()), "fc-case")
