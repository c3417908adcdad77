"""Ground truth that conflicts with its own tools."""

from collections.abc import Iterator

from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Call, Case
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.truth import alternatives, first_choice, may_be_left_out
from fceval_core.scoring.pairing import Toolbox


def truth_conflicts(case: Case) -> list[str]:
    """One phrase for each expected call that breaks its schema; a case with any is suspect."""
    toolbox = Toolbox(case.tools, ScoringOptions())
    conflicts = []
    for call in case.expected_calls:
        problems = (toolbox.problem(Call(name=call.name, arguments=arguments)) for arguments in _spellings(call.values))
        if problem := next(filter(None, problems), None) or undeclared(call, toolbox):
            conflicts.append(f"{call.name}: {problem}")
    return list(dict.fromkeys(conflicts))


def _spellings(truth: JsonObject) -> Iterator[JsonObject]:
    """The first choices, then each other alternative in turn, then the fewest arguments allowed."""
    first = first_choice(truth)
    yield first
    for name, value in truth.items():
        for alternative in alternatives(value)[1:]:
            yield first | {name: first_choice(alternative)}
    fewest = {name: value for name, value in first.items() if not may_be_left_out(truth[name])}
    if len(fewest) < len(first):
        yield fewest


def undeclared(call: Call, toolbox: Toolbox) -> str | None:
    declared: set[str] = set()
    for comparer in toolbox.comparers(call.name):
        for branch in comparer.schema.branches(comparer.schema.root):
            if "properties" not in branch or branch.get("additionalProperties") or "patternProperties" in branch:
                return None
            declared.update(branch["properties"])
    stray = [name for name in call.values if name not in declared]
    return f"the tool has no parameter {stray[0]!r}" if stray else None
