"""A message about the user's last change to a data set, kept until the Datasets page is next drawn."""

import streamlit as st

from fceval_core.reports.views.markup import Kind
from fceval_core.ui.shell import text

_NOTICE = "data set notice"


def tell(kind: Kind, message: str) -> None:
    """Say it on the next drawing of the page."""
    st.session_state[_NOTICE] = kind, message


def draw_notice() -> None:
    if notice := st.session_state.pop(_NOTICE, None):
        kind, message = notice
        text.verbatim_notice(kind, message)
