"""The parts of the Playground."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from fceval_core import scoring
from fceval_core.analysis import case_detail, figures, search
from fceval_core.episodes import trial
from fceval_core.episodes.trial import Trial
from fceval_core.errors import FcevalError
from fceval_core.jsontext import shorten, show
from fceval_core.model.case import Answers, Call, Case
from fceval_core.model.in_words import answers_in_words
from fceval_core.model.spec import DEFAULT_SEED, ModelSpec
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.suites import BUILT_IN, saved
from fceval_core.suites.merging import SameRequestError
from fceval_core.suites.xlam import Sample
from fceval_core.ui.new_run import case_picker
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets.connections import typed_keys
from fceval_core.ui.widgets.drafts import TextBox
from fceval_core.ui.widgets.roster import Roster
from fceval_core.ui.widgets.tool_form import ToolForm

DATASET = "playground"
_MOST_OFFERED = 5000
_START = ("run", "suite", "case")
_SENT, _REPLACEMENT = "playground sent", "playground replacement"


@dataclass(frozen=True, slots=True, kw_only=True)
class Sent:
    case: Case
    has_truth: bool
    trials: list[Trial]


def _linked_case(roster: Roster) -> Case | None:
    run = roster.by_id.get(url.get("run") or "")
    key = search.key_of([run], url.get("case") or "") if run else None
    return case_detail.load([run], [key])[0].case if run and key else None


def _leave_run() -> None:
    url.drop("run", "case")
    url.put("suite", Sample.name)


def starting_case(roster: Roster) -> Case:
    """The case that the URL names, in a run or in a suite."""
    if not any(map(url.get, _START)):  # back from another page
        for parameter, value in st.session_state.get("playground start", {}).items():
            url.put(parameter, value)
    st.session_state["playground start"] = {parameter: url.get(parameter) for parameter in _START}
    if case := _linked_case(roster):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.caption(f"Started from {case.id} of {roster.by_id[str(url.get('run'))].suite_title}.")
            st.button("Start from another case", on_click=_leave_run, type="tertiary")
        return case
    titles = {name: suite.title for name, suite in BUILT_IN.items()} | {
        saved.PREFIX + n: saved.PREFIX + n for n in saved.names()
    }
    name = url.choice("suite", list(titles)) or Sample.name
    left, right = st.columns([1, 2], gap="xsmall")
    left.selectbox(
        "Start from", list(titles), format_func=titles.__getitem__, **url.bound("suite", name, ["case", "run"])
    )
    pool = {listing.id: listing for listing in case_picker.pool(name, {}, DEFAULT_SEED)}
    if not pool:
        raise FcevalError(f"{name} has no cases; start from another suite.")
    chosen = url.choice("case", list(pool)) or next(iter(pool))
    right.selectbox(
        "Case",
        list(dict.fromkeys([*list(pool)[:_MOST_OFFERED], chosen])),
        format_func=lambda case_id: f"{case_id}: {shorten(text.one_line(pool[case_id].request), 90)}",
        **url.bound("case", chosen, ["run"]),
    )
    return pool[chosen].load()


class _Draft:
    """What has been typed over one starting case. It lasts for the visit, from page to page."""

    def __init__(self, start: Case) -> None:
        self.start, self.request, self.tools = start, TextBox(start.request), ToolForm(start.tools)

    @property
    def is_edited(self) -> bool:
        try:
            return self.request.is_edited or not self.tools.read().is_empty
        except FcevalError:
            return True


def _draft_for(start: Case) -> _Draft:
    """Someone else's change to the starting case replaces a draft only if nothing has been typed into it."""
    key = f"playground {url.get('run') or url.get('suite') or Sample.name} {url.get('case') or start.id}"
    draft: _Draft | None = st.session_state.get(key)
    if draft is None or (draft.start != start and not draft.is_edited):
        draft = st.session_state[key] = _Draft(start)
    with st.container():
        if draft.start != start:
            text.notice("info", "The case that you started from has been changed or removed. What you typed is kept.")
            st.button("Discard it and start again", on_click=st.session_state.pop, args=(key, None))
    return draft


def edit_case(start: Case, place_for_tools: DeltaGenerator) -> tuple[Case, bool]:
    """The case as edited, and whether its ground truth still belongs to it."""
    draft = _draft_for(start)
    start = draft.start
    draft.request.draw(st.text_area, "Request", height=68)
    if len(start.messages) > 1:
        text.caption(f"Sent along with the case's {figures.counted(len(start.messages) - 1, 'other message')}.")
    with place_for_tools:
        draft.tools.draw()
    request = draft.request.text()
    if not request.strip():
        raise FcevalError("Type a request.")
    case = draft.tools.read().applied_to(start.asking(request))
    case = replace(case, turns=(), variant="", steps=(), read_only=(), source_key="", source_names=())
    still_fits = set(scoring.truth_conflicts(case)) <= set(scoring.truth_conflicts(start))
    has_truth = request == start.request and still_fits and not start.is_episode
    return (case if has_truth else replace(case, answers=(), other_answers=())), has_truth


def send(case: Case, has_truth: bool, models: Sequence[ModelSpec]) -> None:
    with st.spinner("Waiting for the answers…", show_time=True):
        trials = asyncio.run(trial.ask_all(case, has_truth, models, typed_keys()))
    st.session_state[_SENT] = Sent(case=case, has_truth=has_truth, trials=trials)


def _call(call: Call, problem: str | None) -> Markup:
    check = tag("div", f"✕ {problem}", css="fc-bad") if problem else tag("div", "✓ Fits the schema", css="fc-good")
    rows = [markup.row(name, show(value, 600)) for name, value in call.values.items()]
    body = markup.table([], rows, "fc-ranking") if call.readable else tag("div", call.arguments, css="fc-text fc-muted")
    return tag("div", tag("b", call.name), body, check, css="fc-step")


def _card(result: Trial) -> Markup:
    reply, verdict = result.reply, result.verdict
    if reply is None:
        return tag("b", result.model) + markup.notice("error", result.error)
    facts = muted(f"{figures.latency(reply.latency_ms)} · cost {figures.dollars(reply.cost)}")
    sign, css = ("✓", "fc-good") if verdict and verdict.strict else ("✕", "fc-bad")
    return tag(
        "div",
        tag("div", tag("b", result.model), tag("div", facts), css="fc-step"),
        tag("div", f"{sign} {verdict.reason}", css=f"fc-step {css}") if verdict else "",
        *(markup.notice("warning", "", note) for note in result.notes),
        *(_call(*made) for made in result.calls[:20]),
        "" if result.calls else tag("div", "No call.", css="fc-step"),
        tag("div", shorten(reply.text.strip(), 3000), css="fc-text fc-muted"),
        css="fc-wrapped",
    )


def _save(case: Case, answers: Answers | None) -> None:
    kept = case if answers is None else replace(case, answers=answers, other_answers=())
    new = replace(saved.checked(replace(kept, category=DATASET, proposed=False)), id="")
    try:
        _say_saved(f"Saved as {saved.insert(DATASET, new).id}. ")
    except SameRequestError as clash:
        existing = clash.existing
        if (existing.truth(), existing.proposed) == (new.truth(), False):
            _say_saved(f"Already saved as {existing.id}. ")
            return
        truth = " or ".join(map(answers_in_words, (existing.answers, *existing.other_answers)))
        text.notice("warning", "", f"Not saved: {existing.id} has this request and these tools, and expects {truth}.")
        wanted = {_REPLACEMENT: (existing, existing.with_truth(new.truth()))}
        st.button("Replace its answer", on_click=st.session_state.update, args=(wanted,))


def _replace_answer(seen: Case, after: Case) -> None:
    saved.update(DATASET, seen, after)
    _say_saved(f"Saved as {seen.id}, in place of the answer that it had, which the version before keeps. ")


def _say_saved(message: str) -> None:
    text.notice("success", "", message, frame.link("Open its data set", "datasets", suite=saved.PREFIX + DATASET))


def show_answers(current: Case | None) -> None:
    sent: Sent | None = st.session_state.get(_SENT)
    if sent is None:
        text.caption("Send the request, and each model's calls will show here, side by side.")
        return
    if current is None or current.fingerprint() != sent.case.fingerprint():
        text.notice("info", "", f"These answer an earlier request or tools: “{shorten(sent.case.request, 100)}”")
    outcome = st.container()
    if replacement := st.session_state.pop(_REPLACEMENT, None):
        with outcome, frame.errors_explained():
            _replace_answer(*replacement)
    columns = st.columns(len(sent.trials) + sent.has_truth, border=True)
    if sent.has_truth:
        with columns.pop(0):
            text.draw(tag("b", "Expected") + tag("div", answers_in_words(sent.case.answers), css="fc-text"))
            if st.button("Save as a test case", key="save expected"):
                with outcome, frame.errors_explained():
                    _save(sent.case, None)
    for position, (column, result) in enumerate(zip(columns, sent.trials, strict=True)):
        with column:
            text.draw(_card(result))
            usable = result.reply is not None and not any(problem for _, problem in result.calls)
            if usable and st.button("Save with this answer", key=f"save {position}", help="As a test case."):
                with outcome, frame.errors_explained():
                    _save(sent.case, tuple(Call(name=call.name, arguments=call.values) for call, _ in result.calls))
