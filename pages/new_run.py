"""Choose cases and models, and launch."""

import streamlit as st

from fceval_core.ui.new_run import scoring_choice
from fceval_core.ui.new_run.case_picker import pick_cases
from fceval_core.ui.new_run.launch import launch_bar
from fceval_core.ui.shell import frame
from fceval_core.ui.widgets.model_picker import pick_models
from fceval_core.ui.widgets.stored_runs import StoredRuns

st.title("New run", anchor=False)
frame.stop_if_read_only("no run can be launched")
earlier = StoredRuns().runs
bar = st.container(border=True)
left, right = st.columns(2, gap="large")
with right:
    st.subheader("Models", anchor=False)
    calling = pick_models(earlier)
with left:
    st.subheader("Cases", anchor=False)
    picked = pick_cases(calling.mode)
with right:
    scoring = scoring_choice.choose(picked, calling.models, earlier)
with bar:
    launch_bar(picked, calling, scoring, earlier)
