"""The values that a ground truth accepts at one place."""

from typing import Final

from fceval_core.jsontext import Json

ONE_OF: Final = "$one_of"
OPTIONAL: Final = "$optional"


def lists_alternatives(truth: Json) -> bool:
    return isinstance(truth, dict) and ONE_OF in truth


def alternatives(truth: Json) -> list[Json]:
    """Every value that the ground truth accepts at this place."""
    if lists_alternatives(truth):
        return [value for option in truth[ONE_OF] for value in alternatives(option)]
    return [truth]


def may_be_left_out(truth: Json) -> bool:
    return lists_alternatives(truth) and bool(truth.get(OPTIONAL))


def first_choice(truth: Json) -> Json:
    """One plain value that the ground truth accepts."""
    value = next(iter(alternatives(truth)), None)
    if isinstance(value, dict):
        return {name: first_choice(item) for name, item in value.items() if alternatives(item)}
    if isinstance(value, list):
        return [first_choice(item) for item in value]
    return value
