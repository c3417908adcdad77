"""One case in Review: the request, the table, and the detail behind it."""

import json
from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.review import Answer
from fceval_core.cases import Call, Case, Tool
from fceval_core.jsontext import Json, printable, shorten, show
from fceval_core.results import Attempt
from fceval_core.scoring.schema import ToolSchema, declared_types, required_names
from fceval_core.ui import case_table, conversation_table, frame, text, url
from fceval_core.ui.case_table import Column
from fceval_core.ui.roster import Roster
from fceval_core.ui.text import muted, tag

_LONGEST_RAW = 200_000


def show_case(answers: Sequence[Answer], roster: Roster) -> None:
    stored = next(answer.stored for answer in answers if answer.stored)
    case = stored.case
    link = frame.href("review", runs=[answer.run.id for answer in answers], case=case.id, show="all")
    heading = f"A conversation of {figures.counted(len(case.turns), 'turn')}" if case.turns else case.request
    history = f" · after {figures.counted(len(case.messages) - 1, 'earlier message')}" * (len(case.messages) > 1)
    about = muted(f"{case.id} · {case.category}{history} · ", tag("a", "link to this case", href=link, target="_self"))
    text.draw(tag("div", heading, css="fc-request") + about)
    if stored.doubts:
        text.notice("warning", f"The ground truth is suspect, as it breaks its own schema: {'; '.join(stored.doubts)}.")
    rollout = _choose_rollout(answers)
    # Each run was judged against its own copy of the case, and is shown against that.
    truths: dict[str, tuple[Case, list[Column]]] = {}
    for answer in answers:
        own = answer.stored.case if answer.stored else case
        truths.setdefault(repr(own.answers), (own, []))[1].append(_column(answer, rollout, roster))
    if len(truths) > 1:
        text.notice("warning", "The ground truth of this case changed between these runs.")
    for own, columns in truths.values():
        text.draw((conversation_table.render if own.turns else case_table.render)(own, columns))
    _details(case, answers, rollout, roster)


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


def _column(answer: Answer, rollout: int | None, roster: Roster) -> Column:
    judged = answer.pick(rollout)
    aside = ""
    if judged and len(answer.rollouts) > 1:
        passes = sum(bool(each.verdict and each.verdict.passed) for each in answer.rollouts)
        aside = f" · rollout {judged.attempt.rollout + 1}; {passes} of {len(answer.rollouts)} passed"
    return Column(roster.titled(answer.run), judged, aside)


def _details(case: Case, answers: Sequence[Answer], rollout: int | None, roster: Roster) -> None:
    tools, conversation, raw = st.tabs(
        ["Tools offered", "Conversation", "Raw request and reply"], key="detail", on_change="rerun"
    )
    picked = [(roster.titled(answer.run), judged.attempt) for answer in answers if (judged := answer.pick(rollout))]
    if tools.open:
        with tools:
            offered = [*case.tools, *(tool for turn in case.turns for tool in turn.new_tools)]
            rows = [row for tool in offered for row in _tool_rows(tool)]
            head = [tag("th", title) for title in ("Name", "Type", "Description")]
            text.draw(text.table(head, rows, "fc-case fc-tools") if rows else muted("No tools were offered."))
    if conversation.open:
        with conversation:
            text.draw(text.table([tag("th", "From"), tag("th", "Message")], _transcript(case, picked), "fc-case"))
    if raw.open:
        with raw:
            for position, (title, attempt) in enumerate(picked):
                _raw_exchange(title, attempt, f"step {position} {case.id}")


def _transcript(case: Case, picked: Sequence[tuple[Markup, Attempt]]) -> Iterator[Markup]:
    for number, messages in enumerate([turn.messages for turn in case.turns] or [case.messages]):
        yield from (_said(message.role.capitalize(), message.content, message.calls) for message in messages)
        for title, attempt in picked:
            for reply in attempt.turns[number] if number < len(attempt.turns) else ():
                yield _said(title, reply.text, reply.calls)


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


def _said(who: object, content: str, calls: Sequence[Call]) -> Markup:
    message = shorten("\n".join(filter(None, [content, *(call.written() for call in calls)])), 20_000)
    return tag("tr", tag("th", who, scope="row"), tag("td", tag("div", message or muted("nothing"), css="fc-text")))


def _tool_rows(tool: Tool) -> list[Markup]:
    schema = ToolSchema(tool.parameters)
    rows = [tag("tr", tag("th", tool.name), tag("td"), tag("td", tool.description), css="fc-call")]
    top = schema.branches(tool.parameters)
    for name, part in {name: part for branch in top for name, part in branch.get("properties", {}).items()}.items():
        branches = schema.branches(part)
        kinds = " or ".join(dict.fromkeys(kind for branch in branches for kind in declared_types(branch))) or "any"
        required = all(name in required_names(branch) for branch in top)
        rules = [f" One of {', '.join(map(show, branch['enum']))}." for branch in branches if "enum" in branch]
        rules += [f" Default: {show(branches[0]['default'])}."] if "default" in branches[0] else []
        described = tag("td", str(branches[0].get("description", "")), muted(*rules))
        rows.append(
            tag("tr", tag("th", name, scope="row"), tag("td", kinds, muted(", required" * required)), described)
        )
    return rows
