"""Differences in plain words, for a reader who does not read JSON for fun."""

from fceval_core.jsontext import Json, show
from fceval_core.model.truth import alternatives, first_choice
from fceval_core.model.verdict import Fault
from fceval_core.scoring.schema import json_type
from fceval_core.scoring.values import Difference, Path

_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "an integer",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_VALUE_WORDS = {"string": "the text ", "number": "the number ", "array": "the list ", "object": "the object "}
_BROKEN_RULES = {
    "enum": ("not an allowed value", ", which is not one of the tool's allowed values"),
    "format": ("wrong format", ", which is not in the format that the tool asks for"),
    "order": ("wrong order", ", in the wrong order"),
}


def accepted_values(truth: Json, limit: int = 80, most: int = 3) -> str:
    shown = list(dict.fromkeys(show(first_choice(value), limit) for value in alternatives(truth)))
    more = f" or {len(shown) - most} more" if len(shown) > most else ""
    return " or ".join(shown[:most]) + more


def _place(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def describe(difference: Difference) -> tuple[str, str]:
    """A note of a few words, and a sentence with no subject or full stop."""
    place, given = _place(difference.path), show(difference.actual)
    note, sentence = _describe(difference, place, given)
    return (f"{place}: {note}" if len(difference.path) > 1 else note), sentence


def _describe(difference: Difference, place: str, given: str) -> tuple[str, str]:
    expected = accepted_values(difference.expected)
    match difference.fault:
        case Fault.MISSING_PARAMETERS if difference.detail == "null":
            return "null, but required", f"sent null for {place}, which is required"
        case Fault.MISSING_PARAMETERS:
            return "missing", f"left out {place}" + (f"; expected {expected}" if expected else "")
        case Fault.EXTRA_PARAMETERS if difference.detail == "unknown":
            return "no such parameter", f"added {place} = {given}, which the tool does not have"
        case Fault.EXTRA_PARAMETERS:
            return "not asked for", f"added {place} = {given}, which the expected call does not have"
        case Fault.TYPE_MISMATCH:
            kind = json_type(difference.actual)
            wanted = _TYPE_WORDS.get(difference.detail, difference.detail)
            sent = "a fraction" if (kind, difference.detail) == ("number", "integer") else _TYPE_WORDS[kind]
            return (
                f"{sent}, not {wanted}",
                f"sent {place} as {_VALUE_WORDS.get(kind, '')}{given}; it should be {wanted}",
            )
    note, rule = _BROKEN_RULES.get(difference.detail, ("wrong value", ""))
    return note, f"sent {place} as {given}{rule}; expected {expected}"


def as_sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:] + "."
