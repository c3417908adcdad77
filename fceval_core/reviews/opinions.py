"""Each reviewer's label and note on a reply, and whose they are."""

from collections.abc import Sequence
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
