"""A ground truth as a person reads it."""

from fceval_core.jsontext import Json, show
from fceval_core.model.case import Answers
from fceval_core.model.truth import alternatives, lists_alternatives, may_be_left_out

LONGEST_VALUE = 600  # characters


def truth_in_words(truth: Json) -> str:
    if lists_alternatives(truth):
        options = dict.fromkeys(truth_in_words(option) for option in alternatives(truth))
        return " or ".join([*options, *(["left out"] if may_be_left_out(truth) else [])])
    if isinstance(truth, dict):
        return "{" + ", ".join(f"{show(name)}: {truth_in_words(value)}" for name, value in truth.items()) + "}"
    if isinstance(truth, list):
        return "[" + ", ".join(map(truth_in_words, truth)) + "]"
    return show(truth, LONGEST_VALUE)


def answers_in_words(answers: Answers) -> str:
    if isinstance(answers, str) or not answers:
        return "any of the tools" if answers else "no call"
    return "\n".join(
        f"{call.name}({', '.join(f'{name}={truth_in_words(value)}' for name, value in call.values.items())})"
        for call in answers
    )
