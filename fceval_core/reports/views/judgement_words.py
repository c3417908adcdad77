"""What the judge, a check or a reviewer said about a value, as the review table words it."""

from dataclasses import dataclass
from typing import Literal

from fceval_core.analysis import figures
from fceval_core.analysis.consultations import Asked
from fceval_core.jsontext import shorten
from fceval_core.model.judgement import CheckQuestion, Judgement, MeaningQuestion
from fceval_core.reviews.log import Entry

_LONGEST_REASON = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Said:
    headline: str
    tone: Literal["good", "bad", "caution", "muted"]
    reason: str = ""
    source: str = ""  # the judge's model, and what its answer cost


def same_or_different(holds: bool) -> str:
    return "same" if holds else "different"


def lines(asked: Asked) -> list[Said]:
    question, said = asked.question, asked.judgement
    if isinstance(question, CheckQuestion):
        return [_of_check(question, said)]
    found = [_of_reviewer(entry, said, counts=entry is asked.responses[-1]) for entry in asked.responses]
    if said or not found:
        found.insert(0, _of_judge(asked, question))
    if len({entry.action for entry in asked.responses}) > 1:
        found.append(Said(headline="⚠ Reviewers disagree. The last answer counts.", tone="caution"))
    return found


def _of_check(question: CheckQuestion, said: Judgement | None) -> Said:
    if said is None:
        return Said(headline=f"? The check {question.name} has not been run yet", tone="caution")
    return Said(
        headline=f"Check {question.name}: {'passed' if said.holds else 'failed'}",
        tone="good" if said.holds else "bad",
        reason=shorten(said.reason, _LONGEST_REASON),
    )


def _of_judge(asked: Asked, question: MeaningQuestion) -> Said:
    place = f" ({question.argument})" if asked.argument not in (None, question.argument) else ""
    if (said := asked.judgement) is None:
        return Said(headline=f"? Not judged yet{place}", tone="caution")
    is_overruled = asked.holds != said.holds
    return Said(
        headline=f"Judge{place}: {same_or_different(said.holds)}{', overruled' if is_overruled else ''}",
        tone="muted" if is_overruled else "good" if said.holds else "bad",
        reason=shorten(said.reason, _LONGEST_REASON),
        source=f"{said.by} · cost {figures.dollars(said.cost)}",
    )


def _of_reviewer(entry: Entry, said: Judgement | None, *, counts: bool) -> Said:
    holds = entry.action == "same"
    stance = ", agreeing" if said and said.holds == holds else ""
    return Said(
        headline=f"{entry.reviewer or 'A reviewer'}: {entry.action}{stance}",
        tone="muted" if not counts else "good" if holds else "bad",
    )
