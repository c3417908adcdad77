"""Every run: its progress, and what can be done to it."""

import streamlit as st

from fceval_core.analysis import summary
from fceval_core.ui.runs import run_cards, run_dialogs
from fceval_core.ui.shell import frame
from fceval_core.ui.widgets import dialogs, transfer
from fceval_core.ui.widgets.roster import Roster

PAGE_SIZE = 10

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Runs", anchor=False)
    dialogs.button("Import results", transfer.import_dialog, icon=":material/upload:")
roster = Roster()
roster.warn()
if not roster.runs:
    frame.stop_as_empty("No runs yet. Launch one, and its progress will show here.")

run_cards.headline(roster.runs)
cards = st.container()
pages = -(-len(roster.runs) // PAGE_SIZE)
page = st.pagination(pages, key="page", bind="query-params") if pages > 1 else 1
summary.prepare(shown := roster.runs[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
with cards:
    for run in shown:
        run_cards.card(run, roster)
if any(run.origin == "recorded" for run in roster.runs):
    dialogs.button("Remove the recorded runs", run_dialogs.confirm_demo_removal, type="tertiary")
