"""Why a run fails, and what to change."""

import streamlit as st

from fceval_core.analysis import advice, figures, insights
from fceval_core.analysis.insights import CAUSE_TITLES
from fceval_core.analysis.summary import summarise
from fceval_core.reports.views import insights as views
from fceval_core.reports.views.markup import tag
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import downloads
from fceval_core.ui.widgets.stored_runs import StoredRuns, choose_run

MOST_ROWS = 8

stored_runs = StoredRuns()
available = stored_runs.with_results()
header = frame.title_bar("Insights")
stored_runs.warn()
if not available:
    frame.stop_as_empty("No results yet. Run a model, and this page will say where it goes wrong.")

with header:
    run = choose_run(stored_runs, available)
    downloads.export_button([run], stored_runs)
summary, link = summarise(run, reviewed=True), frame.to_review(runs=run.id)
total, groups = summary.total, insights.groups(run)
causes = groups["cause"]
aside = f" ({total.errored:,} more errored)" * bool(total.errored) + ", after review" * bool(summary.reviewed)
if not total.scored:
    why = "its attempts errored, and the Runs page says why" if total.errored else "its cases are excluded in Review"
    text.lead(tag("b", stored_runs.name(run)), f" has nothing to learn from: {why}.")
    st.stop()
if not causes:
    text.lead(
        tag("b", stored_runs.name(run)), f" has no failures in {figures.counted(total.scored, 'attempt')}{aside}."
    )
    st.stop()

text.lead(
    tag("b", stored_runs.name(run)),
    " fails ",
    link(f"{total.scored - total.passed:,} of {figures.counted(total.scored, 'attempt')}", {}),
    f"{aside}. The commonest cause, in {causes[0].failures:,} of them: ",
    link(CAUSE_TITLES[causes[0].commonest_cause].lower(), dict(causes[0].problem)),
    ".",
)
text.draw(views.buckets(insights.bucket_scores(run), link))
st.subheader("What to change", anchor=False)
text.draw(views.advice(advice.advise(run, groups), link))
st.subheader("Failures by cause", anchor=False, help="One failure can have several causes.")
text.draw(views.causes(causes, link))
left, right = st.columns(2, gap="medium")
with left:
    st.subheader("Tools that fail most", anchor=False)
    text.draw(views.ranking("Tool", groups["tool"][:MOST_ROWS], link))
with right:
    st.subheader("Arguments that fail most", anchor=False)
    text.draw(views.ranking("Argument", groups["tool, argument"][:MOST_ROWS], link))
st.subheader("Tools that get confused", anchor=False)
text.draw(views.confusions(groups["tool, called"][:MOST_ROWS], link))
