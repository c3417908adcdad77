"""Any suite's cases, and the team's own: upload, browse, edit, check and export."""

import streamlit as st

from fceval_core.suites import saved
from fceval_core.ui.data_sets import dataset_dialogs, dataset_upload, dataset_view, datasets
from fceval_core.ui.shell import access, frame, text
from fceval_core.ui.widgets.roster import Roster

with frame.title_bar("Datasets"):
    name, arguments = datasets.choose_suite()
    if access.button("Upload cases", type="primary", icon=":material/upload:"):
        dataset_upload.dialog()
    if access.button("New", icon=":material/add:", help="An empty data set, to fill in a form."):
        dataset_dialogs.new()
if not saved.names():
    text.notice("info", "To test models on your own tools, upload a sheet of requests and the calls that you expect.")

notices = st.container()
shown = datasets.load(name, arguments)
datasets.headline(shown, Roster())
if shown.listings:
    datasets.check(shown)
if listing := datasets.browse(shown):
    datasets.show_case(listing.load(), shown)
with notices:
    dataset_view.draw_notice()
datasets.open_dialog()
