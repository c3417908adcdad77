"""Each reviewer's label and note on a reply, and which label counts. Every function here is pure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fceval_core.reviews import log
from fceval_core.reviews.log import Author, Entry


@dataclass(frozen=True, slots=True, kw_only=True)
class Opinion:
    """What one reviewer says about one reply: a label, a note, or both."""

    author: Author
    label: Entry | None
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """What all reviewers say about one reply."""

    opinions: list[Opinion]  # those with only a note, then those with a label, each from the earliest to the latest
    notes: list[Opinion]  # what is left to show if the labels are void and contradict the verdict
    is_void: bool  # the labels were given under another ground truth, so they change no verdict

    @property
    def leading(self) -> Opinion:
        """The one whose label counts, which is the latest. If nobody has given a label, the latest note."""
        return self.opinions[-1]


def disagree(opinions: Sequence[Opinion]) -> bool:
    return len({opinion.label.action for opinion in opinions if opinion.label}) > 1


def belongs_to(written_by: Author, person: Author) -> bool:
    """Whether `person` may change or remove what was written."""
    if written_by.account:
        return written_by.account == person.account
    if written_by.name:
        return written_by.name.casefold() == person.name.casefold()
    if written_by.browser:  # it stays theirs once they have given a name
        return written_by.browser == person.browser
    return person == log.NOBODY


def own(opinions: Sequence[Opinion], person: Author) -> Opinion | None:
    return next((opinion for opinion in reversed(opinions) if belongs_to(opinion.author, person)), None)


def on_each_reply(history: Sequence[Entry], in_force: Mapping[str, Sequence[Entry]] | None) -> dict[str, Standing]:
    """By reply key, for the history of one case.

    `in_force` has each reply's labels and removals that were given under the present ground truth. None stands for all.
    """
    said: dict[str, list[Entry]] = {}
    for entry in history:
        if entry.action in log.LABEL_CHANGES or entry.action == "noted":
            said.setdefault(entry.reply_key, []).append(entry)
    found = {
        reply: _standing(entries, entries if in_force is None else in_force.get(reply, ()))
        for reply, entries in said.items()
    }
    return {reply: standing for reply, standing in found.items() if standing.opinions}


def _standing(said: Sequence[Entry], in_force: Sequence[Entry]) -> Standing:
    labels = _labels_left(in_force)
    is_void = not labels and not any(map(_removes_every_label, in_force))
    if is_void:
        overtaken = _labels_left(said)
        labels = [label for label in overtaken if label.action == overtaken[-1].action]
    # A note holds under any ground truth. In format 1 it was a part of its label, and stands or falls with that.
    notes = _latest_of_each_author(entry for entry in said if entry.format > 1)
    return Standing(opinions=_paired(labels, notes), notes=_paired([], notes), is_void=is_void)


def _removes_every_label(entry: Entry) -> bool:
    """In format 1 a reply had one label, which anyone could remove."""
    return entry.action == "cleared" and entry.format == 1


def _labels_left(entries: Iterable[Entry]) -> list[Entry]:
    changes: list[Entry] = []
    for entry in entries:
        if _removes_every_label(entry):
            changes.clear()
        elif entry.action in log.LABEL_CHANGES:
            changes.append(entry)
    return [entry for entry in _latest_of_each_author(changes) if entry.action != "cleared"]


def _latest_of_each_author(entries: Iterable[Entry]) -> list[Entry]:
    latest: list[Entry] = []
    for entry in entries:
        latest = [earlier for earlier in latest if not belongs_to(earlier.author, entry.author)]
        latest.append(entry)
    return latest


def _paired(labels: Sequence[Entry], notes: Sequence[Entry]) -> list[Opinion]:
    """`notes` has each reviewer's latest entry, which always holds their whole note."""
    unpaired, labelled = list(notes), []
    for label in labels:
        latest = next((entry for entry in reversed(unpaired) if belongs_to(label.author, entry.author)), label)
        unpaired = [entry for entry in unpaired if entry is not latest]
        labelled.append(Opinion(author=latest.author, label=label, note=latest.note))
    return [Opinion(author=entry.author, label=None, note=entry.note) for entry in unpaired if entry.note] + labelled


def open_flags(history: Sequence[Entry]) -> list[Entry]:
    """Every flag on a case since it was last corrected or restored."""
    flags: list[Entry] = []
    for entry in history:
        if entry.action == "flagged":
            flags.append(entry)
        elif entry.action in log.RULINGS:
            flags.clear()
    return flags
