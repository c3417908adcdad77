"""Saving what a reviewer does in this tab, telling them how it went, and undoing it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import streamlit as st

from fceval_core.analysis.case_detail import CaseDetail
from fceval_core.errors import FcevalError, first_line
from fceval_core.reports.views.review_words import entry_in_words
from fceval_core.reviews import actions, answering, conflicts, log
from fceval_core.reviews.actions import Review
from fceval_core.reviews.answering import Put
from fceval_core.reviews.log import TITLES, Entry, Response
from fceval_core.reviews.resolve import settle
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets import reviewer


@dataclass(kw_only=True)
class _Tab:
    done: list[Entry] = field(default_factory=list)
    problem: str = ""
    news: list[Entry] = field(default_factory=list)  # what others had done, unseen, before something was saved here
    shown_on: str | None = None  # the key of the case that was open when the problem or the news was first shown


def _tab() -> _Tab:
    tab: _Tab = st.session_state.setdefault("reviews in this tab", _Tab())
    return tab


def save(detail: CaseDetail, step: Callable[[Review], Entry], note: str = "") -> list[Entry]:
    """Act on the case as the page shows it. Returns what others have done meanwhile to that reply or the whole case."""
    tab, person = _tab(), reviewer.author()
    review = Review(
        run=detail.run,
        stored=detail.stored,
        reviewer=person.name,
        note=note,
        browser=person.browser,
        account=person.account,
        seen=detail.history,
        edits=detail.reviews.edits,
    )
    entry = step(review)
    tab.done.append(entry)
    tab.problem = ""
    history = log.read().history_under(detail.stored_keys)
    news = conflicts.worth_telling(entry, conflicts.unseen(history, [*detail.history, *tab.done]))
    if news:
        tab.news, tab.shown_on = news, None
    return news


def save_response(put: Put, response: Response, seen: Sequence[Entry]) -> None:
    """`seen` are the reviewers' answers to that question that the page showed."""
    tab = _tab()
    entry = answering.answer(put, response, reviewer.author())
    tab.problem = ""
    if entry in tab.done:
        return
    tab.done.append(entry)
    settled = settle(log.read().responses).get(entry.question_key)
    if news := conflicts.unseen(settled.responses if settled else (), [*seen, *tab.done]):
        tab.news, tab.shown_on = news, None


def just_saved(detail: CaseDetail, kinds: Collection[str], reply_key: str | None = None) -> bool:
    """Whether this tab has done that since the page was drawn, which makes a click the second of a double click."""
    if not (done := _tab().done):
        return False
    last = done[-1]
    is_alike = last.case_key in detail.stored_keys and last.action in kinds and reply_key in (None, last.reply_key)
    return is_alike and last not in detail.history


def guarded(work: Callable[..., object], *arguments: object) -> None:
    """For callbacks, which run before the page that could show their error."""
    try:
        work(*arguments)
    except OSError as error:
        _fail(f"That was not saved ({first_line(error)}); check the free disk space, and try again.")
    except Exception as error:
        _fail(frame.explanation(error))


def _fail(problem: str) -> None:
    tab = _tab()
    tab.problem, tab.news, tab.shown_on = problem, [], None


def _undo(entry: Entry) -> None:
    tab = _tab()
    if entry not in tab.done:
        return
    url.put("case", entry.case_key)
    try:
        actions.undo(entry, reviewer.name())
    except FcevalError:  # another try would be refused too, and would bar the way to earlier actions
        tab.done.remove(entry)
        raise
    tab.done.remove(entry)
    tab.problem, tab.news = "", []


def show_outcome(case_key: str | None) -> None:
    """`case_key` is that of the open case. A message stays until the reviewer leaves it, so no redraw hides one."""
    tab = _tab()
    if tab.shown_on not in (None, case_key):
        tab.problem, tab.news = "", []
    tab.shown_on = case_key
    if tab.problem or tab.news:
        with st.container(key="review-messages"):
            _show_messages(tab)
    if tab.done:
        last = tab.done[-1]
        with st.container(horizontal=True, vertical_alignment="center", key="undo"):
            st.button("Undo", key=f"undo {last.id}", shortcut=frame.key("U"), on_click=guarded, args=(_undo, last))
            text.caption(f"Saved: {TITLES[last.action]}, on {last.case_id}.")


def show_problem() -> None:
    """For a page that has no case open."""
    tab = _tab()
    if tab.problem:
        text.notice("error", tab.problem)
    tab.problem = ""


def _show_messages(tab: _Tab) -> None:
    if tab.problem:
        text.notice("error", tab.problem)
    if tab.news:
        text.draw_template(
            "review/saved_meanwhile.html",
            case_id=tab.news[0].case_id or tab.done[-1].case_id,
            replaced_own=any(
                entry.action not in log.RULINGS and entry.author == tab.done[-1].author for entry in tab.news
            ),
            entries=[entry_in_words(entry) for entry in tab.news],
        )
