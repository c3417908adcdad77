"""The rules in force, in words, each with a button that changes it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fceval_core.analysis import tool_catalog
from fceval_core.analysis.rule_words import accepted_in_words, argument_in_words, result_in_words
from fceval_core.analysis.ruled_suites import RuledSuite
from fceval_core.model import rule_edits
from fceval_core.model.rule_edits import UNLISTED_OPTIONAL
from fceval_core.reports.views import markup
from fceval_core.ui.rules import rule_dialogs
from fceval_core.ui.shell import text
from fceval_core.ui.widgets import dialogs

_MOST_ROWS = 60


def show(suite: RuledSuite) -> None:
    arguments, others = st.columns([3, 2], gap="large")
    with arguments:
        _arguments(suite)
    with others:
        _unlisted_optional(suite)
        _read_only(suite)
        _forbidden(suite)
        _judge(suite)


def _heading(title: str, explanation: str, label: str, dialog: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False, help=explanation)
        dialogs.button(label, dialog, key=f"change {title}")


def _arguments(suite: RuledSuite) -> None:
    explanation = "A case that has its own way of checking an argument keeps it."
    _heading("Arguments", explanation, "Add a rule", partial(rule_dialogs.argument, suite, None))
    rules = {subject: rule for subject, rule in rule_edits.entries(suite.rules).items() if subject.kind == "arguments"}
    if not rules:
        text.paragraph("Each argument must have the value that its case expects.")
        return
    catalog = tool_catalog.of_suite(suite)
    for subject in sorted(rules)[:_MOST_ROWS]:
        branches = catalog.parameters(subject.tool).get(subject.argument)
        unknown = " (no tool here has this argument)" if branches is None else ""
        accepted = accepted_in_words(rules[subject], {"anyOf": branches or []})
        words, buttons = st.columns([2, 1], vertical_alignment="center")
        with words:
            name = markup.bold(argument_in_words(subject.tool, subject.argument))
            text.paragraph(name, f": {accepted}", markup.muted(unknown))
        with buttons, st.container(horizontal=True, horizontal_alignment="right"):
            change = partial(rule_dialogs.argument, suite, subject)
            dialogs.button("Change", change, key=f"change {subject}", type="tertiary", icon=":material/edit:")
            remove = partial(rule_dialogs.confirm, suite, rule_edits.without(suite.rules, subject))
            dialogs.button("Remove", remove, key=f"remove {subject}", type="tertiary", icon=":material/delete:")
    if len(rules) > _MOST_ROWS:
        text.caption(f"And {len(rules) - _MOST_ROWS:,} more. The download has all, and “Add a rule” changes any.")


def _unlisted_optional(suite: RuledSuite) -> None:
    if suite.rules.unlisted_optional == "allow":
        label, state = "Refuse", "A model may send any that fits the tool, whatever its value."
        changed = rule_edits.without(suite.rules, UNLISTED_OPTIONAL)
    else:
        label, state = "Allow", "Sending one that the case does not mention is a failure."
        changed = rule_edits.adding(suite.rules, {UNLISTED_OPTIONAL: True})
    explanation = "Those that a tool does not require, and that the case's expected call leaves out."
    _heading("Optional arguments", explanation, label, partial(rule_dialogs.confirm, suite, changed))
    text.paragraph(state)


def _read_only(suite: RuledSuite) -> None:
    explanation = "A model may look things up with these at no cost. It gets the result, and is asked again."
    _heading("Read-only tools", explanation, "Choose", partial(rule_dialogs.read_only, suite))
    if not suite.rules.read_only:
        text.paragraph("None. Any call that is not expected is a failure.")
    for tool in suite.rules.read_only[:_MOST_ROWS]:
        returns = suite.rules.returns
        text.paragraph(markup.bold(tool), f" returns {result_in_words(returns[tool])}" if tool in returns else "")


def _forbidden(suite: RuledSuite) -> None:
    explanation = "A call to one is a critical failure, which fails any gate."
    _heading("Forbidden tools", explanation, "Choose", partial(rule_dialogs.forbidden, suite))
    text.paragraph(", ".join(suite.rules.forbidden) or "None.")


def _judge(suite: RuledSuite) -> None:
    if not suite.runs:
        if rule_edits.asks_for(suite.rules, "means"):
            st.subheader("Judge", anchor=False)
            text.paragraph("You will choose one when you start a run.")
        return
    explanation = "The model that decides whether two texts mean the same. Opening a page never asks it."
    _heading("Judge", explanation, "Choose", partial(rule_dialogs.judge, suite))
    judges = dict.fromkeys(run.spec.scoring.judge.name for run in suite.runs if run.spec.scoring.judge)
    text.paragraph(", ".join(judges) or "None. It is needed only to compare text by its meaning.")
