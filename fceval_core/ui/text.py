"""Text from cases, models and users, shown as text.

Streamlit reads Markdown, and fetches its images, in most labels and messages. So such text goes
through here: `Markup.format` escapes whatever is put into it.
"""

import re
from collections.abc import Iterable
from typing import Literal

import streamlit as st
from markupsafe import Markup, escape

from fceval_core.jsontext import printable

_SIGNS = {"info": "ⓘ", "success": "✓", "warning": "⚠", "error": "✕"}


def tag(element: str, *children: object, css: str = "", **attributes: object) -> Markup:
    """An HTML element. Children that are not `Markup` already are escaped, as are the attributes."""
    named = ({"class": css} if css else {}) | attributes
    written = Markup().join(Markup(' {}="{}"').format(name, value) for name, value in named.items())
    return Markup("<{0}{1}>{2}</{0}>").format(element, written, Markup().join(children))  # type: ignore[arg-type]


def draw(markup: Markup) -> None:
    st.html(printable(str(markup)))


def muted(*children: object) -> Markup:
    return tag("span", *children, css="fc-muted")


def badge(label: str) -> Markup:
    return tag("span", label, css="fc-tag")


def lead(*children: object) -> None:
    """The sentence that a page opens with."""
    draw(tag("div", *children, css="fc-lead"))


def caption(*children: object) -> None:
    draw(tag("div", *children, css="fc-muted"))


def notice(kind: Literal["info", "success", "warning", "error"], message: str) -> None:
    body = Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)))
    role = "alert" if kind == "error" else "status"
    draw(tag("div", tag("b", _SIGNS[kind]), body, css=f"fc-notice {kind}", role=role))


def table(head: Iterable[Markup], rows: Iterable[Markup], css: str) -> Markup:
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows), css=f"fc-table {css}")
    return tag("div", whole, css="fc-scroll")


def chart_label(text: str) -> str:
    """Plotly reads a little HTML in its labels, and `%{...}` in its templates."""
    safe = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return safe.replace("%{", "%\u200b{").replace("$", "&#36;")


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
