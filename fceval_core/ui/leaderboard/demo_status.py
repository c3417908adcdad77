"""Tells of recorded runs that are still being added."""

import streamlit as st

from fceval_core import demo, storage
from fceval_core.ui.shell import frame, text


def show() -> None:
    """Says that more demo runs are coming, and shows them when they have."""
    installation: demo.Installation = frame.demo_installation(storage.home())

    @st.fragment(run_every=1)
    def wait() -> None:
        if not installation.busy:
            st.rerun()
        text.caption("Fetching BFCL's cases (2 MB) for three more recorded runs…")

    if installation.busy:
        wait()
    elif installation.problem:
        text.caption(f"Some of the recorded runs could not be added. {installation.problem}")
