"""What must outlast a page load, yet not travel in a copied link."""

from urllib.parse import quote, unquote

import streamlit as st

from fceval_core.ui.shell import text


def get(name: str) -> str:
    return unquote(st.context.cookies.get(name, ""))


def keep(name: str, value: str, seconds: int) -> None:
    # `get` tells what the browser held when the page was loaded, so a return to that value must be written too.
    changed = st.session_state.setdefault("changed cookies", set())
    if value != get(name) or name in changed:
        changed.add(name)
        cookie = f"{name}={quote(value, safe='', errors='replace')}; max-age={seconds}; path=/; samesite=lax"
        text.script(name, f'document.cookie = "{cookie}"')
