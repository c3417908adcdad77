"""One case in Review: the request, the table, and the detail behind it."""

import json
from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from fceval_core import sharing
from fceval_core.analysis import figures
from fceval_core.analysis.case_detail import Answer, CaseDetail
from fceval_core.jsontext import Json, printable, shorten
from fceval_core.model.case import Case
from fceval_core.model.transcript import Attempt
from fceval_core.reports.views import case_parts, case_sheet, markup
from fceval_core.reports.views.case_table import entry_in_words
from fceval_core.reports.views.markup import muted, tag
from fceval_core.reviews.log import Entry
from fceval_core.store.prompt_book import PromptBook, key_of
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets.stored_runs import StoredRuns, local_time

_LONGEST_RAW = 200_000


def show_case(detail: CaseDetail, agreeing: int, stored_runs: StoredRuns) -> int | None:
    """Returns the rollout that was chosen, if one was."""
    runs, case = [answer.run for answer in detail.answers], detail.case
    links = [frame.link("link to this case", "review", runs=[run.id for run in runs], case=case.id, show="all")]
    if not case.is_episode:
        links.append(frame.link("try it in the Playground", "playground", run=detail.run.id, case=case.id))
    text.draw(case_sheet.heading(detail, *links))
    for remark in case_sheet.remarks(detail):
        text.draw(remark)
    if agreeing and not detail.correction:
        text.notice("info", f"{agreeing} models give the very same answer, so check the ground truth.")
    rollout = _choose_rollout(detail.answers)
    # Where there are buttons, the labels stand below them, so that a new one does not move a button from under a click.
    titles = [stored_runs.titled(run) for run in runs]
    text.draw(case_sheet.table(detail, titles, rollout, with_labels=sharing.is_read_only()))
    return rollout


def _choose_rollout(answers: Sequence[Answer]) -> int | None:
    numbers = sorted({judged.attempt.rollout for answer in answers for judged in answer.rollouts})
    if len(numbers) < 2:
        return None
    options = [str(number) for number in numbers]
    chosen = url.choice("rollout", options)
    st.selectbox(
        "Rollout",
        options,
        index=None,
        format_func=lambda number: f"Rollout {int(number) + 1}",
        placeholder="The first rollout that went wrong",
        label_visibility="collapsed",
        width=300,
        **url.bound("rollout", chosen),
    )
    return None if chosen is None else int(chosen)


def show_details(detail: CaseDetail, rollout: int | None, stored_runs: StoredRuns) -> None:
    case, answers = detail.case, detail.answers
    titles = ["Tools offered", "Conversation", "Raw request and reply", "Review history"]
    titles += ["System prompt"] * any(
        a.run.spec.treatment.writer or a.run.spec.treatment.system_prompt for a in answers
    )
    tools, conversation, raw, history, *prompts = st.tabs(titles, key="detail", on_change="rerun")
    picked = [
        (stored_runs.titled(answer.run), judged.attempt) for answer in answers if (judged := answer.pick(rollout))
    ]
    if tools.open:
        with tools:
            offers: dict[str, tuple[Case, list[str]]] = {}  # a twin has tools of its own
            for answer in (answer for answer in answers if answer.stored):
                own = answer.stored.case if answer.stored else case
                offers.setdefault(key_of(own.tools), (own, []))[1].append(stored_runs.name(answer.run))
            for own, names in offers.values():
                text.draw(tag("b", f"To {', '.join(names)}" * (len(offers) > 1)) + case_parts.tools(own.offered_tools))
    if conversation.open:
        with conversation:
            text.draw(markup.table([tag("th", "From"), tag("th", "Message")], _transcript(case, picked), "fc-case"))
    if raw.open:
        with raw:
            for position, (title, attempt) in enumerate(picked):
                _raw_exchange(title, attempt, f"step {position} {case.id}")
    for tab in (tab for tab in prompts if tab.open):
        with tab:
            text.draw(
                markup.table(
                    [], [row for answer in answers for row in _prompt_rows(answer, stored_runs)], "fc-case fc-messages"
                )
            )
    if history.open:
        with history:
            rows = [_history_row(entry, answers, stored_runs) for entry in reversed(detail.history)]
            text.draw(markup.table(["When", "What", "On"], rows, "fc-case") if rows else muted("Nothing yet."))


def _prompt_rows(answer: Answer, stored_runs: StoredRuns) -> Iterator[Markup]:
    run, treatment = answer.run, answer.run.spec.treatment
    if treatment.system_prompt:
        yield case_parts.said(stored_runs.titled(run), treatment.system_prompt, ())
    if (
        treatment.writer
        and answer.stored
        and (reply := PromptBook(run.prompts_file).replies.get(key_of(answer.stored.case.tools)))
    ):
        about = muted(f" written by {treatment.writer.name}, cost {figures.dollars(reply.cost)}")
        yield case_parts.said(stored_runs.titled(run) + about, reply.text, ())


def _history_row(entry: Entry, answers: Sequence[Answer], stored_runs: StoredRuns) -> Markup:
    runs = [a.run for a in answers if any(each.attempt.fingerprint() == entry.reply_key for each in a.rollouts)]
    reply = f"The reply of {', '.join(map(stored_runs.name, runs)) or 'another run'}"
    return markup.row(local_time(entry.at), entry_in_words(entry), reply if entry.reply_key else "The case")


def _transcript(case: Case, picked: Sequence[tuple[Markup, Attempt]]) -> Iterator[Markup]:
    for number, messages in enumerate([turn.messages for turn in case.turns] or [case.messages]):
        yield from case_parts.message_rows(messages)
        for title, attempt in picked:
            for reply in attempt.turns[number] if number < len(attempt.turns) else ():
                yield case_parts.said(title, reply.text, reply.calls)


def _raw_exchange(title: Markup, attempt: Attempt, key: str) -> None:
    steps = {
        f"Turn {number}, step {step}": reply
        for number, turn in enumerate(attempt.turns, 1)
        for step, reply in enumerate(turn, 1)
    }
    heading = st.empty()
    reply = (
        steps[st.selectbox("Step", steps, key=key, label_visibility="collapsed", width=220)]
        if len(steps) > 1
        else attempt.reply
    )
    tokens = f" · {reply.usage.input:,} tokens in, {reply.usage.output:,} out" if reply.usage else ""
    tokens += " · from the cache" * reply.cached
    with heading:
        text.draw(
            tag("b", title)
            + muted(f" · {figures.latency(reply.latency_ms)}{tokens} · cost {figures.dollars(reply.cost)}")
        )
    _raw_pair(reply.request, reply.raw if reply.request else reply.record())


def _raw_pair(request: Json, response: Json) -> None:
    for column, value in zip(st.columns(2), (request, response), strict=True):
        if value is None:
            column.caption("Not recorded.")
        else:
            written = shorten(printable(json.dumps(value, indent=2, ensure_ascii=False)), _LONGEST_RAW)
            column.code(written, language="json", wrap_lines=True, height=320)
