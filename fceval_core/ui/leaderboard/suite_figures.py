"""A suite's own summary figures on the leaderboard."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.summary import headlines_of
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.suites.official import Headline
from fceval_core.ui.leaderboard import bar_charts
from fceval_core.ui.leaderboard.ranking import Standing
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets.stored_runs import StoredRuns

_MOST_GAPS_NAMED = 3


def _cell(figure: Headline, standing: Standing) -> Markup:
    shown, aside = figures.headline(figure)
    if figure.partial_rate is None:
        return tag("td", muted(shown))
    present = [name for name in figure.categories if name in standing.summary.categories]
    content = tag("b", shown) if figure.rate is not None else shown
    return tag("td", frame.link(content, "review", runs=standing.run.id, category=present, show="all"), muted(aside))


def _gaps(missing: Sequence[str]) -> Markup:
    if len(missing) <= _MOST_GAPS_NAMED:
        return muted(f"Missing: {', '.join(missing)}" if missing else "")
    return tag(
        "details",
        tag("summary", f"Missing: {len(missing)} categories, wholly or in part"),
        ", ".join(missing),
        css="fc-muted",
    )


def official_table(standings: Sequence[Standing], stored_runs: StoredRuns) -> None:
    standings = [standing for standing in standings if headlines_of(standing.run, standing.summary)]
    summed_up = [headlines_of(standing.run, standing.summary) for standing in standings]
    if not summed_up:
        return
    anything_whole = any(
        each.rate is not None for own in summed_up for scheme in own.values() for each in scheme.values()
    )
    title = "Official summaries" + ("" if anything_whole else " (incomplete: they need whole categories)")
    with st.expander(title, expanded=anything_whole):
        schemes = list(summed_up[0])
        scheme = url.choice("scheme", schemes) or schemes[0]
        st.segmented_control(
            "Version", schemes, required=True, label_visibility="collapsed", **url.bound("scheme", scheme)
        )
        rows = [
            tag(
                "tr",
                tag(
                    "th",
                    stored_runs.titled(standing.run),
                    tag("div", _gaps(figures.missing_from({scheme: own[scheme]}))),
                ),
                tag("td", figures.percent(standing.summary.total.rate), muted(figures.tally(standing.summary.total))),
                *(_cell(figure, standing) for figure in own[scheme].values()),
            )
            for standing, own in zip(standings, summed_up, strict=True)
        ]
        head = [tag("th", name) for name in ("Run", "Plain mean", *summed_up[0][scheme])]
        text.draw(markup.table(head, rows, "fc-board fc-summaries"))
        text.caption(
            "Weighted as on the suite's own leaderboard. Counting a missing category as 0 is what its harness does; "
            "that is not a score to quote."
        )


def prompt_spread(standings: Sequence[Standing]) -> None:
    suite = standings[0].run.suite()
    spreads = [(standing, own) for standing in standings if (own := figures.format_rates(suite, standing.summary))]
    if spreads:
        st.subheader(
            "Sensitivity to the prompt's format", anchor=False, help="One dot a format. Click it to see its cases."
        )
        for standing, own in spreads:
            worst, best = (pick(own.values(), key=lambda variant: variant.rate) for pick in (min, max))
            text.caption(
                tag("b", standing.name),
                f" ranges over {(best.rate - worst.rate) * 100:.1f} points across {len(own)} formats: from "
                f"{figures.percent(worst.rate)} ({worst.title}) to {figures.percent(best.rate)} ({best.title}).",
            )
        bar_charts.by_variant(spreads)
