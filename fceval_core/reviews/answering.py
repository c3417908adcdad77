"""A reviewer's own answer to a question for the judge. It agrees with the judge, overrules it, or stands in for it."""

from dataclasses import asdict, dataclass

from fceval_core.jsontext import printable
from fceval_core.model.judgement import Judgement, MeaningQuestion
from fceval_core.reviews import log
from fceval_core.reviews.log import Author, Entry, Response


@dataclass(frozen=True, slots=True, kw_only=True)
class Put:
    """A question as it was put to a reviewer."""

    question: MeaningQuestion
    judgement: Judgement | None  # the judge's, if it has answered
    at_random: bool = False  # it was drawn at random, and the judgement was not shown
    case_key: str = ""  # of the case that was open, if one was
    case_id: str = ""


def answer(put: Put, response: Response, person: Author) -> Entry:
    """The second of a double click adds nothing, and gives the entry of the first."""
    said = put.judgement
    entry = Entry(
        action=response,
        case_key=put.case_key,
        case_id=put.case_id,
        reviewer=printable(person.name).strip(),
        browser=person.browser,
        account=person.account,
        question_key=put.question.key(),
        question=asdict(put.question),
        judgement={"holds": said.holds, "reason": said.reason, "by": said.by} if said else None,
        at_random=put.at_random,
    )
    with log.changing() as reviews:
        last = next((each for each in reversed(reviews.responses) if each.question_key == entry.question_key), None)
        return last if last and _content(last) == _content(entry) else log.append(entry)


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.action, entry.author, entry.judgement, entry.at_random
