"""Each call beside its ground truth."""

import streamlit as st

from fceval_core.analysis import review
from fceval_core.ui import case_list, case_view, frame, text
from fceval_core.ui.roster import Roster

roster = Roster()
available = roster.with_results()
title, picker = st.columns([1, 9], vertical_alignment="center")
title.title("Review", anchor=False)
roster.warn()
if not available:
    frame.nothing_yet("Nothing to review yet. Run a model, and its calls will show here beside the expected ones.")
    st.stop()

with picker:
    runs = case_list.choose_runs(roster, available)
if not runs:
    text.lead("Choose one or more runs above.")
    st.stop()

kept = case_list.choose_filter(runs)
page, key = case_list.find_page(runs, kept)
if key is None:
    case_list.say_nothing_matches(kept, runs)
    st.stop()

if page.rows:
    case_list.show_list(page, runs, roster)
case_list.show_stepper(page)
case_view.show_case(review.answers(runs, key), roster)
