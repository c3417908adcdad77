"""Which data set and case the Datasets page shows, and what it has to tell of the user's last action."""

import streamlit as st

from fceval_core.reports.views.markup import Kind
from fceval_core.suites import saved
from fceval_core.ui.shell import text, url

_NOTICE = "data set notice"


def go_to_newest(name: str, case_id: str | None) -> None:
    """The search and the filter stay, as long as the data set does."""
    if url.get("suite") not in (None, saved.PREFIX + name):
        st.query_params.clear()
    url.drop("version")
    url.put("suite", saved.PREFIX + name)
    url.put("case", case_id)


def open_afresh(name: str) -> None:
    st.query_params.clear()
    go_to_newest(name, None)
    st.rerun()


def tell(kind: Kind, message: str) -> None:
    """Say it on the next drawing of the page."""
    st.session_state[_NOTICE] = kind, message


def draw_notice() -> None:
    if notice := st.session_state.pop(_NOTICE, None):
        kind, message = notice
        text.notice(kind, "", message)
