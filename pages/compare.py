"""Which model is better, whether the difference is real, and what changed."""

import streamlit as st

from fceval_core.analysis import comparison
from fceval_core.reports.views import comparison as views
from fceval_core.ui.compare import comparing, trend_charts
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets.roster import Roster, choose_runs

roster = Roster()
available = roster.with_results()
header = frame.title_bar("Compare")
roster.warn()
if len(available) < 2:
    frame.stop_as_empty("A comparison takes two runs on the same cases. Choose two models when you start a run.")

with header:
    runs = choose_runs(roster, available, lambda: comparing.first_choice(available), 8)
if len(runs) < 2:
    text.lead("Choose two or more runs above. They are compared on the cases that they share.")
    st.stop()

answer = st.container(gap="xsmall")
baseline, candidate, reviewed = comparing.choose_pair(runs, roster)
result = None
with answer, frame.errors_explained():
    result = comparison.compare(baseline, candidate, reviewed)
    comparing.verdict(result, roster)
if result:
    text.draw(views.by_category(result, frame.to_review()))
    left, right = st.columns(2, gap="medium")
    with left:
        comparing.changed_cases(result, "broke")
    with right:
        comparing.changed_cases(result, "fixed")

comparing.overview(comparison.share(runs, reviewed), roster)
st.subheader("Over time", anchor=False)
trend_charts.histories(runs, available, roster)
st.subheader("Settings that differ", anchor=False)
text.draw(views.differing_settings(runs, [roster.titled(run) for run in runs]))
