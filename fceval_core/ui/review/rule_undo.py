"""The rule that was last saved from Review in this tab: what the runs scored before it, and its Undo."""

from collections.abc import Sequence

import streamlit as st

from fceval_core.analysis import ruled_suites
from fceval_core.analysis.rule_words import changes_in_words
from fceval_core.analysis.ruled_suites import RuledSuite
from fceval_core.experiments import rule_changes
from fceval_core.store.folder import Run
from fceval_core.ui.rules import saving
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import connections, dialogs, reviewer
from fceval_core.ui.widgets.stored_runs import StoredRuns

_SAVED = "the suite as this tab's last rule left it"


def remember(place: str) -> None:
    st.session_state[_SAVED] = ruled_suites.at(place)


def show(runs: Sequence[Run], stored_runs: StoredRuns) -> None:
    """If it was a rule for the suite of these runs."""
    saving.show_outcome()
    suite: RuledSuite | None = st.session_state.get(_SAVED)
    change = rule_changes.undoable(suite) if suite else None
    if suite is None or change is None or not (rescored := [run for run in runs if run.id in change.runs]):
        return
    before = "; ".join(
        f"{stored_runs.name(run)} passed {change.runs[run.id].passed:,} of {change.runs[run.id].scored:,}"
        for run in rescored
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        undoing = st.button("Undo the rule", key=f"undo rule {suite.place} {change.number}")
        text.caption(f"{'. '.join(changes_in_words(change.before.rules, change.after.rules))}. Before it, {before}.")
    if undoing:
        with frame.errors_explained():
            _undo(suite)
    elif change.after.judge and any(run.progress().active for run in rescored):
        _follow(rescored)


def _undo(suite: RuledSuite) -> None:
    by, typed = reviewer.name(), connections.typed_keys()
    try:
        saving.carry_out("The rule is undone.", lambda: rule_changes.undo(suite, by=by, typed=typed))
    except rule_changes.RulesChangedError:  # another try would be refused too
        st.session_state.pop(_SAVED, None)
        raise
    st.session_state.pop(_SAVED, None)
    st.rerun()


@st.fragment(run_every=1)
def _follow(runs: Sequence[Run]) -> None:
    if any(run.path.exists() and run.progress().active for run in runs):
        text.caption("The judge is being asked. It goes on if you close this tab.")
    else:
        dialogs.refresh_page()
