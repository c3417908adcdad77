"""All the chosen runs side by side, on the cases that all of them share."""

import streamlit as st

from fceval_core.analysis import figures
from fceval_core.analysis.comparison import Shared
from fceval_core.reports.views import comparison as views
from fceval_core.ui.compare import trend_charts
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets.stored_runs import StoredRuns


def overview(shared: Shared, stored_runs: StoredRuns) -> None:
    """All the chosen runs, on the cases that all of them share."""
    titles = [stored_runs.titled(run) for run in shared.runs]
    st.subheader("Pass rate by category", anchor=False)
    if not shared.cases:
        text.caption("No case is in all of these runs. Remove one above to see them side by side.")
        return
    text.caption(f"From here on, the {figures.counted(shared.cases, 'case')} that all {len(shared.runs)} runs share.")
    text.draw(views.heat_map(shared, titles, frame.to_review()))
    _consistency(shared, stored_runs)
    st.subheader("What the accuracy costs", anchor=False)
    text.caption("★ marks the frontier: no other run is both as accurate and cheaper, or faster.")
    own = [
        (run, *expense, shared.rate(at))
        for at, (run, expense) in enumerate(zip(shared.runs, shared.expense(), strict=True))
    ]
    both_known = any(cost is not None for _, cost, _, _ in own) and any(time for _, _, time, _ in own)
    left, right = st.columns(2, gap="medium") if both_known else (st.container(), st.container())
    with left:
        costs = [(run, cost and cost * 1000, rate) for run, cost, _, rate in own]
        trend_charts.against_expense(costs, stored_runs, "Dollars for 1,000 attempts", figures.dollars)
    with right:
        times = [(run, milliseconds and milliseconds / 1000, rate) for run, _, milliseconds, rate in own]
        trend_charts.against_expense(
            times, stored_runs, "Median latency in seconds", lambda s: figures.latency(s * 1000)
        )


def _consistency(shared: Shared, stored_runs: StoredRuns) -> None:
    most = max(run.spec.rollouts for run in shared.runs)
    if most < 2:
        return
    options = [str(k) for k in range(2, most + 1)]
    k = url.choice("k", options) or options[-1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Does it answer the same way every time?", anchor=False)
        st.selectbox(
            "Tries",
            options,
            format_func="{} tries".format,
            label_visibility="collapsed",
            width=130,
            **url.bound("k", k),
        )
    text.draw(views.consistency(shared, [stored_runs.titled(run) for run in shared.runs], int(k), frame.to_review()))
