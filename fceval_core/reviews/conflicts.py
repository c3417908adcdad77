"""What happened to a case while a reviewer was looking at it, and what that rules out. Every function here is pure."""

from collections.abc import Sequence

from fceval_core.reviews import force, log
from fceval_core.reviews.force import Edition
from fceval_core.reviews.log import Action, Entry


def unseen(history: Sequence[Entry], seen: Sequence[Entry]) -> list[Entry]:
    known = {entry.id for entry in seen}
    return [entry for entry in history if entry.id not in known]


def is_overtaken(action: Action, *, history: Sequence[Entry], seen: Sequence[Entry], edition: Edition) -> bool:
    """Whether the action was chosen on grounds that no longer hold. `seen` is the history that the reviewer had."""
    before, now = force.correction_in(seen, edition), force.correction_in(history, edition)
    if action in log.LABELS:  # a label compares a reply with the ground truth
        return (before and before.truth) != (now and now.truth)
    if action == "restored" and any(entry.action == "flagged" for entry in unseen(history, seen)):
        return True
    return action in log.RULINGS and before != now


def resting_on(entry: Entry, history: Sequence[Entry]) -> Entry | None:
    """A later entry whose meaning would change if this one were undone."""
    if entry not in history or entry.action not in log.RULINGS or entry.action == "flagged":
        return None
    replaces_truth = entry.action in ("edited", "restored")
    for later in history[history.index(entry) + 1 :]:
        if later.action in (*log.CORRECTIONS, "restored") or (replaces_truth and later.action in log.LABELS):
            return later
    return None
