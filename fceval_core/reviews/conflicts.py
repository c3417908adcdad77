"""What happened to a case while a reviewer was looking at it, and what that rules out. Every function here is pure."""

from collections.abc import Sequence
from dataclasses import replace

from fceval_core.reviews import force, log
from fceval_core.reviews.force import Edition
from fceval_core.reviews.log import Action, Entry


def unseen(history: Sequence[Entry], seen: Sequence[Entry]) -> list[Entry]:
    known = {entry.id for entry in seen}
    return [entry for entry in history if entry.id not in known]


def worth_telling(saved: Entry, missed: Sequence[Entry]) -> list[Entry]:
    """Of the entries that a reviewer missed, those that bear on what they have saved, with one for each label."""
    latest: dict[object, Entry] = {}
    for entry in missed:
        if entry.action in log.RULINGS:
            latest[entry.id] = entry
        elif saved.action in log.RULINGS or entry.reply_key == saved.reply_key:
            earlier = latest.get((entry.author, entry.reply_key))
            if earlier and entry.action == "noted":
                entry = replace(earlier, note=entry.note)
            latest[entry.author, entry.reply_key] = entry
    return list(latest.values())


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
