"""Who is reviewing: whoever has logged in, or else a typed name and the browser that it was typed in."""

import uuid
from dataclasses import dataclass

import streamlit as st

from fceval_core.jsontext import digest, printable
from fceval_core.reviews.log import Author
from fceval_core.ui.shell import cookies

_NAME_COOKIE, _BROWSER_COOKIE = "fceval_reviewer", "fceval_browser"
_COOKIE_SECONDS = 365 * 86_400
_NAME_BOX = "your name"


@dataclass(kw_only=True)
class _Session:
    name: str
    browser: str


def _session() -> _Session:
    if "reviewer" not in st.session_state:
        browser = cookies.get(_BROWSER_COOKIE) or uuid.uuid4().hex
        st.session_state["reviewer"] = _Session(name=cookies.get(_NAME_COOKIE), browser=browser)
    session: _Session = st.session_state["reviewer"]
    return session


def author() -> Author:
    if st.user.get("is_logged_in"):
        known_as = st.user.get("name") or st.user.get("email") or ""
        account = digest([st.user.get("iss"), st.user.get("sub") or st.user.get("email")])
        return Author(name=printable(str(known_as)).strip(), account=account)
    session = _session()
    # From the box itself: a new name and a click can arrive together, and their callbacks run in any order.
    typed = st.session_state.get(_NAME_BOX, session.name)
    return Author(name=printable(typed).strip(), browser=session.browser)


def name() -> str:
    return author().name


def ask_name() -> None:
    """Kept in a cookie: in the URL, it would travel with a copied link."""
    session, person = _session(), author()

    def rename() -> None:
        session.name = st.session_state[_NAME_BOX]

    st.session_state[_NAME_BOX] = person.name if person.account else session.name
    st.text_input(
        "Your name",
        key=_NAME_BOX,
        on_change=rename,
        placeholder="Your name",
        icon=":material/person:",
        max_chars=None if person.account else 60,
        disabled=bool(person.account),
        width=170,
        label_visibility="collapsed",
    )
    cookies.keep(_NAME_COOKIE, session.name, _COOKIE_SECONDS)
    cookies.keep(_BROWSER_COOKIE, session.browser, _COOKIE_SECONDS)
