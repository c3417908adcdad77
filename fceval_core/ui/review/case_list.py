"""Review's paged list of cases, and stepping from one case to the next."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis import search
from fceval_core.analysis.search import Filter, Listed, Outcome, Page
from fceval_core.jsontext import shorten
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import tag
from fceval_core.reviews.log import TITLES
from fceval_core.store.folder import Run
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets import clickable
from fceval_core.ui.widgets.stored_runs import StoredRuns

PAGE_SIZE = 5
_GIVE_UP_FOCUS = """document.onpointerup = event => {
    if (event.target.closest('[role=radiogroup], [role=tablist]')) setTimeout(() => document.activeElement.blur());
}"""
_LONGEST_CELL = 300
_COLOURS = {"✓": "fc-good", "✕": "fc-bad", "⚠": "fc-caution"}
_WANTED_POSITION, _WANTED_KEYS = "review position", "review keys"
_RULINGS = {"flagged": "Flagged", "edited": "Corrected", "accepted": "Corrected", "excluded": "Excluded"}


def find_page(runs: Sequence[Run], kept: Filter) -> tuple[Page, str | None]:
    """The page to list and the key of the case to show. A linked case shows even if the filters hide it."""
    position = st.session_state.pop(_WANTED_POSITION, None)
    linked = url.get("case") if position is None else None
    if (wanted := st.session_state.pop(_WANTED_KEYS, None)) is not None:
        linked = search.first_listed(runs, kept, wanted)
    page = search.list_cases(runs, kept, PAGE_SIZE, linked, position or 0)
    if linked and page.current is None:
        if key := search.key_of(runs, linked):
            return page, key
        text.notice("warning", f"These runs have no case '{linked}'.")
    if not page.rows:
        url.drop("case")
        return page, None
    current = page.current if page.current is not None else min(position or 0, page.total - 1)
    row = page.rows[current - page.start]
    url.put("case", row.reference)
    return replace(page, current=current), row.key


def _leave_for(position: int, page: Page) -> None:
    url.drop("rollout")
    if position < page.total - 1:  # at the end of the list, a live run's newer cases join it
        frame.hold_still()


def _move_to(position: int, page: Page) -> None:
    st.session_state[_WANTED_POSITION] = position
    _leave_for(position, page)


def _step(page: Page, by: int) -> None:
    """By key, since anyone's labels may have taken cases off the list since it was drawn."""
    current = -1 if page.current is None else page.current
    st.session_state[_WANTED_KEYS] = page.order[current + by :: by]
    _move_to(current + by if by > 0 else 0, page)


def _open(position: int, page: Page) -> None:
    if 0 <= position - page.start < len(page.rows):
        url.put("case", page.rows[position - page.start].reference)
        _leave_for(position, page)


def move_on(page: Page) -> None:
    if page.current is not None:
        _step(page, 1)


def _cut(words: str, css: str = "") -> Markup:
    shown = shorten(text.one_line(words), _LONGEST_CELL)
    return tag("td", shown, css=css, title=shown)


def _cell(outcome: Outcome | None) -> Markup:
    if outcome is None:
        return _cut("not run", "fc-muted")
    attempts = outcome.scored + outcome.errored
    sign = "✓" if outcome.passed == attempts else "✕" if outcome.passed < outcome.scored else "⚠"
    tally = f" {outcome.passed}/{attempts}" if attempts > 1 else ""
    reason = "Pass" if sign == "✓" and not outcome.differs else outcome.reason
    return _cut(f"{sign}{tally} {TITLES[outcome.label] if outcome.label else reason}", _COLOURS[sign])


def _state(row: Listed) -> str:
    if row.ruling in _RULINGS:
        return _RULINGS[row.ruling]
    if row.disputed:
        return "Disputed"
    return "Done" if row.done else ""


def _row(row: Listed, position: int, is_current: bool, runs: int) -> Markup:
    return tag(
        "tr",
        tag("th", tag("button", row.id, title=row.id), scope="row"),
        _cut(row.request),
        *(_cell(row.outcomes.get(place)) for place in range(runs)),
        tag("td", _state(row)),
        **{"data-row": str(position), "aria-current": str(is_current).lower()},
    )


def show_list(page: Page, runs: Sequence[Run], stored_runs: StoredRuns) -> None:
    head = [
        "Case",
        "Request",
        *(tag("th", stored_runs.titled(run), title=stored_runs.name(run)) for run in runs),
        "Review",
    ]
    rows = [_row(row, at, at == page.current, len(runs)) for at, row in enumerate(page.rows, page.start)]
    clickable.table(markup.table(head, rows, "fc-list"), "cases", lambda position: _open(position, page))


def show_stepper(page: Page, runs: Sequence[Run]) -> None:
    pages, number = -(-page.total // PAGE_SIZE), page.start // PAGE_SIZE + 1
    current = -1 if page.current is None else page.current
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", shortcut=frame.key("Left"), disabled=current <= 0, on_click=_step, args=(page, -1))
        st.button(
            "Next", shortcut=frame.key("Right"), disabled=current + 1 >= page.total, on_click=_step, args=(page, 1)
        )
        st.text(f"{current + 1:,} of {page.total:,}" if current >= 0 else "This case is outside the filters")
        if page.total:
            with st.container(width=280):
                text.draw(markup.bar(page.done / page.total, markup.muted(f"{page.done:,} of {page.total:,} reviewed")))
        st.space("stretch")
        if pages > 1:
            key = f"page {number} of {pages}"
            st.pagination(
                pages,
                default=number,
                key=key,
                on_change=lambda: _move_to((st.session_state[key] - 1) * PAGE_SIZE, page),
            )
    rollouts = max(run.spec.rollouts for run in runs)
    remarks = [f"This list counts cases; other pages count attempts, up to {rollouts} a case."] * (rollouts > 1)
    remarks += [f"{page.settled:,} of these no longer fail after review, and stay listed."] * bool(page.settled)
    if remarks:
        text.caption(" ".join(remarks))


def keep_arrows_for_stepping() -> None:
    """A clicked filter or tab would keep the focus, and take the arrow keys. Reached by keyboard, it still does."""
    text.script("focus", _GIVE_UP_FOCUS)
