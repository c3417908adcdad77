"""Dialogs that stay open while their page follows live work, and that start empty each time they open.

Streamlit closes a dialog whenever the whole page is drawn again, and keeps its widgets' values after it is dismissed.
"""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, ParamSpec

import streamlit as st

from fceval_core.ui.shell import access

_Arguments = ParamSpec("_Arguments")
_OPENING = "the dialog that is open"


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[Callable[_Arguments, None]], Callable[_Arguments, None]]:
    """In place of `st.dialog`."""

    def decorate(draw: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
        show = st.dialog(title, width=width, on_dismiss=_dismissed)(draw)

        @wraps(draw)
        def open_afresh(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> None:
            st.session_state[_OPENING] = secrets.token_hex(4)
            show(*arguments, **named)

        return open_afresh

    return decorate


def _dismissed() -> None:
    st.rerun()


def forget() -> None:
    """For the start of each whole page, which closes any dialog."""
    st.session_state.pop(_OPENING, None)


def key(name: str) -> str:
    """For a widget in a dialog, so that it holds nothing from an earlier opening."""
    return f"{name} {st.session_state.get(_OPENING)}"


def refresh_page() -> None:
    """Draw the whole page again, unless a dialog is open: then that happens when it closes."""
    if _OPENING not in st.session_state:
        st.rerun()


def button(label: str, open_dialog: Callable[[], None], **options: Any) -> None:
    """Opens a dialog without drawing the page again, so `open_dialog` gets the row that the user saw.

    Dismissing the dialog then also waits for work that it has begun, instead of cutting it short.
    """

    @st.fragment
    def draw() -> None:
        if access.button(label, **options):
            open_dialog()

    with st.container(width="content"):
        draw()
