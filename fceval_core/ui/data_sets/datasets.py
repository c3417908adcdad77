"""The parts of the Datasets page."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import streamlit as st

from fceval_core import sharing
from fceval_core.analysis import figures, lint
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject, digest, shorten, show
from fceval_core.model.case import Case
from fceval_core.model.in_words import answers_in_words
from fceval_core.model.spec import DEFAULT_SEED
from fceval_core.reports.exports.corrected import corrected_cases
from fceval_core.reports.views import case_parts, markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.reviews import actions, force, log
from fceval_core.suites import BUILT_IN, open_suite, saved
from fceval_core.suites.base import Listing, Suite
from fceval_core.suites.merging import CaseGoneError
from fceval_core.suites.xlam import Sample
from fceval_core.ui.data_sets import case_form, dataset_dialogs, dataset_view
from fceval_core.ui.new_run import case_picker
from fceval_core.ui.shell import access, frame, text, url
from fceval_core.ui.widgets import paging
from fceval_core.ui.widgets.roster import Roster

_PLACE = ("case", "page")
_DIALOG = "data set dialog"
_CHECKED_UNASKED, _PROBLEMS_LISTED = 2000, 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Shown:
    suite: Suite
    listings: list[Listing]
    editable: str | None  # the data set's name, if this is its newest version


def _choose(
    label: str, titles: dict[str, str], shown: str, choose: Callable[[str], None], width: int | Literal["stretch"]
) -> None:
    """A list whose key follows its content. A second click carries the old list's value, which must not be a choice."""
    key = f"url_{label} {digest([titles, shown])}"
    st.session_state[key] = shown
    st.selectbox(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: choose(st.session_state[key]),
        label_visibility="collapsed",
        width=width,
    )


def _go_to_suite(name: str) -> None:
    url.put("suite", name)
    url.drop(*_PLACE, "version", "category", "search")


def choose_suite() -> tuple[str, JsonObject]:
    titles = {saved.PREFIX + name: saved.PREFIX + name for name in saved.names()}
    default = next(iter(titles), Sample.name)
    titles |= {name: suite.title for name, suite in BUILT_IN.items()}
    name = url.choice("suite", list(titles)) or default
    if (wanted := url.get("suite")) and wanted != name:
        dataset_view.tell("warning", f"There is no {wanted}; someone may have deleted it. This is {titles[name]}.")
        url.drop("suite", *_PLACE, "version", "category", "search")
    _choose("Suite", titles, name, _go_to_suite, "stretch")
    if not name.startswith(saved.PREFIX):
        return name, {}
    versions = [str(version) for version in reversed(saved.versions(name.removeprefix(saved.PREFIX)))]
    version = url.choice("version", versions) or versions[0]

    def go_to_version(chosen: str) -> None:
        url.put("version", None if chosen == versions[0] else chosen)  # "the newest" follows other people's saves
        url.drop(*_PLACE)

    _choose("Version", {each: f"Version {each}" for each in versions}, version, go_to_version, 130)
    return name, {} if version == versions[0] else {"version": int(version)}


def load(name: str, arguments: JsonObject) -> Shown:
    editable = name.removeprefix(saved.PREFIX) if name.startswith(saved.PREFIX) and not arguments else None
    editable = None if sharing.is_read_only() else editable
    return Shown(
        suite=open_suite(name, arguments), listings=case_picker.pool(name, arguments, DEFAULT_SEED), editable=editable
    )


def _dialog_button(label: str, subject: str, dialog: Callable[[], None], **options: Any) -> None:
    """The dialog is for what was on screen with the button, whatever the page shows by the time of the press."""
    st.button(label, f"{label} {subject}", on_click=st.session_state.update, args=({_DIALOG: dialog},), **options)


def open_dialog() -> None:
    """The one that a button has asked for, if any. Call it last: a second click may cut the page's drawing short."""
    if dialog := st.session_state.pop(_DIALOG, None):
        dialog()


def headline(shown: Shown, roster: Roster) -> None:
    categories = len({listing.category for listing in shown.listings})
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = f"{categories} categor{'y' if categories == 1 else 'ies'}"
        text.lead(tag("b", shown.suite.title), f" has {figures.counted(len(shown.listings), 'case')} in {kinds}.")
        if access.button("Run it", icon=":material/play_arrow:", disabled=not shown.listings):
            case_picker.preselect(shown.suite.name, shown.suite.arguments)
        if name := shown.editable:
            _dialog_button("Add a case", name, partial(case_form.add, name), icon=":material/add:")
        listed = _matching(shown)
        export = partial(dataset_dialogs.export, shown.suite, listed, roster)
        _dialog_button("Export", shown.suite.name, export, icon=":material/download:")
        if name:
            delete = partial(dataset_dialogs.delete, name, saved.newest(name))
            _dialog_button("Delete", name, delete, icon=":material/delete:")
        elif not sharing.is_read_only():
            copy = partial(dataset_dialogs.copy, shown.suite, listed)
            _dialog_button("Copy, to edit", shown.suite.name, copy, icon=":material/content_copy:")
    if shown.suite.about:
        text.caption(shown.suite.about)


@st.cache_resource(max_entries=8, show_spinner="Checking the cases…")
def _report(identity: int, reviews: int, _shown: Shown) -> tuple[lint.Report, Shown]:
    """Holding on to the listings keeps their identity from being used again."""
    return lint.check(
        corrected_cases((listing.load() for listing in _shown.listings), _shown.suite), _shown.suite
    ), _shown


def check(shown: Shown) -> None:
    asked = f"check {shown.suite.name}"
    if len(shown.listings) > _CHECKED_UNASKED and not st.session_state.get(asked):
        st.button("Check the cases", icon=":material/rule:", on_click=st.session_state.update, args=({asked: True},))
        return
    report = _report(id(shown.listings), sum(map(len, log.read().history.values())), shown)[0]
    if not report.count:
        text.notice("success", "Every truth fits its tools, no case is there twice, and every tool is covered.")
        return
    view = {"suite": shown.suite.name, "version": url.get("version")}
    parts = []
    for kind, found in report.problems.items():
        items = (
            tag("li", frame.link(name, "datasets", **view, case=name), f": {why}")
            for name, why in list(found.items())[:_PROBLEMS_LISTED]
        )
        more = muted(f"The first {_PROBLEMS_LISTED}.") * (len(found) > _PROBLEMS_LISTED)
        parts += [markup.folded(f"{lint.TITLES[kind]}: {len(found):,}", tag("ul", *items), more)] * bool(found)
    if report.uncovered:
        names = shorten(", ".join(report.uncovered), 3000)
        parts.append(markup.folded(f"Tools that no case expects: {len(report.uncovered):,} of {report.tools:,}", names))
    text.notice("warning", "The check found:", *parts)


def _matching(shown: Shown) -> list[Listing]:
    wanted, search = url.get_list("category"), (url.get("search") or "").strip().lower()
    return [
        listing
        for listing in shown.listings
        if (not wanted or listing.category in wanted) and search in f"{listing.id} {listing.request}".lower()
    ]


def browse(shown: Shown) -> Listing | None:
    counts = Counter(listing.category for listing in shown.listings)
    with st.container(horizontal=True):
        st.text_input(
            "Search",
            placeholder="Search requests and ids",
            icon=":material/search:",
            label_visibility="collapsed",
            **url.bound("search", url.get("search") or "", _PLACE),
        )
        st.multiselect(
            "Category",
            list(counts),
            format_func=lambda name: f"{name} ({counts[name]:,})",
            placeholder="Any category",
            label_visibility="collapsed",
            **url.bound("category", [name for name in url.get_list("category") if name in counts], _PLACE),
        )
    linked = url.get("case")
    is_gone = linked is not None and all(listing.id != linked for listing in shown.listings)
    if not (found := _matching(shown)):
        text.lead("No case matches. Clear the search or the category." if shown.listings else "Add a case to begin.")
        return None
    start = paging.page_start(len(found), next((at for at, listing in enumerate(found) if listing.id == linked), None))
    page = found[start : start + paging.PAGE_SIZE]
    cases = [_corrected(listing.load(), shown.suite)[0] for listing in page]
    columns = {
        "Id": [case.id for case in cases],
        "Category": [case.category for case in cases],
        "Request": [shorten(text.one_line(case.request), 300) for case in cases],
        "Expected": [
            "Proposed: " * case.proposed + shorten(text.one_line(answers_in_words(case.answers)), 100) for case in cases
        ],
    }
    opened = paging.show(columns, [case.id for case in cases], "case", start, len(found), highlight=not is_gone)
    if is_gone:  # no other case takes its place, where a second click on Remove would land
        text.notice("info", "", f"Case {linked} is not in this version. Click a row to open another.")
        return None
    return page[opened]


def _corrected(case: Case, suite: Suite) -> tuple[Case, log.Entry | None]:
    correction = force.correction_for(log.read(), suite.key(case), force.Edition.of(case))
    return actions.corrected(case, correction), correction


def show_case(stored: Case, shown: Shown) -> None:
    case, correction = _corrected(stored, shown.suite)
    with st.container(horizontal=True, vertical_alignment="center"):
        playground = frame.link("try it in the Playground", "playground", suite=shown.suite.name, case=case.id)
        text.draw(tag("div", case.request, css="fc-request") + muted(f"{case.id} · {case.category} · ", playground))
        if name := shown.editable:
            _case_buttons(name, stored, case)
    if correction:
        text.notice("info", "", f"In Review: {log.TITLES[correction.action].lower()}.")
    if case.inferred:
        text.notice(
            "info", "These tools are drafts, inferred from the answers. Describe them, and models will do better."
        )
    truths = [answers_in_words(answers) for answers in (case.answers, *case.other_answers)]
    messages = [message for turn in case.turns for message in turn.messages] or case.messages
    rows = case_parts.message_rows(messages) * (len(messages) > 1)
    rows.append(case_parts.said(tag("b", "Proposed" if case.proposed else "Expected"), "\nor\n".join(truths), ()))
    if case.steps:
        rows[-1:] = [
            case_parts.said(f"Step {number}", f"{answers_in_words((step.call,))}\n→ {show(step.returns, 600)}", ())
            for number, step in enumerate(case.steps, 1)
        ]
    text.draw(markup.table([], rows, "fc-case fc-messages"))
    text.draw(case_parts.tools(case.offered_tools))


def _case_buttons(name: str, stored: Case, corrected: Case) -> None:
    subject = f"{name} {digest(stored.record())}"
    if corrected.proposed:
        st.button(
            "Confirm the answer",
            f"Confirm {subject}",
            type="primary",
            icon=":material/check:",
            on_click=_change,
            args=(name, stored, replace(stored, proposed=False)),
        )
    _dialog_button(
        "Edit",
        f"{name} {stored.id}",
        partial(case_form.edit, name, stored.id),
        icon=":material/edit:",
        disabled=bool(stored.steps),
        help="A chain is edited in its file." if stored.steps else None,
    )
    st.button(
        "Remove",
        f"Remove {subject}",
        icon=":material/close:",
        help="The earlier version keeps it.",
        on_click=_change,
        args=(name, stored, None),
    )


def _change(name: str, seen: Case, after: Case | None) -> None:
    """The callback of a button that changes, or with None removes, the case beside which it was drawn."""
    try:
        version = saved.update(name, seen, after)
    except CaseGoneError:
        dataset_view.tell("info", f"Case {seen.id} has already been removed. No other case was changed.")
    except (FcevalError, OSError) as error:
        dataset_view.tell("error", f"{frame.explanation(error)} Look at the case, and try again.")
    else:
        if after is None:
            dataset_view.tell("success", f"Removed case {seen.id}. Version {version - 1} still has it.")
    dataset_view.go_to_newest(name, seen.id)
