"""One HTML file about a run or a comparison. It holds no script, and fetches nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from markupsafe import Markup

from fceval_core.analysis import advice, case_detail, comparison, figures, insights, pool, search
from fceval_core.analysis.search import Filter
from fceval_core.analysis.summary import before_and_after_review, summarise
from fceval_core.jsontext import printable
from fceval_core.model.tally import Tally
from fceval_core.reports.views import case_sheet, markup
from fceval_core.reports.views import comparison as comparison_views
from fceval_core.reports.views import insights as insight_views
from fceval_core.reports.views.markup import bar, folded, muted, notice, row, tag, unlinked
from fceval_core.store.folder import Run

_MOST_CASES, _CASES_UNFOLDED = 500, 20
_PAGE = Markup("""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{style}</style></head>
<body class="fc-report"><h1>{title}</h1>{body}<footer class="fc-muted">Made by fceval on {date}.</footer></body></html>
""")


def _page(title: str, parts: Sequence[Markup]) -> bytes:
    style = Markup("".join(path.read_text("utf-8") for path in (markup.STYLE, Path(__file__).with_name("report.css"))))
    body, date = Markup("\n").join(parts), f"{datetime.now(UTC):%d %B %Y}"
    return printable(str(_PAGE.format(title=title, style=style, body=body, date=date))).encode()


def _section(title: str, *content: Markup) -> Markup:
    return tag("section", tag("h2", title), *content)


def _cases(title: str, runs: Sequence[Run], kept: Filter) -> Markup:
    page = search.list_cases(runs, kept, _MOST_CASES)
    titles = [tag("span", name) for name in figures.distinct_names(runs)]
    sheets = [
        tag("article", case_sheet.heading(detail), *case_sheet.remarks(detail), case_sheet.table(detail, titles))
        for detail in case_detail.load(runs, [listed.key for listed in page.rows])
    ]
    first, rest = sheets[:_CASES_UNFOLDED], sheets[_CASES_UNFOLDED:]
    cut = muted(f"The first {_MOST_CASES} are here; a CSV export has them all.") * (page.total > _MOST_CASES)
    more = [folded(f"{len(rest):,} more", *rest)] if rest else []
    return _section(f"{title}: {figures.counted(page.total, 'case')}", cut, *first, *more)


def _review_notice(run: Run, name: str) -> Markup:
    if not (both := before_and_after_review(run)):
        return Markup()
    before, after = (f"{figures.percent(each.total.rate)} ({figures.tally(each.total)})" for each in both)
    return notice(
        "info", "", f"{name}: {before} {'officially' if run.suite().official else 'at first'}, {after} after review."
    )


def _rate_row(name: object, tally: Tally) -> Markup:
    return row(name, muted(figures.tally(tally)), bar(tally.rate or 0, figures.percent(tally.rate)))


def write_run(run: Run, file: BinaryIO) -> None:
    summary, progress = summarise(run), run.progress()
    total = summary.total
    lead = (
        f"{run.label} passes {figures.percent(total.rate)} ({total.passed:,} of {total.scored:,}; "
        f"95% interval {figures.interval(summary.interval)}), with {total.errored:,} errored."
    )
    if (pool_rate := pool.rate(run, summary.categories)) is not None:
        lead += (
            f" That is a sample. With its categories weighted as in all {sum(run.pool.values()):,} cases, "
            f"it passes {figures.percent(pool_rate)}."
        )
    facts = [run.spec.model.name, f"{run.spec.model.mode} mode", run.created[:10], progress.status]
    facts += [f"score {figures.percent(summary.score)}", f"cost {figures.dollars(summary.cost)}"]
    facts += [f"median latency {figures.latency(summary.latency_ms)}"] * bool(summary.latency_ms)
    rates = (_rate_row(name, tally) for name, tally in summary.categories.items())
    parts = [
        tag("p", lead, css="fc-lead"),
        muted(" · ".join(facts)),
        _review_notice(run, run.label),
        *(notice("warning", "", note) for note in progress.notes),
        insight_views.buckets(insights.bucket_scores(run), unlinked),
        _section("By category", markup.table(["Category", "Passed", "Pass rate"], rates, "fc-ranking fc-rates")),
    ]
    groups = insights.groups(run)
    if causes := groups["cause"]:
        parts.append(_section("What went wrong", insight_views.causes(causes, unlinked)))
        parts.append(_section("Advice", insight_views.advice(advice.advise(run, groups), unlinked)))
    parts.append(_cases("Failures", [run], Filter(show="failures", overturned=False)))
    parts += [_cases("Errors", [run], Filter(show="errors"))] if total.errored else []
    file.write(_page(f"{run.label} on {run.suite_title}", parts))


def write_comparison(runs: Sequence[Run], file: BinaryIO, reviewed: bool | None = None) -> None:
    """The first run is the baseline, and each other is compared with it."""
    names = figures.distinct_names(runs)
    titles = [tag("span", name) for name in names]
    findings, cases = [], []
    for candidate, name in zip(runs[1:], names[1:], strict=True):
        result = comparison.compare(runs[0], candidate, reviewed)
        basis = f"Baseline: {names[0]}. Candidate: {name}. {result.coverage(names[0], name)}"
        findings += [
            tag("p", result.verdict(names[0], name), css="fc-lead"),
            muted(basis),
            *(notice("error", "", sentence) for _, sentence in result.falls(name)),
            *(notice("warning", "", caveat) for caveat in result.caveats(names[0], name)),
            comparison_views.by_category(result, unlinked),
        ]
        for title, show in ((f"What {name} broke", "broke"), (f"What {name} fixed", "fixed")):
            cases.append(_cases(title, [runs[0], candidate], Filter(show=show, reviewed=reviewed)))  # type: ignore[arg-type]
    findings += map(_review_notice, runs, names)
    if (shared := comparison.share(runs, reviewed)).cases:
        findings.append(_section("Pass rate by category", comparison_views.heat_map(shared, titles, unlinked)))
        if (rollouts := max(run.spec.rollouts for run in runs)) > 1:
            findings.append(_section("Consistency", comparison_views.consistency(shared, titles, rollouts, unlinked)))
    findings.append(_section("Settings that differ", comparison_views.differing_settings(runs, titles)))
    file.write(_page(f"{', '.join(names[1:])} against {names[0]}", findings + cases))
