"""Checking rules against the tools that they are about, with no model."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from fceval_core.jsontext import Json
from fceval_core.model.case import Case, Tool
from fceval_core.model.rules import EVERY_TOOL, OWN_VALUE_CONDITIONS, Rules
from fceval_core.model.spec import DEFAULT_SEED
from fceval_core.model.truth import is_matcher, matcher
from fceval_core.readers.name_only import calls_of
from fceval_core.scoring.schema import ToolSchema, types_of
from fceval_core.scoring.suspects import matcher_conflict
from fceval_core.suites.base import Suite


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    rule: str  # its place in a rules file, such as "arguments.send_email.body"
    why: str


@dataclass(slots=True, kw_only=True)
class _Known:
    """What some cases say of their tools."""

    # By tool and then by argument, the types that it is declared with. None are, if any will do.
    types: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    _seen: dict[int, Tool] = field(default_factory=dict)  # by identity, as cases mostly share their tools

    def learn(self, case: Case) -> None:
        sources = dict(case.source_names)
        for tool in case.offered_tools:
            if id(tool) not in self._seen:
                self._seen[id(tool)] = tool
                declared = self.types.setdefault(sources.get(tool.name) or tool.name, {})
                for name, branches in ToolSchema(tool.parameters).parameters().items():
                    own, earlier = types_of(branches), declared.get(name)
                    declared[name] = own if earlier is None else list({*own, *earlier} if own and earlier else ())
        for call in calls_of(case):  # an open schema takes arguments that it does not list
            if call.name in self.types and not is_matcher(call.values):
                self.types[call.name] = {name: [] for name in call.values} | self.types[call.name]


def every_case(suite: Suite) -> Iterator[Case]:
    """A rule may be about a tool that a sample happens to lack."""
    yield from (listing.load() for listing in suite.listings(suite.info.every_category, DEFAULT_SEED))


def problems(rules: Rules, cases: Iterable[Case]) -> list[Problem]:
    """The forbidden tools come first: a slip there lets the worst calls pass."""
    if not (rules.arguments or rules.read_only or rules.returns or rules.forbidden):
        return []
    known = _Known()
    for case in cases:
        known.learn(case)
    by_rule: dict[str, Problem] = {}
    for problem in (*_with_tools(rules, known.types.keys()), *_with_arguments(rules, known)):
        by_rule.setdefault(problem.rule, problem)
    return list(by_rule.values())


def _hint(name: str, known: Collection[str]) -> str:
    by_letters = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower(), by_letters, n=1)
    return f"Did you mean {by_letters[nearest[0]]}?" if nearest else "Correct the name, or remove the rule."


def _with_tools(rules: Rules, tools: Collection[str]) -> Iterator[Problem]:
    named = {
        "forbidden": rules.forbidden,
        "read_only": rules.read_only,
        "returns": rules.returns.keys(),
        "arguments": [name for name in rules.arguments if name != EVERY_TOOL],
    }
    for key, names in named.items():
        for name in (name for name in names if name not in tools):
            effect = "nothing is forbidden by this rule" if key == "forbidden" else "this rule does nothing"
            yield Problem(rule=f"{key}.{name}", why=f"No case offers a tool {name}, so {effect}. {_hint(name, tools)}")
    for name in (name for name in rules.read_only if name in rules.forbidden):
        yield Problem(rule=f"read_only.{name}", why=f"{name} is forbidden too, which wins. Keep it in one list.")
    for name in (name for name in rules.returns if name not in rules.read_only):
        why = f"{name} is not read-only, so it never returns this. Add it to read_only, or remove the rule."
        yield Problem(rule=f"returns.{name}", why=why)


def _with_arguments(rules: Rules, known: _Known) -> Iterator[Problem]:
    for tool, by_argument in rules.arguments.items():
        if tool != EVERY_TOOL and tool not in known.types:
            continue
        reached = known.types if tool == EVERY_TOOL else {tool: known.types[tool]}
        names = {name for declared in reached.values() for name in declared}
        for argument, rule in by_argument.items():
            place = f"arguments.{tool}.{argument}"
            if argument not in names:
                yield Problem(rule=place, why=_no_such_argument(tool, argument, names))
            for each, declared in reached.items():
                is_overridden = each != tool and argument in rules.arguments.get(each, {})
                if not is_overridden and (conflict := _conflict(rule, declared.get(argument, []))):
                    yield Problem(rule=place, why=f"For {each}'s {argument}, {conflict}. Choose another matcher.")


def _no_such_argument(tool: str, argument: str, names: Collection[str]) -> str:
    lacking = "No tool has an argument" if tool == EVERY_TOOL else f"{tool} has no argument"
    is_a_path = argument.partition(".")[0] in names
    cure = "A rule is for a whole argument; put a matcher in the case instead." if is_a_path else _hint(argument, names)
    return f"{lacking} {argument}, so this rule does nothing. {cure}"


def _conflict(rule: Json, types: list[str]) -> str | None:
    asked = {rule: []} if rule in OWN_VALUE_CONDITIONS else rule
    return matcher_conflict(matcher(asked), sorted(types))
