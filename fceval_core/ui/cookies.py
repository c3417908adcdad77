"""What must outlast a page load, yet not travel in a copied link."""

from urllib.parse import quote, unquote

import streamlit as st

from fceval_core.ui import text


def get(name: str) -> str:
    return unquote(st.context.cookies.get(name, ""))


def keep(name: str, value: str, seconds: int) -> None:
    if value != get(name):
        cookie = f"{name}={quote(value, safe='', errors='replace')}; max-age={seconds}; path=/; samesite=lax"
        text.script(name, f'document.cookie = "{cookie}"')
