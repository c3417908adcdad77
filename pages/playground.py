"""One request, several models, side by side."""

import streamlit as st

from fceval_core.model.spec import ModelSpec
from fceval_core.ui.playground import case_editor, replies
from fceval_core.ui.shell import frame
from fceval_core.ui.widgets import connections, model_picker
from fceval_core.ui.widgets.stored_runs import StoredRuns

st.title("Playground", anchor=False)
frame.stop_if_read_only("no request can be sent")
stored_runs = StoredRuns()
request, bar = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
answers, tools = st.container(), st.container()
case, has_truth = None, False
with request, frame.errors_explained():
    case, has_truth = case_editor.edit_case(case_editor.starting_case(stored_runs), tools)
with bar:
    with st.container():
        names = model_picker.choose_names(stored_runs.runs, hints=False)
    mode = model_picker.choose_mode(compact=True)
    if st.button("Connect", icon=":material/add_link:", help="Connect a provider or a server."):
        connections.connect_dialog()
    sending = st.button("Send", type="primary", icon=":material/send:", disabled=not (names and case))
with answers:
    if sending and case:
        replies.send(case, has_truth, [ModelSpec(name=name, mode=mode) for name in names])
    replies.show_answers(case)
