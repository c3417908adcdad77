"""Saving many cases under a name, which may be that of a data set that others are working on."""

from collections.abc import Sequence

import streamlit as st

from fceval_core.analysis import figures
from fceval_core.analysis.rule_words import changes_in_words, rules_in_words
from fceval_core.jsontext import shorten
from fceval_core.model import rule_edits
from fceval_core.model.case import Case
from fceval_core.model.rules import Rules
from fceval_core.suites import merging, saved
from fceval_core.suites.merging import Addition, OnClash
from fceval_core.ui.data_sets import navigation
from fceval_core.ui.shell import text
from fceval_core.ui.widgets import data_set_notice
from fceval_core.ui.widgets.drafts import bound_button

_ON_CLASH: dict[OnClash, str] = {
    "keep saved": "Keep the saved cases",
    "take new": "Replace them with the new ones",
    "keep both": "Keep both",
}


def _listed(names: Sequence[str]) -> str:
    return shorten(", ".join(names[:50]), 160)


def _in_words(addition: Addition) -> str:
    sentences = [f"{figures.counted(len(addition.added), 'new case')}."]
    if addition.present:
        sentences.append(f"Already there: {len(addition.present):,}.")
    if addition.clashes:
        ids = _listed([clash.saved.id for clash in addition.clashes])
        count = len(addition.clashes)
        sentences.append(f"Saved with the same request and tools, but another answer or category: {count:,} ({ids}).")
    if addition.new_ids:
        ids = _listed([f"{taken} becomes {free}" for taken, free in addition.new_ids.items()])
        sentences.append(f"Ids that are taken: {len(addition.new_ids):,} ({ids}).")
    return " ".join(sentences)


def offer(cases: Sequence[Case], name: str, key: str, *, verb: str, may_add: bool, rules: Rules) -> None:
    """The buttons that save the cases, under what each would do to a data set that has the name already.

    `rules` come with the cases. If there are none, a data set keeps its own.
    """
    version = saved.newest(name)
    if version is None:
        if st.button(verb, f"{key} create", type="primary"):
            saved.replace_seen(name, cases, None, rules)
            navigation.open_afresh(name)
        return
    existing = saved.cases_of(name, version.number)
    lost = len(merging.displaced(existing, cases))
    text.verbatim_notice(
        "warning" if lost else "info",
        f"There is already a data set called {name}, with {figures.counted(len(existing), 'case')}. "
        f"As its next version, these cases would change or leave out {lost:,} of them; "
        f"version {version.number} keeps those.",
    )
    own_rules = saved.rules_of(name, version.number)
    if changes := changes_in_words(own_rules, rules or own_rules):
        text.verbatim_notice(
            "warning", f"Its next version would also have other rules: {shorten('; '.join(changes), 600)}."
        )
    elif own_rules and not rules:
        text.caption("It keeps its rules.")
    if press := bound_button(f"{verb} as its next version", version, f"{key} replace {name}", type="primary"):
        saved.replace_seen(name, cases, press.seen, rules or None)
        navigation.open_afresh(name)
    if may_add:
        _offer_to_add(cases, name, rules=rules, existing=existing, version=version, key=f"{key} add {name}")


def _offer_to_add(
    cases: Sequence[Case], name: str, *, rules: Rules, existing: list[Case], version: saved.Version, key: str
) -> None:
    on_clash: OnClash = st.session_state.get(f"{key} clash", "keep saved")
    addition = merging.addition(existing, cases, name, on_clash)
    text.verbatim_notice("warning" if addition.clashes else "info", f"Or add to it: {_in_words(addition)}")
    own_rules = saved.rules_of(name, version.number)
    if changes := changes_in_words(own_rules, rule_edits.filling_in(own_rules, rules)):
        text.verbatim_notice(
            "warning", f"These rules would hold for all of its cases: {shorten('; '.join(changes), 600)}."
        )
    if overruled := rule_edits.beyond(rules, rule_edits.filling_in(own_rules, rules)):
        text.verbatim_notice(
            "warning", f"Its own rules would stay in place of these: {shorten(rules_in_words(overruled), 600)}."
        )
    if addition.clashes:
        st.radio("Where they differ", _ON_CLASH, format_func=_ON_CLASH.__getitem__, key=f"{key} clash", horizontal=True)
    if press := bound_button("Add to its cases", version, key):
        done = saved.extend(name, cases, on_clash, press.seen, rules)
        choice = f" For those that differ, the choice was “{_ON_CLASH[on_clash]}”." if done.clashes else ""
        data_set_notice.tell("warning" if done.clashes else "success", f"Added to {name}: {_in_words(done)}{choice}")
        navigation.open_afresh(name)
