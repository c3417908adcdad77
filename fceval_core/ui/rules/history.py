"""The changes that were made to a suite's rules in the browser, with the figures from before each."""

from functools import partial

from fceval_core.analysis.rule_words import changes_in_words
from fceval_core.analysis.ruled_suites import RuledSuite
from fceval_core.experiments import rule_changes
from fceval_core.jsontext import JsonObject
from fceval_core.suites.rule_book import Change
from fceval_core.ui.rules import rule_dialogs
from fceval_core.ui.shell import text
from fceval_core.ui.widgets import dialogs
from fceval_core.ui.widgets.stored_runs import StoredRuns, local_time

_MOST_CHANGES = 50


def show(suite: RuledSuite, stored_runs: StoredRuns) -> None:
    changes = suite.book.changes
    if not changes:
        text.paragraph("Nobody has changed these rules here yet.")
        return
    if last := rule_changes.undoable(suite):
        undo = partial(rule_dialogs.undo, suite, last)
        dialogs.button(f"Undo change {last.number}", undo, icon=":material/undo:")
    undone = {change.undoes for change in changes}
    rows = [_row(change, stored_runs) | {"is_undone": change.number in undone} for change in changes[-_MOST_CHANGES:]]
    text.draw_template("rules/history.html", changes=rows[::-1])
    if len(changes) > _MOST_CHANGES:
        text.caption(f"These are the last {_MOST_CHANGES} changes.")


def _row(change: Change, stored_runs: StoredRuns) -> JsonObject:
    what = changes_in_words(change.before.rules, change.after.rules)
    if change.after.judge and change.after.judge != change.before.judge:
        what.append(f"Judge · {change.after.judge.name}")
    return {
        "number": change.number,
        "when": local_time(change.at),
        "by": change.by,
        "undoes": change.undoes,
        "what": what or ["No rule changed, but some runs were scored otherwise."],
        "figures": [
            f"{stored_runs.name(stored_runs.by_id[run_id])}: {run.passed:,} of {run.scored:,}"
            for run_id, run in change.runs.items()
            if run_id in stored_runs.by_id
        ],
    }
