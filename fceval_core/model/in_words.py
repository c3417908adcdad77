"""A ground truth as a person reads it."""

from fceval_core.jsontext import Json, show
from fceval_core.model.case import Answers
from fceval_core.model.truth import alternatives, lists_alternatives, may_be_left_out

LONGEST_VALUE = 600  # characters


def truth_in_words(truth: Json) -> str:
    if lists_alternatives(truth):
        options = list(dict.fromkeys(truth_in_words(option) for option in alternatives(truth)))
        if may_be_left_out(truth):
            options.append("left out")
        return " or ".join(options)
    if isinstance(truth, dict):
        return "{" + ", ".join(f"{show(name)}: {truth_in_words(value)}" for name, value in truth.items()) + "}"
    if isinstance(truth, list):
        return "[" + ", ".join(map(truth_in_words, truth)) + "]"
    return show(truth, LONGEST_VALUE)


def answers_in_words(answers: Answers) -> str:
    if isinstance(answers, str):
        return "any of the tools"
    if not answers:
        return "no call"
    return "\n".join(
        f"{call.name}({', '.join(f'{name}={truth_in_words(value)}' for name, value in call.values.items())})"
        for call in answers
    )
