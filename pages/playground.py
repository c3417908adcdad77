"""One request, several models, side by side."""

import streamlit as st

from fceval_core.model.spec import ModelSpec
from fceval_core.ui.playground import playground
from fceval_core.ui.shell import frame
from fceval_core.ui.widgets import connections, model_picker
from fceval_core.ui.widgets.roster import Roster

st.title("Playground", anchor=False)
frame.stop_if_read_only("no request can be sent")
roster = Roster()
request, bar = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
answers, tools = st.container(), st.container()
case, has_truth = None, False
with request, frame.errors_explained():
    case, has_truth = playground.edit_case(playground.starting_case(roster), tools)
with bar:
    with st.container():
        names = model_picker.choose_names(roster.runs, hints=False)
    mode = model_picker.choose_mode(compact=True)
    if st.button("Connect", icon=":material/add_link:", help="Connect a provider or a server."):
        connections.connect_dialog()
    sending = st.button("Send", type="primary", icon=":material/send:", disabled=not (names and case))
with answers:
    if sending and case:
        playground.send(case, has_truth, [ModelSpec(name=name, mode=mode) for name in names])
    playground.show_answers(case)
