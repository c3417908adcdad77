"""Review's paged list of cases, and stepping from one case to the next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from fceval_core.analysis import search
from fceval_core.analysis.search import Filter, Listed, Outcome, Page
from fceval_core.jsontext import shorten
from fceval_core.reports import templating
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
_WANTED_POSITION, _WANTED_KEYS = "review position", "review keys"
_RULINGS = {"flagged": "Flagged", "edited": "Corrected", "accepted": "Corrected", "excluded": "Excluded"}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Column:
    name: str
    colour: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cell:
    text: str
    css: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    position: int  # in the whole list
    case_id: str
    request: str
    cells: list[_Cell]
    state: str


def find_page(runs: Sequence[Run], kept: Filter) -> tuple[Page, str | None]:
    """The page to list and the key of the case to show. A linked case shows even if the filters hide it."""
    position = st.session_state.pop(_WANTED_POSITION, None)
    linked = url.get("case") if position is None else None
    if (wanted := st.session_state.pop(_WANTED_KEYS, None)) is not None:
        linked = search.first_listed(runs, kept, wanted)
    page = search.list_cases(runs, kept, PAGE_SIZE, linked, position=position or 0)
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


def _fitted(words: str) -> str:
    return shorten(text.one_line(words), _LONGEST_CELL)


def _cell(outcome: Outcome | None) -> _Cell:
    if outcome is None:
        return _Cell(text="not run", css="fc-muted")
    attempts = outcome.scored + outcome.errored + outcome.pending
    reason = outcome.reason
    if outcome.passed == attempts:
        sign, css = "✓", "fc-good"
        reason = reason if outcome.differs else "Pass"
    elif outcome.passed < outcome.scored:
        sign, css = "✕", "fc-bad"
    else:
        sign, css = "⚠" if outcome.errored else "…", "fc-caution"
    tally = f" {outcome.passed}/{attempts}" if attempts > 1 else ""
    return _Cell(text=_fitted(f"{sign}{tally} {TITLES[outcome.label] if outcome.label else reason}"), css=css)


def _state(row: Listed) -> str:
    if row.ruling in _RULINGS:
        return _RULINGS[row.ruling]
    if row.disputed:
        return "Disputed"
    return "Done" if row.done else ""


def show_list(page: Page, runs: Sequence[Run], stored_runs: StoredRuns) -> None:
    rows = [
        _Row(
            position=position,
            case_id=row.id,
            request=_fitted(row.request),
            cells=[_cell(row.outcomes.get(place)) for place in range(len(runs))],
            state=_state(row),
        )
        for position, row in enumerate(page.rows, page.start)
    ]
    columns = [_Column(name=stored_runs.name(run), colour=stored_runs.colour(run)) for run in runs]
    table = templating.render("review/case_list.html", columns=columns, rows=rows, current=page.current)
    clickable.table(table, "cases", lambda position: _open(position, page))


def show_stepper(page: Page, runs: Sequence[Run]) -> None:
    pages, number = math.ceil(page.total / PAGE_SIZE), page.start // PAGE_SIZE + 1
    current = -1 if page.current is None else page.current
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", shortcut=frame.key("Left"), disabled=current <= 0, on_click=_step, args=(page, -1))
        st.button(
            "Next", shortcut=frame.key("Right"), disabled=current + 1 >= page.total, on_click=_step, args=(page, 1)
        )
        st.text(f"{current + 1:,} of {page.total:,}" if current >= 0 else "This case is outside the filters")
        if page.total:
            with st.container(width=280):
                text.draw_template("review/progress.html", done=page.done, total=page.total)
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
    remarks = []
    if rollouts > 1:
        remarks.append(f"This list counts cases; other pages count attempts, up to {rollouts} a case.")
    if page.settled:
        remarks.append(f"{page.settled:,} of these no longer fail after review, and stay listed.")
    if remarks:
        text.caption(" ".join(remarks))


def keep_arrows_for_stepping() -> None:
    """A clicked filter or tab would keep the focus, and take the arrow keys. Reached by keyboard, it still does."""
    text.script("focus", _GIVE_UP_FOCUS)
