"""Review's filters. All of them live in the URL."""

from collections.abc import Sequence
from typing import cast

import streamlit as st

from fceval_core.analysis import figures
from fceval_core.analysis.insights import BUCKET_TITLES, CAUSE_TITLES
from fceval_core.analysis.search import PROBLEM_FIELDS, Filter, Show, State
from fceval_core.analysis.summary import census
from fceval_core.store.folder import Run
from fceval_core.ui.shell import text, url
from fceval_core.ui.widgets.stored_runs import StoredRuns

_SHOWS = {
    "failures": "Failures",
    "disagreements": "Disagreements",
    "broke": "Broke",
    "fixed": "Fixed",
    "flaky": "Flaky",
    "suspects": "Suspects",
    "differences": "Official ≠ strict",
    "errors": "Errors",
    "passes": "Passes",
    "shared": "Shared",
    "all": "All",
}
_STATES = {
    "open": "Not reviewed yet",
    "done": "Has a label or a correction",
    "disputed": "Reviewers disagree",
    "wrong": "Model is wrong",
    "fine": "Answer is fine",
    "unclear": "Unclear",
    "flagged": "Ground truth is wrong",
    "corrected": "Ground truth corrected",
    "excluded": "Excluded",
}
_PLACE = ("case", "rollout")  # the URL's parameters that a change of filter makes meaningless


def _shows(runs: Sequence[Run]) -> list[str]:
    """Those that mean something for these runs."""
    offered = {
        "broke": len(runs) == 2,
        "fixed": len(runs) == 2,
        "flaky": any(run.spec.rollouts > 1 for run in runs),
        "differences": any(run.suite().info.own_verdict for run in runs),
        "shared": url.get("show") == "shared",
    }
    return [show for show in _SHOWS if offered.get(show, True)]


def _figure() -> tuple[str, bool] | None:
    """The figure that the URL filters by, and whether the cases must have it or lack it."""
    if name := url.get("with"):
        return name, True
    if name := url.get("without"):
        return name, False
    return None


def choose_filter(runs: Sequence[Run]) -> Filter:
    categories = sorted({name for run in runs for name in census(run)})
    faults, shows = [str(fault) for fault in figures.FAULT_TITLES], _shows(runs)
    kept = Filter(
        show=cast(Show, url.choice("show", shows, "failures")),
        categories=tuple(name for name in url.get_list("category") if name in categories),
        fault=url.choice("fault", faults),
        search=url.get("search") or "",
        state=cast(State | None, url.choice("state", list(_STATES))),
        problem={name: value for name in PROBLEM_FIELDS if (value := url.get(name))},
        figure=_figure(),
        reviewed=True if url.get("reviewed") else None,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Show",
            shows,
            format_func=_SHOWS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **url.bound("show", kept.show, _PLACE),
        )
        st.text_input(
            "Search",
            placeholder="Search requests, calls, notes",
            icon=":material/search:",
            label_visibility="collapsed",
            **url.bound("search", kept.search, _PLACE),
        )
    with st.container(horizontal=True):
        st.multiselect(
            "Category",
            categories,
            placeholder="Any category",
            label_visibility="collapsed",
            wrap=False,
            **url.bound("category", list(kept.categories), _PLACE),
        )
        for name, titles, value, anything in (
            ("fault", figures.FAULT_TITLES, kept.fault, "Any fault"),
            ("state", _STATES, kept.state, "Reviewed or not"),
        ):
            st.selectbox(
                name.capitalize(),
                [str(option) for option in titles],
                index=None,
                format_func=titles.__getitem__,
                placeholder=anything,
                label_visibility="collapsed",
                **url.bound(name, value, _PLACE),
            )
    return kept


def explain(kept: Filter, runs: Sequence[Run], stored_runs: StoredRuns) -> None:
    """Says what the list holds, where the controls do not."""
    if kept.show in ("broke", "fixed"):
        how = "less" if kept.show == "broke" else "more"
        text.caption(f"Cases that {stored_runs.name(runs[1])} passes {how} often than {stored_runs.name(runs[0])}.")
    elif kept.show == "suspects":
        text.caption(
            "The ground truth may be wrong here: it breaks its own schema, a reviewer has flagged it, "
            "or two or more models give the same other answer and outnumber those that pass."
        )
    if kept.figure:
        figure, must_have = kept.figure
        with st.container(horizontal=True, vertical_alignment="center"):
            text.verbatim_notice("info", f"Only cases {'with' if must_have else 'without'}: {figure.replace('_', ' ')}")
            st.button("Show all of them", on_click=url.drop, args=("with", "without", *_PLACE))
    if kept.problem:
        words = {"tool": "tool", "argument": "argument", "called": "called instead"}
        titles = {**CAUSE_TITLES, **{str(bucket): title for bucket, title in BUCKET_TITLES.items()}}
        parts = [
            f"{words[name]} {value}" if name in words else titles.get(value, value)
            for name, value in kept.problem.items()
        ]
        with st.container(horizontal=True, vertical_alignment="center"):
            text.verbatim_notice("info", f"Only failures with this in common: {' · '.join(parts)}")
            st.button("Show the others too", on_click=url.drop, args=(*PROBLEM_FIELDS, *_PLACE))


def say_nothing_matches(kept: Filter, runs: Sequence[Run]) -> None:
    if kept.state == "open":
        text.lead("Nothing is left to review here.")
    elif kept.state == "disputed":
        text.lead("Reviewers disagree on none of these cases.")
    elif kept.categories or kept.fault or kept.search or kept.state or kept.problem or kept.figure:
        text.lead("No case matches these filters. Clear one, or choose All.")
    elif kept.show == "disagreements" and len(runs) == 1:
        text.lead("A disagreement takes two runs. Add another above.")
    else:
        text.lead(f"There is no case under “{_SHOWS[kept.show]}” in these runs. Choose All to see every case.")
