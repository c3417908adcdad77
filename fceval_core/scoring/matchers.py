"""Whether a value meets a matcher's conditions. The caller has seen to it that the value fits its schema.

A question that has not been answered counts as met. The verdict lists it, and is pending unless it fails all the same.
"""

import json
from collections.abc import Callable

import regex

from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.model.judgement import CheckQuestion, Consultation, MeaningQuestion, Question
from fceval_core.model.plain_data import plain_data
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.truth import listed
from fceval_core.scoring import ranges, scalars
from fceval_core.scoring.assignment import best_pairs

_PATTERN_SECONDS = 1.0


class UnscorableError(Exception):
    """The case, and not the model, is why there is no verdict. The message names the cause and the cure."""


@plain_data
class Subject:
    """The call, or the reply, that holds a value."""

    request: str
    tool: str  # empty for the text of a reply
    arguments: JsonObject
    consulted: list[Consultation]  # each question that is asked about it is added here


@plain_data
class Context:
    """Where a value stands."""

    subject: Subject
    options: ScoringOptions
    argument: str | None  # the top-level one
    place: str  # as in `address.street`
    description: str
    is_declared_as_text: bool
    # Whether a truth accepts the item at this position of the value, if the value is a list.
    accepts_item: Callable[[Json, int], bool]


@plain_data
class Miss:
    condition: str
    reason: str = ""  # of the judge, or of a check


def first_miss(conditions: JsonObject, value: Json, context: Context) -> Miss | None:
    for name, asked in conditions.items():
        if name in ("check", "means"):
            if miss := _consult(name, asked, value, context):
                return miss
        elif not _holds(name, asked, value, context):
            return Miss(condition=name)
    return None


def _holds(name: str, asked: Json, value: Json, context: Context) -> bool:
    match name:
        case "contains":
            return isinstance(value, str | list) and all(_has(value, item, context) for item in listed(asked))
        case "excludes":
            return isinstance(value, str | list) and not any(
                _surely_has(value, item, context) for item in listed(asked)
            )
        case "regex":
            return _has_match(asked, _as_text(value))
        case "between":
            return ranges.holds(value, asked, is_declared_as_text=context.is_declared_as_text)
    return isinstance(value, list) and _has_just_these(asked, value, context)


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_compared(value: Json, options: ScoringOptions) -> str:
    return _as_text(value) if options.exact_strings else scalars.fold(_as_text(value))


def _has(value: str | list[Json], item: Json, context: Context) -> bool:
    if isinstance(value, str):
        return _as_compared(item, context.options) in _as_compared(value, context.options)
    return any(context.accepts_item(item, position) for position in range(len(value)))


def _surely_has(value: str | list[Json], item: Json, context: Context) -> bool:
    """Under `excludes`, the answer that lets the value pass is no. So an open question counts as that."""
    if isinstance(value, str):
        return _has(value, item, context)
    consulted = context.subject.consulted
    for position in range(len(value)):
        asked_before = len(consulted)
        if context.accepts_item(item, position) and all(each.judgement for each in consulted[asked_before:]):
            return True
    return False


def _has_match(pattern: str, text: str) -> bool:
    try:
        return regex.search(pattern, text, timeout=_PATTERN_SECONDS) is not None
    except TimeoutError:
        raise UnscorableError(
            f"the regex {show(pattern, 60)} ran for over {_PATTERN_SECONDS:g} s on this reply, and was stopped; "
            "simplify it, for example by removing a repeat that stands inside another"
        ) from None


def _has_just_these(items: list[Json], value: list[Json], context: Context) -> bool:
    if len(items) != len(value):
        return False
    grid = [[float(context.accepts_item(item, position)) for position in range(len(value))] for item in items]
    return all(grid[wanted][given] for wanted, given in best_pairs(grid))


def _consult(name: str, asked: str, value: Json, context: Context) -> Miss | None:
    subject = context.subject
    question: Question
    if name == "check":
        question = CheckQuestion(name=asked, value=value, arguments=subject.arguments)
    elif _as_compared(asked, context.options) == _as_compared(value, context.options):
        return None
    else:
        question = MeaningQuestion(
            request=subject.request,
            tool=subject.tool,
            argument=context.place,
            description=context.description,
            expected=asked,
            value=_as_text(value),
        )
    judgement = context.options.recall(question)
    subject.consulted.append(Consultation(question=question, judgement=judgement, argument=context.argument))
    if judgement is None or judgement.holds:
        return None
    return Miss(condition=name, reason=judgement.reason)
