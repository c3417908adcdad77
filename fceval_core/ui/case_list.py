"""Review's filters, its paged list of cases, and stepping from one case to the next."""

from collections.abc import Sequence
from typing import cast

import streamlit as st

from fceval_core.analysis import figures, review
from fceval_core.analysis.review import Filter, Outcome, Page, Show
from fceval_core.analysis.summary import summarise
from fceval_core.runs.folder import Run
from fceval_core.ui import roster as rosters
from fceval_core.ui import text, url
from fceval_core.ui.roster import Roster

PAGE_SIZE = 5
_MOST_RUNS = 6
_SHOWS = {
    "failures": "Failures",
    "disagreements": "Disagreements",
    "differences": "Official ≠ strict",
    "errors": "Errors",
    "passes": "Passes",
    "all": "All",
}
_PLACE = ("case", "rollout")
_WANTED_POSITION = "review position"


def choose_runs(roster: Roster, available: Sequence[Run]) -> list[Run]:
    ids = [run.id for run in available]
    linked = url.get_list("runs")
    chosen = list(dict.fromkeys(run_id for run_id in linked if run_id in ids))[:_MOST_RUNS]
    if len(chosen) < len(set(linked)):
        text.notice("warning", "A run in this link has been deleted, or has no results yet.")
    if not chosen and st.session_state.get("url_runs") != []:  # unless the user has just emptied the box
        chosen = [run.id for run in rosters.comparable(available, most=3)]
    url.put("runs", chosen)
    st.multiselect(
        "Runs",
        ids,
        format_func=lambda run_id: f"{roster.name(roster.by_id[run_id])} · {roster.by_id[run_id].suite_title}",
        max_selections=_MOST_RUNS,
        placeholder="Choose the runs to review",
        label_visibility="collapsed",
        **url.bound("runs", chosen),
    )
    return [roster.by_id[run_id] for run_id in chosen]


def choose_filter(runs: Sequence[Run]) -> Filter:
    summaries = [summarise(run) for run in runs]
    categories = sorted({name for summary in summaries for name in summary.categories})
    faults = [str(fault) for fault in figures.FAULT_TITLES]
    shows = [show for show in _SHOWS if show != "differences" or any(run.suite().own_verdict for run in runs)]
    kept = Filter(
        cast(Show, url.choice("show", shows, "failures")),
        tuple(name for name in url.get_list("category") if name in categories),
        url.choice("fault", faults),
        url.get("search") or "",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Show",
            shows,
            format_func=_SHOWS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **url.bound("show", kept.show, _PLACE),
        )
        st.multiselect(
            "Category",
            categories,
            placeholder="Any category",
            label_visibility="collapsed",
            wrap=False,
            **url.bound("category", list(kept.categories), _PLACE),
        )
        st.selectbox(
            "Fault",
            faults,
            index=None,
            format_func=figures.FAULT_TITLES.__getitem__,
            placeholder="Any fault",
            label_visibility="collapsed",
            **url.bound("fault", kept.fault, _PLACE),
        )
        st.text_input(
            "Search",
            placeholder="Search requests, calls, ids",
            icon=":material/search:",
            label_visibility="collapsed",
            **url.bound("search", kept.search, _PLACE),
        )
    return kept


def find_page(runs: Sequence[Run], kept: Filter) -> tuple[Page, str | None]:
    """The page to list and the key of the case to show. A linked case shows even if the filters hide it."""
    position = st.session_state.pop(_WANTED_POSITION, None)
    linked = url.get("case") if position is None else None
    page = review.list_cases(runs, kept, PAGE_SIZE, linked, position or 0)
    if linked and page.current is None:
        if key := review.key_of(runs, linked):
            return page, key
        text.notice("warning", f"These runs have no case '{linked}'.")
    if not page.rows:
        return page, None
    current = page.current if page.current is not None else min(position or 0, page.total - 1)
    row = page.rows[current - page.start]
    url.put("case", row.id)
    return Page(page.total, page.start, page.rows, current), row.key


def _move_to(position: int) -> None:
    st.session_state[_WANTED_POSITION] = position
    url.put("rollout", None)


def _cell(outcome: Outcome | None) -> str:
    if outcome is None:
        return "not run"
    attempts = outcome.scored + outcome.errored
    sign = "✓" if outcome.passed == attempts else "✕" if outcome.passed < outcome.scored else "⚠"
    tally = f" {outcome.passed}/{attempts}" if attempts > 1 else ""
    return f"{sign}{tally} {'Pass' if sign == '✓' and not outcome.differs else text.one_line(outcome.reason)}"


def show_list(page: Page, runs: Sequence[Run], roster: Roster) -> None:
    columns = {
        "case": [row.id for row in page.rows],
        "request": [text.one_line(row.request) for row in page.rows],
        **{run.id: [_cell(row.outcomes.get(place)) for row in page.rows] for place, run in enumerate(runs)},
    }
    headings = {
        "case": st.column_config.TextColumn("Case", width=130),
        "request": st.column_config.TextColumn("Request", width=260),
        **{run.id: st.column_config.TextColumn(roster.name(run), width=720 // len(runs)) for run in runs},
    }
    # A new key for each place, so that the tick follows the arrows and the link.
    key = f"cases {page.current} {[row.key for row in page.rows]}"

    def open_clicked() -> None:
        selection = st.session_state[key].selection
        clicked = [row for row, _ in selection.cells] or selection.rows
        if clicked:
            _move_to(page.start + clicked[0])

    st.dataframe(
        columns,
        column_config=headings,
        hide_index=True,
        row_height=29,
        key=key,
        on_select=open_clicked,
        selection_mode=["single-row", "single-cell"],
        selection_default={"selection": {"rows": [] if page.current is None else [page.current - page.start]}},
        alt="The matching cases, with each run's verdict",
    )


def show_stepper(page: Page) -> None:
    pages, number = -(-page.total // PAGE_SIZE), page.start // PAGE_SIZE + 1
    current = -1 if page.current is None else page.current
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Previous", shortcut="Left", disabled=current <= 0, on_click=_move_to, args=(current - 1,))
        st.button("Next", shortcut="Right", disabled=current + 1 >= page.total, on_click=_move_to, args=(current + 1,))
        st.text(f"{current + 1:,} of {page.total:,}" if current >= 0 else "This case is outside the filters")
        st.space("stretch")
        if pages > 1:
            key = f"page {number} of {pages}"
            st.pagination(
                pages, default=number, key=key, on_change=lambda: _move_to((st.session_state[key] - 1) * PAGE_SIZE)
            )


def say_nothing_matches(kept: Filter, runs: Sequence[Run]) -> None:
    if kept.categories or kept.fault or kept.search:
        text.lead("No case matches these filters. Clear one, or choose All.")
    elif kept.show == "disagreements" and len(runs) == 1:
        text.lead("A disagreement takes two runs. Add another above.")
    else:
        text.lead(f"No {kept.show} in these runs. Choose All to see every case.")
