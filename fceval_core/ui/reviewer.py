"""Who is reviewing, and what they can undo."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from fceval_core.errors import first_line
from fceval_core.reviews import actions
from fceval_core.reviews.log import TITLES, Entry
from fceval_core.ui import cookies, frame, text, url

_COOKIE = "fceval_reviewer"


@dataclass
class _Session:
    name: str
    done: list[Entry]
    problem: str = ""


def _session() -> _Session:
    if "reviewer" not in st.session_state:
        st.session_state["reviewer"] = _Session(cookies.get(_COOKIE), [])
    session: _Session = st.session_state["reviewer"]
    return session


def name() -> str:
    return _session().name


def ask_name() -> None:
    """Kept in a cookie: in the URL, it would travel with a copied link."""
    session = _session()

    def rename() -> None:
        session.name = st.session_state["your name"]

    st.session_state["your name"] = session.name
    st.text_input(
        "Your name",
        key="your name",
        on_change=rename,
        placeholder="Your name",
        icon=":material/person:",
        max_chars=60,
        width=170,
        label_visibility="collapsed",
    )
    cookies.keep(_COOKIE, session.name, 365 * 86_400)


def remember(entry: Entry) -> None:
    _session().done.append(entry)


def guarded(work: Callable[[], object]) -> None:
    """For callbacks, which run before the page that could show their error."""
    try:
        work()
    except OSError as error:
        _session().problem = f"That was not saved ({first_line(error)}); check the free disk space, and try again."
    except Exception as error:
        _session().problem = frame.explanation(error)


def _undo() -> None:
    entry = _session().done[-1]
    url.put("case", entry.case_key)
    try:
        actions.undo(entry, name())
    finally:
        _session().done.pop()


def undo_bar() -> None:
    session = _session()
    if session.problem:
        text.notice("error", session.problem)
        session.problem = ""
    if session.done:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Undo", shortcut=frame.key("U"), on_click=guarded, args=(_undo,))
            text.caption(f"Saved: {TITLES[session.done[-1].action]}, on {session.done[-1].case_id}.")
