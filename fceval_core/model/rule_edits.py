"""Rules taken one at a time, so that they can be listed, compared and edited."""

from collections.abc import Mapping
from typing import Final, Literal, NamedTuple

from fceval_core.jsontext import Json
from fceval_core.model.rules import Rules


class Subject(NamedTuple):
    """What one rule is about."""

    kind: Literal["arguments", "unlisted_optional", "read_only", "returns", "forbidden"]
    tool: str = ""
    argument: str = ""


UNLISTED_OPTIONAL: Final = Subject("unlisted_optional")


def entries(rules: Rules) -> dict[Subject, Json]:
    """A rule that only holds or does not, such as that a tool is forbidden, has the value True."""
    found: dict[Subject, Json] = {
        Subject("arguments", tool, argument): rule
        for tool, by_argument in rules.arguments.items()
        for argument, rule in by_argument.items()
    }
    if rules.unlisted_optional == "allow":
        found[UNLISTED_OPTIONAL] = True
    found |= {Subject("read_only", tool): True for tool in rules.read_only}
    found |= {Subject("returns", tool): result for tool, result in rules.returns.items()}
    return found | {Subject("forbidden", tool): True for tool in rules.forbidden}


def from_entries(found: Mapping[Subject, Json]) -> Rules:
    arguments: dict[str, dict[str, Json]] = {}
    for subject, rule in found.items():
        if subject.kind == "arguments":
            arguments.setdefault(subject.tool, {})[subject.argument] = rule
    return Rules(
        arguments=arguments,
        unlisted_optional="allow" if UNLISTED_OPTIONAL in found else "fail",
        read_only=tuple(sorted(subject.tool for subject in found if subject.kind == "read_only")),
        returns={subject.tool: result for subject, result in found.items() if subject.kind == "returns"},
        forbidden=tuple(sorted(subject.tool for subject in found if subject.kind == "forbidden")),
    )


def adding(rules: Rules, added: Mapping[Subject, Json]) -> Rules:
    return from_entries(entries(rules) | dict(added))


def filling_in(rules: Rules, further: Rules) -> Rules:
    """With each of the `further` rules whose subject has none yet."""
    return from_entries(entries(further) | entries(rules))


def without(rules: Rules, *removed: Subject) -> Rules:
    return from_entries({subject: rule for subject, rule in entries(rules).items() if subject not in removed})


def with_argument_rule(rules: Rules, *, tool: str, argument: str, rule: Json) -> Rules:
    """`rule` is what `$expect` would hold, or a bare `means` or `unordered`. None removes the argument's rule."""
    subject = Subject("arguments", tool, argument)
    return without(rules, subject) if rule is None else adding(rules, {subject: rule})


def differing(before: Rules, after: Rules) -> list[Subject]:
    old, new = entries(before), entries(after)
    return [each for each in old | new if (each in old, old.get(each)) != (each in new, new.get(each))]


def beyond(own: Rules, common: Rules) -> dict[Subject, Json]:
    """The rules in `own` that `common` lacks, or has otherwise."""
    found = entries(own)
    return {subject: found[subject] for subject in differing(common, own) if subject in found}


def carried_over(own: Rules, *, before: Rules, after: Rules) -> Rules:
    """For a run whose rules are `own`, when its suite's go from `before` to `after`.

    It takes `after`, and keeps each rule of its own that the change is not about.
    """
    changed = set(differing(before, after))
    return adding(after, {subject: rule for subject, rule in beyond(own, before).items() if subject not in changed})


def asks_for(rules: Rules, condition: Literal["means", "check"]) -> bool:
    every_rule = (rule for by_argument in rules.arguments.values() for rule in by_argument.values())
    return any(rule == condition or (isinstance(rule, dict) and condition in rule) for rule in every_rule)
