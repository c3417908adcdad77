"""Which of a case's reviews are in force in a run. They can differ between runs, once its source has been changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from fceval_core.jsontext import digest
from fceval_core.model.case import Case
from fceval_core.reviews import log
from fceval_core.reviews.log import Entry


class Edition(NamedTuple):
    """A case as its source had it at some moment."""

    truth_key: str
    case_id: str
    read: str

    @classmethod
    def of(cls, case: Case, read: str = "") -> Self:
        """By default, as a run that started now would have it."""
        return cls(digest(case.truth()), case.id, read or log.now())

    def applies(self, entry: Entry) -> bool:
        """A review gives way once the source has been given another truth."""
        if entry.by_id and entry.case_id != self.case_id:
            return False
        return entry.source == self.truth_key or self.read <= entry.cases_read


@dataclass(frozen=True, slots=True, kw_only=True)
class InForce:
    correction: Entry | None
    labels: dict[str, list[Entry]]  # by reply key: the labels, and removals of one, that were given under this truth


def _last_edit(corrections: Sequence[Entry]) -> str:
    """The id of the edit that the truth rests on, if any. Accepting an answer adds to what was there."""
    for correction in reversed(corrections):
        if correction.action == "edited":
            return correction.id
        if correction.action == "excluded" or correction.widens:
            break
    return ""


def _replay(entries: Iterable[Entry]) -> InForce:
    corrections: list[Entry] = []
    said: list[tuple[Entry, str]] = []  # each with the edit that it was said under
    for entry in entries:
        if entry.action in log.CORRECTIONS:
            corrections.append(entry)
        elif entry.action == "restored":
            corrections = [each for each in corrections if each.source != entry.source]
        if entry.reply_key:
            said.append((entry, _last_edit(corrections)))
    edit = _last_edit(corrections)
    labels: dict[str, list[Entry]] = {}
    for entry, under in said:
        if under == edit and entry.action in log.LABEL_CHANGES:
            labels.setdefault(entry.reply_key, []).append(entry)
        elif under == edit and entry in corrections:
            labels.pop(entry.reply_key, None)
    return InForce(correction=corrections[-1] if corrections else None, labels=labels)


def in_force(history: Sequence[Entry], edition: Edition) -> InForce:
    own = _replay(filter(edition.applies, history))
    carried: dict[str, list[Entry]] = {}
    # Labels outlive a change that only brings the case's correction into its source.
    for source in sorted({entry.source for entry in history if entry.truth} - {edition.truth_key}):
        earlier = _replay(entry for entry in history if entry.source == source)
        if earlier.correction and digest(earlier.correction.truth) == edition.truth_key:
            carried = _joined(carried, earlier.labels)
    is_edited = own.correction and own.correction.truth and not own.correction.widens
    accepted = {entry.reply_key for entry in history if entry.action == "accepted" and edition.applies(entry)}
    kept = {reply: labels for reply, labels in carried.items() if not is_edited and reply not in accepted}
    return InForce(correction=own.correction, labels=_joined(kept, own.labels))


def _joined(first: dict[str, list[Entry]], second: dict[str, list[Entry]]) -> dict[str, list[Entry]]:
    return {reply: first.get(reply, []) + second.get(reply, []) for reply in first | second}


def correction_in(history: Sequence[Entry], edition: Edition) -> Entry | None:
    return _replay(filter(edition.applies, history)).correction


def correction_for(reviews: log.Reviews, key: str, edition: Edition) -> Entry | None:
    return correction_in(reviews.history.get(key, ()), edition)
