"""HTML in which text from cases, models and users stays text: whatever is not `Markup` is escaped."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from markupsafe import Markup, escape

from fceval_core.reports import templating

STYLE = Path(__file__).with_name("style.css")
Kind: TypeAlias = Literal["info", "success", "warning", "error"]
View: TypeAlias = dict[str, str | Sequence[str] | None]
# Gives the address of the cases that a view picks in Review.
ReviewAddress: TypeAlias = Callable[[View], str]
# Wraps content in a link to those cases in Review. A report has nowhere to link to.
Linker: TypeAlias = Callable[[object, View], Markup]


def tag(element: str, *children: object, css: str = "", **attributes: object) -> Markup:
    named = ({"class": css} if css else {}) | attributes
    written = "".join(f' {name}="{escape(value)}"' for name, value in named.items())
    return Markup(f"<{element}{written}>{''.join(map(escape, children))}</{element}>")


def no_address(view: View) -> str:
    """The `ReviewAddress` of an exported report, which has nowhere to link to."""
    return ""


def muted(content: object) -> Markup:
    return templating.macro("muted", content=content)


def badge(label: str) -> Markup:
    return tag("span", label, css="fc-tag")


def folded(summary: object, *rest: object) -> Markup:
    return tag("details", tag("summary", summary), *rest)


def bold(content: object) -> Markup:
    return templating.macro("bold", content=content)


def notice(kind: Kind, message: str, *after: object) -> Markup:
    """Words between backticks in `message` are set as code. What comes `after` it is shown as it is."""
    return templating.render("notice.html", kind=kind, pieces=re.split(r"`([^`]+)`", message), after=after)


def table(head: Iterable[object], rows: Iterable[Markup], css: str) -> Markup:
    """A heading is text, or a `th` of its own."""
    cells = [each if isinstance(each, Markup) and each.startswith("<th") else tag("th", each) for each in head]
    whole = tag("table", tag("thead", tag("tr", *cells)) if cells else "", tag("tbody", *rows), css=f"fc-table {css}")
    return tag("div", whole, css="fc-scroll")


def row(heading: object, *cells: object) -> Markup:
    return tag("tr", tag("th", heading, scope="row"), *(tag("td", cell) for cell in cells))


def bar(share: float, label: object, colour: str = "var(--link)") -> Markup:
    filled = tag("span", style=f"width:{share:.2%};background:{colour}")
    return tag("span", tag("span", filled, css="fc-track"), tag("span", label), css="fc-bar")
