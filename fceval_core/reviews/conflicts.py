"""What happened to a case while a reviewer was looking at it, and what that rules out. Every function here is pure."""

from collections.abc import Sequence
from dataclasses import replace

from fceval_core.reviews import log
from fceval_core.reviews.log import Action, Entry
from fceval_core.reviews.resolve import InForce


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


def is_overtaken(action: Action, *, seen: InForce, now: InForce) -> bool:
    """Whether the action was chosen on grounds that no longer hold. `seen` is what the reviewer's page showed."""
    if action in log.LABELS:  # a label compares a reply with the ground truth
        return (seen.correction and seen.correction.truth) != (now.correction and now.correction.truth)
    if action in ("restored", "included") and unseen(now.flags, seen.flags):
        return True
    return action in log.RULINGS and (seen.correction, seen.exclusion) != (now.correction, now.exclusion)


def resting_on(entry: Entry, history: Sequence[Entry]) -> Entry | None:
    """A later entry whose meaning would change if this one were undone."""
    dependent: tuple[str, ...] = ()
    if entry.action in log.EXCLUSION_CHANGES:
        dependent = log.EXCLUSION_CHANGES
    elif entry.action == "accepted":
        dependent = (*log.CORRECTIONS, "restored")
    elif entry.action in ("edited", "restored"):
        dependent = (*log.CORRECTIONS, "restored", *log.LABELS)
    later = history[history.index(entry) + 1 :] if entry in history else []
    return next((each for each in later if each.action in dependent), None)
