"""The parts of the Datasets page."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from fceval_core import sharing
from fceval_core.analysis import figures, lint
from fceval_core.cases import Case, Message
from fceval_core.exports import case_files
from fceval_core.exports.corrected import corrected_cases
from fceval_core.jsontext import JsonObject, shorten, show
from fceval_core.reviews import actions, force, log
from fceval_core.spec import DEFAULT_SEED
from fceval_core.suites import BUILT_IN, open_suite, saved
from fceval_core.suites.base import Listing, Suite
from fceval_core.suites.xlam import Sample
from fceval_core.ui import access, case_form, case_picker, frame, paging, text, transfer, url
from fceval_core.ui.roster import Roster
from fceval_core.views import case_parts, markup
from fceval_core.views.case_table import answers_in_words
from fceval_core.views.markup import muted, tag

_PLACE = ("case", "page")
_CHECKED_UNASKED, _PROBLEMS_LISTED = 2000, 50


@dataclass(frozen=True, slots=True)
class Shown:
    suite: Suite
    listings: list[Listing]
    editable: str | None  # the data set's name, if this is its newest version


def choose_suite() -> tuple[str, JsonObject]:
    titles = {saved.PREFIX + name: saved.PREFIX + name for name in saved.names()}
    default = next(iter(titles), Sample.name)
    titles |= {name: suite.title for name, suite in BUILT_IN.items()}
    name = url.choice("suite", list(titles)) or default
    resets = (*_PLACE, "version", "category", "search")
    st.selectbox(
        "Suite",
        list(titles),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        **url.bound("suite", name, resets),
    )
    if not name.startswith(saved.PREFIX):
        return name, {}
    versions = [str(version) for version in reversed(saved.versions(name.removeprefix(saved.PREFIX)))]
    version = url.choice("version", versions) or versions[0]
    st.selectbox(
        "Version",
        versions,
        format_func="Version {}".format,
        label_visibility="collapsed",
        width=130,
        **url.bound("version", version, _PLACE),
    )
    return name, {} if version == versions[0] else {"version": int(version)}


def load(name: str, arguments: JsonObject) -> Shown:
    editable = name.removeprefix(saved.PREFIX) if name.startswith(saved.PREFIX) and not arguments else None
    editable = None if sharing.is_read_only() else editable
    return Shown(open_suite(name, arguments), case_picker.pool(name, arguments, DEFAULT_SEED), editable)


def headline(shown: Shown, roster: Roster) -> None:
    categories = len({listing.category for listing in shown.listings})
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = f"{categories} categor{'y' if categories == 1 else 'ies'}"
        text.lead(tag("b", shown.suite.title), f" has {figures.counted(len(shown.listings), 'case')} in {kinds}.")
        if access.button("Run it", icon=":material/play_arrow:", disabled=not shown.listings):
            case_picker.preselect(shown.suite.name, shown.suite.arguments)
        if shown.editable and st.button("Add a case", icon=":material/add:"):
            tools = shown.listings[-1].load().tools if shown.listings else ()
            case_form.dialog(shown.editable, None, Case("", (Message("user", ""),), tools, (), ""))
        if st.button("Export", icon=":material/download:"):
            _export_dialog(shown, roster)
        if shown.editable:
            if st.button("Delete", icon=":material/delete:"):
                _delete_dialog(shown.editable)
        elif access.button("Copy, to edit", icon=":material/content_copy:"):
            _copy_dialog(shown)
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
    if not (found := _matching(shown)):
        text.lead("No case matches. Clear the search or the category." if shown.listings else "Add a case to begin.")
        return None
    linked = url.get("case")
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
    return page[paging.show(columns, [case.id for case in cases], "case", start, len(found))]


def _corrected(case: Case, suite: Suite) -> tuple[Case, log.Entry | None]:
    correction = force.correction_for(log.read(), suite.key(case), force.Edition.of(case))
    return actions.corrected(case, correction), correction


def show_case(stored: Case, shown: Shown) -> None:
    case, correction = _corrected(stored, shown.suite)
    with st.container(horizontal=True, vertical_alignment="center"):
        playground = frame.link("try it in the Playground", "playground", suite=shown.suite.name, case=case.id)
        text.draw(tag("div", case.request, css="fc-request") + muted(f"{case.id} · {case.category} · ", playground))
        if name := shown.editable:
            if case.proposed and st.button("Confirm the answer", type="primary", icon=":material/check:"):
                _change(name, stored, replace(stored, proposed=False))
            if st.button(
                "Edit",
                icon=":material/edit:",
                disabled=bool(case.steps),
                help="A chain is edited in its file." if case.steps else None,
            ):
                case_form.dialog(name, stored, case)
            if st.button("Remove", icon=":material/close:", help="The earlier version keeps it."):
                _change(name, stored, None)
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


def _change(name: str, before: Case, after: Case | None) -> None:
    saved.update(name, before, after)
    url.drop("version")
    st.rerun()


@st.dialog("Export cases")
def _export_dialog(shown: Shown, roster: Roster) -> None:
    runs = {
        f"Those that {roster.name(run)} fails": run
        for run in roster.with_results()
        if run.suite_title == shown.suite.title
    }
    matching = _matching(shown)
    which = st.selectbox("Cases", [f"The {len(matching):,} listed", *runs])
    listed = (listing.load() for listing in matching)
    cases = case_files.failed_in(runs[which]) if which in runs else list(corrected_cases(listed, shown.suite))
    text.caption(f"{figures.counted(len(cases), 'case')}, with any corrections made in Review.")
    for name, each in case_files.FORMATS.items():
        stem = saved.name_for(shown.suite.name.removeprefix(saved.PREFIX)) + "-finetune" * (name == "finetune")
        transfer.download(each.title, partial(each.write, [*filter(each.holds, cases)]), f"{stem}.{each.suffix}")
        if note := each.note(cases):
            text.caption(note)


@st.dialog("Copy to a data set")
def _copy_dialog(shown: Shown) -> None:
    matching = _matching(shown)
    text.caption(f"The {len(matching):,} cases listed, but for conversations. An existing name gets a new version.")
    name = st.text_input("Name", saved.name_for(shown.suite.name.removeprefix(saved.PREFIX))).strip()
    if st.button("Copy", type="primary"):
        with frame.errors_explained():
            cases = corrected_cases((listing.load() for listing in matching), shown.suite)
            saved.replace_all(name, [saved.checked(case) for case in cases if not case.turns])
            st.query_params.clear()
            url.put("suite", saved.PREFIX + name)
            st.rerun()


@st.dialog("Delete this data set?")
def _delete_dialog(name: str) -> None:
    text.draw(tag("div", f"Every version of {name} will be gone for good. Runs keep their own copies of its cases."))
    with frame.errors_explained():
        if frame.confirmed("Delete data set"):
            saved.remove(name)
            st.query_params.clear()
            st.rerun()


@st.dialog("New data set")
def new_dialog() -> None:
    name = st.text_input("Name", placeholder="support-tools").strip()
    if st.button("Create", type="primary"):
        with frame.errors_explained():
            saved.add(name, [])
            st.query_params.clear()
            url.put("suite", saved.PREFIX + name)
            st.rerun()
