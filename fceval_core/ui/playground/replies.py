"""Sends the Playground's case to the models, shows their replies, and saves one as a test case."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.episodes import trial
from fceval_core.episodes.trial import Trial
from fceval_core.jsontext import shorten, show
from fceval_core.model.case import Answers, Call, Case
from fceval_core.model.in_words import answers_in_words
from fceval_core.model.spec import ModelSpec
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.suites import saved
from fceval_core.suites.merging import SameRequestError
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets.connections import typed_keys

DATASET = "playground"
_SENT, _REPLACEMENT = "playground sent", "playground replacement"


@dataclass(frozen=True, slots=True, kw_only=True)
class Sent:
    case: Case
    has_truth: bool
    trials: list[Trial]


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
