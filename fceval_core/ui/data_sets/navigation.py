"""Moves the Datasets page to another data set or case."""

import streamlit as st

from fceval_core.suites import saved
from fceval_core.ui.shell import url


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
