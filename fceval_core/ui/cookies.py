"""What must outlast a page load, yet not travel in a copied link."""

from urllib.parse import quote, unquote

import streamlit as st


def get(name: str) -> str:
    return unquote(st.context.cookies.get(name, ""))


def keep(name: str, value: str, seconds: int) -> None:
    if value != get(name):
        cookie = f"{name}={quote(value, safe='', errors='replace')}; max-age={seconds}; path=/; samesite=lax"
        with st.container(key=f"unseen-{name}"):
            st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)
