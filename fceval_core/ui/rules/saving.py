"""The end of every form that changes a suite's rules: what the change would do, and the button that saves it.

Load the suite when the form opens, with `ruled_suites.of_run` or `ruled_suites.at`, and keep it while the form is open.
"""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from fceval_core.analysis import figures, rule_preview
from fceval_core.analysis.ruled_suites import Edit, RuledSuite
from fceval_core.experiments import rule_changes
from fceval_core.experiments.rule_changes import Applied
from fceval_core.model.rules import Rules
from fceval_core.reports.views import rule_preview as views
from fceval_core.reports.views.markup import Kind
from fceval_core.ui.shell import text
from fceval_core.ui.widgets import connections, dialogs, drafts, judge_picker, reviewer
from fceval_core.ui.widgets.stored_runs import StoredRuns

_OUTCOME = "the outcome of a change of rules"
_PREVIEW = "the last preview of rules"


def preview_and_save(suite: RuledSuite, rules: Rules | Edit) -> bool:
    """For a dialog, inside `frame.errors_explained`. True once it is saved: then draw the page again.

    It asks for a judge if the rules need one and the suite's runs have none.
    """
    edit = rules if isinstance(rules, Edit) else Edit(rules=rules)
    stored_runs = StoredRuns()
    if suite.lacks_judge_for(edit):
        text.paragraph(rule_changes.NEEDS_A_JUDGE)
        under_test = [run.spec.model.name for run in suite.runs]
        edit = replace(edit, judge=judge_picker.choose(stored_runs.runs, under_test, dialogs.key("judge")))
    label = "Save and re-score" if suite.runs else "Save"
    show_preview(suite, edit, stored_runs)
    press = drafts.bound_button(
        label, edit, dialogs.key("save the rules"), type="primary", disabled=suite.lacks_judge_for(edit)
    )
    if press is None:
        return False
    if press.seen != edit:
        text.notice("info", "The preview has just changed. Look at it, and save again.")
        return False
    by, typed = reviewer.name(), connections.typed_keys()
    carry_out("The rules are saved.", lambda: rule_changes.apply(suite, edit, by=by, typed=typed))
    return True


def show_preview(suite: RuledSuite, edit: Edit, stored_runs: StoredRuns) -> None:
    """It is kept while the dialog is open, so that pressing Save does not work it out again."""
    asked = dialogs.key("preview"), edit
    last, found = st.session_state.get(_PREVIEW, (None, None))
    if last != asked:
        with st.spinner("Trying the rules on the stored replies…"):
            found = rule_preview.preview(suite, edit)
        st.session_state[_PREVIEW] = asked, found
    text.lead(views.summary(found))
    text.draw(views.details(found, stored_runs.name))


def carry_out(done: str, change: Callable[[], Applied]) -> None:
    """Nothing is drawn meanwhile, as a second click would cut it short there. `show_outcome` says how it went."""
    stored_runs = StoredRuns()
    notices: list[tuple[Kind, str]] = []
    st.session_state[_OUTCOME] = notices
    with st.spinner("Re-scoring the stored replies…"):
        applied = change()
        if applied.rescored:
            done += (
                f" Re-scored {figures.counted(len(applied.rescored), 'run')}, with no call to the models under test."
            )
        notices.append(("success", done))
        for run_id, why in applied.left.items():
            name = stored_runs.name(stored_runs.by_id[run_id]) if run_id in stored_runs.by_id else run_id
            notices.append(("warning", f"{name} is still scored by its earlier rules. {why}"))
        if applied.judge_problem:
            notices.append(("warning", f"The judge could not be asked, so some replies wait. {applied.judge_problem}"))


def show_outcome() -> None:
    """Of the last change that this user saved, once."""
    for kind, message in st.session_state.pop(_OUTCOME, ()):
        text.verbatim_notice(kind, message)
