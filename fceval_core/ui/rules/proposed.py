"""The proposals, each with its choices. Nothing is saved until their preview has been seen."""

from functools import partial

import streamlit as st

from fceval_core import sharing
from fceval_core.analysis.figures import counted
from fceval_core.analysis.proposals import Choice, Proposal, Proposals
from fceval_core.analysis.ruled_suites import RuledSuite
from fceval_core.jsontext import digest, shorten
from fceval_core.model import rule_edits
from fceval_core.ui.rules import rule_dialogs
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import dialogs

MOST_SHOWN = 25
_LEAVE = "Leave as it is"
_LONGEST_EXAMPLE = 170  # characters


def show(suite: RuledSuite, found: Proposals) -> None:
    shown = found.found[:MOST_SHOWN]
    if not shown:
        source = "its failures" if suite.runs else "its tools"
        text.paragraph(f"Nothing in {source} calls for another rule. You can still add one under “Rules in force”.")
    bar = st.container(horizontal=True, vertical_alignment="center")
    chosen = {proposal.subject: choice.rule for proposal in shown if (choice := _card(suite, proposal))}
    if shown and not sharing.is_read_only():
        label = f"Preview {counted(len(chosen), 'change')}"
        preview = partial(rule_dialogs.confirm, suite, rule_edits.adding(suite.rules, chosen))
        if len(shown) > 2:
            dialogs.button(label, preview, type="primary", disabled=not chosen, key="preview, below the proposals")
        with bar:
            dialogs.button(label, preview, type="primary", disabled=not chosen, key="preview the proposals")
            recommended = {_key(suite, each): _recommended(each) for each in shown}
            cleared = dict.fromkeys(recommended, _LEAVE)
            st.button("Choose the recommended", on_click=st.session_state.update, args=(recommended,))
            st.button("Choose none", on_click=st.session_state.update, args=(cleared,))
            text.caption("These are guesses. Keep ids, amounts, dates and choices exact.")
    if len(found.found) > len(shown):
        text.caption(f"These are the {len(shown)} with the most failures. Others follow once these are settled.")
    if found.read < found.failures:
        text.caption(f"To stay quick, this read {found.read:,} of the {found.failures:,} failures, newest runs first.")


def _key(suite: RuledSuite, proposal: Proposal) -> str:
    return f"proposal {digest([suite.place, *proposal.subject, [choice.title for choice in proposal.choices]])}"


def _recommended(proposal: Proposal) -> str:
    return proposal.recommended.title if proposal.recommended else _LEAVE


def _card(suite: RuledSuite, proposal: Proposal) -> Choice | None:
    examples = [
        {
            "address": frame.address("review", runs=example.run.id, case=example.case_id),
            "case_id": example.case_id,
            "expected": shorten(example.expected, _LONGEST_EXAMPLE),
            "sent": shorten(example.sent, _LONGEST_EXAMPLE),
        }
        for example in proposal.examples
    ]
    by_title = {choice.title: choice for choice in proposal.choices}
    key, recommended = _key(suite, proposal), _recommended(proposal)
    st.session_state.setdefault(key, recommended)
    with st.container(border=True):
        about, choices = st.columns([7, 3], gap="medium")
        with about:
            text.draw_template("rules/proposal.html", proposal=proposal, examples=examples)
        title = choices.radio(
            "What to do",
            [*by_title, _LEAVE],
            format_func=lambda each: f"{each} (recommended)" if each == recommended != _LEAVE else each,
            captions=[*(f"{choice.effect[0].upper()}{choice.effect[1:]}." for choice in proposal.choices), ""],
            key=key,
            persist_state="session",
            label_visibility="collapsed",
        )
    return by_title.get(title)
