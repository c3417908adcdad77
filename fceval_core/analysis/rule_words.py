"""Rules as a person reads them."""

from fceval_core.jsontext import Json, shorten, show
from fceval_core.model import rule_edits
from fceval_core.model.in_words import truth_in_words
from fceval_core.model.rule_edits import Subject
from fceval_core.model.rules import EVERY_TOOL, Rules
from fceval_core.model.truth import matcher


def argument_in_words(tool: str, argument: str) -> str:
    return f"every tool's {argument}" if tool == EVERY_TOOL else f"{tool}'s {argument}"


def accepted_in_words(rule: Json, schema: Json = None) -> str:
    """What a rule for an argument accepts."""
    if rule == "means":
        return "the expected meaning, in any words"
    if rule == "unordered":
        return "the expected items, in any order"
    return truth_in_words(matcher(rule), schema)


def result_in_words(result: Json) -> str:
    """What a look-up gets back."""
    if isinstance(result, dict) and result:
        return shorten(", ".join(f"{name}: {show(value)}" for name, value in result.items()), 200)
    return show(result)


def rule_in_words(subject: Subject, rule: Json) -> str:
    match subject.kind:
        case "arguments":
            return f"{argument_in_words(subject.tool, subject.argument)}: {accepted_in_words(rule)}"
        case "unlisted_optional":
            return "optional arguments that a case does not mention are allowed"
        case "read_only":
            return f"{subject.tool} is read-only"
        case "returns":
            return f"a look-up with {subject.tool} gets {result_in_words(rule)}"
    return f"{subject.tool} is forbidden"


def rules_in_words(entries: dict[Subject, Json]) -> str:
    return "; ".join(rule_in_words(subject, rule) for subject, rule in entries.items())


def changes_in_words(before: Rules, after: Rules) -> list[str]:
    old, new = rule_edits.entries(before), rule_edits.entries(after)
    return [
        f"{'Changed' if subject in old else 'Added'} · {rule_in_words(subject, new[subject])}"
        if subject in new
        else f"Removed · {rule_in_words(subject, old[subject])}"
        for subject in rule_edits.differing(before, after)
    ]
