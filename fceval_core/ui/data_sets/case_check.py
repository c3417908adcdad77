"""What the check of a suite's cases found."""

import streamlit as st

from fceval_core.analysis import lint
from fceval_core.jsontext import shorten
from fceval_core.reports.exports.corrected import corrected_cases
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.reviews import log
from fceval_core.ui.data_sets.suite_view import Shown
from fceval_core.ui.shell import frame, text, url

_CHECKED_UNASKED, _PROBLEMS_LISTED = 2000, 50


@st.cache_resource(max_entries=8, show_spinner="Checking the cases…")
def _report(identity: int, reviews: int, _shown: Shown) -> tuple[lint.Report, Shown]:
    """Holding on to the listings keeps their identity from being used again."""
    return lint.check(
        corrected_cases((listing.load() for listing in _shown.listings), _shown.suite), _shown.suite
    ), _shown


def check(shown: Shown) -> None:
    asked = f"check {shown.suite.name}"
    if len(shown.listings) > _CHECKED_UNASKED and not st.session_state.get(asked):
        st.button("Check the cases", icon=":material/rule:", on_click=st.session_state.update, args=({asked: True},))
        return
    report = _report(id(shown.listings), sum(map(len, log.read().history.values())), shown)[0]
    if not report.count:
        text.notice("success", "Every truth fits its tools, no case is there twice, and every tool is covered.")
        return
    view = {"suite": shown.suite.name, "version": url.get("version")}
    parts = []
    for kind, found in report.problems.items():
        items = (
            tag("li", frame.link(name, "datasets", **view, case=name), f": {why}")
            for name, why in list(found.items())[:_PROBLEMS_LISTED]
        )
        more = muted(f"The first {_PROBLEMS_LISTED}.") * (len(found) > _PROBLEMS_LISTED)
        parts += [markup.folded(f"{lint.TITLES[kind]}: {len(found):,}", tag("ul", *items), more)] * bool(found)
    if report.uncovered:
        names = shorten(", ".join(report.uncovered), 3000)
        parts.append(markup.folded(f"Tools that no case expects: {len(report.uncovered):,} of {report.tools:,}", names))
    text.notice("warning", "The check found:", *parts)
