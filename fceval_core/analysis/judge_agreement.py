"""How often a judge agrees with reviewers, and the random queue by which they find out."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from fceval_core.analysis import figures
from fceval_core.analysis.statistics import Share
from fceval_core.errors import FcevalError
from fceval_core.jsontext import digest
from fceval_core.query import overruled
from fceval_core.reviews import log
from fceval_core.reviews.log import Author, Entry
from fceval_core.reviews.opinions import belongs_to
from fceval_core.reviews.resolve import settle
from fceval_core.store import folder, judgements
from fceval_core.store.judgements import Judged

ROUND = 10  # judgements


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """Judgements that reviewers have answered, each once."""

    wrongly_accepted: Share  # of those that the judge found the same
    wrongly_refused: Share  # of those that it found different
    unsure: int  # left out, because the reviewer could not tell
    disagreements: Sequence[Entry]

    @property
    def agreed(self) -> Share:
        size = self.wrongly_accepted.of + self.wrongly_refused.of
        return Share(count=size - len(self.disagreements), of=size)


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    judge: str
    at_random: Sample  # answered in the queue, before seeing the judgement
    picked: Sample  # chosen by reviewers, who mostly choose what looks wrong


def judge_held(entry: Entry) -> bool:
    """Whether the judgement that the entry is about found the values the same."""
    return bool(entry.judgement and entry.judgement["holds"])


def _about(judge: str, responses: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in responses if entry.judgement and entry.judgement["by"] == judge]


def measure(judge: str) -> Agreement:
    """An answer from the queue counts as it was given: one that is changed after seeing the judge's is not blind."""
    responses = log.read().responses
    drawn = [entry for entry in _about(judge, responses) if entry.at_random]
    # A later reviewer's answer takes the place of an earlier one's, unless they could not tell.
    blind = {entry.question_key: entry for entry in sorted(drawn, key=lambda entry: entry.action != "unsure")}
    standing = _about(judge, (entry for each in settle(responses).values() for entry in each.responses))
    picked = {entry.question_key: entry for entry in standing if entry.question_key not in blind}
    return Agreement(judge=judge, at_random=_sample(blind.values()), picked=_sample(picked.values()))


def _sample(responses: Iterable[Entry]) -> Sample:
    given = list(responses)
    sure = [entry for entry in given if entry.action != "unsure"]
    accepted = [entry for entry in sure if judge_held(entry)]
    refused = [entry for entry in sure if not judge_held(entry)]
    return Sample(
        wrongly_accepted=Share(count=sum(entry.action == "different" for entry in accepted), of=len(accepted)),
        wrongly_refused=Share(count=sum(entry.action == "same" for entry in refused), of=len(refused)),
        unsure=len(given) - len(sure),
        disagreements=[entry for entry in sure if judge_held(entry) != (entry.action == "same")],
    )


def sentence(judge: str) -> str:
    """What is known of the judge with this model name, to stand beside a figure that rests on it."""
    found = measure(judge)
    sample, picked = found.at_random, found.picked.agreed
    if not sample.agreed.of:
        words = f"The judge {judge} has not been checked on a random sample of its judgements."
    else:
        words = (
            f"The judge {judge} agreed with reviewers on {sample.agreed.count:,} of {sample.agreed.of:,} "
            f"judgements drawn at random (likely {figures.interval(sample.agreed.interval)}): "
            f"it wrongly accepted {sample.wrongly_accepted.count:,} "
            f"and wrongly refused {sample.wrongly_refused.count:,}."
        )
        if sample.unsure:
            words += f" Reviewers could not tell on {sample.unsure:,} more."
    if picked.of:
        words += (
            f" Of {picked.of:,} that reviewers picked themselves, which is a biased sample, "
            f"they overruled {picked.of - picked.count:,}."
        )
    return words


@dataclass(frozen=True, slots=True, kw_only=True)
class Queue:
    """One reviewer's way through one judge's judgements. The review log is its only state, so it can be resumed."""

    answered: Sequence[Entry]  # by this reviewer
    left: int  # judgements that nobody has answered in the queue
    following: Judged | None


def queue(judge: str, person: Author) -> Queue:
    """A judgement that someone has picked in Review stays in the draw, or it would lack those that look wrong."""
    drawn = [entry for entry in _about(judge, log.read().responses) if entry.at_random]
    taken = {entry.question_key for entry in drawn}
    left = {key: each for key, each in judgements.by_judge().get(judge, {}).items() if key not in taken}
    # An order of their own for each browser or account, so that two reviewers seldom get the same question at once.
    first = min(left, key=lambda key: digest([person.account or person.browser, key]), default=None)
    return Queue(
        answered=[entry for entry in drawn if belongs_to(entry.author, person)],
        left=len(left),
        following=None if first is None else left[first],
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    run_id: str
    case_key: str


def where_asked(judge: str, question_keys: Sequence[str]) -> dict[str, Place]:
    """By the question's key. One is left out if its run has been deleted, or cannot be read."""
    recorded, found = judgements.by_judge().get(judge, {}), {}
    for run in folder.list_runs()[0]:
        if keys := [key for key in question_keys if key in recorded and recorded[key].run_id == run.id]:
            with suppress(FcevalError):
                for row in reversed(overruled.cases_in([run], [recorded[key].question.request for key in keys])):
                    found[keys[row["position"]]] = Place(run_id=run.id, case_key=row["case_key"])
    return found
