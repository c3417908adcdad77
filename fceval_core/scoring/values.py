"""Comparing the arguments of one call with the ground truth, at every depth."""

from dataclasses import dataclass
from typing import TypeAlias

from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.truth import alternatives, first_choice, may_be_left_out
from fceval_core.model.verdict import Fault
from fceval_core.scoring import dates, scalars
from fceval_core.scoring.assignment import best_pairs
from fceval_core.scoring.schema import (
    ToolSchema,
    declared_types,
    fits_type,
    is_optional,
    item_schema,
    json_type,
    property_schema,
    required_names,
)

Path: TypeAlias = tuple[str | int, ...]
_STRING_RULES = ("format", "pattern")


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    path: Path
    fault: Fault
    expected: Json = None
    actual: Json = None
    # For a wrong type, the type wanted; otherwise the rule that was broken, if there is more to say.
    detail: str = ""

    @property
    def is_near_miss(self) -> bool:
        return any(_is_respelled(value, self.actual) for value in alternatives(self.expected))


def _is_respelled(expected: Json, actual: Json) -> bool:
    """The same value in another type or letter case, as "5" is for 5."""
    return str(expected).lower() == str(actual).lower()


@dataclass(frozen=True, slots=True, kw_only=True)
class _Place:
    """Where in the arguments a comparison has got to."""

    path: Path
    schema: Json
    descriptions: tuple[str, ...]  # nearest first

    def step(self, key: str | int, schema: Json, branch: JsonObject) -> "_Place":
        return _Place(
            path=(*self.path, key), schema=schema, descriptions=(str(branch.get("description", "")), *self.descriptions)
        )


class Comparer:
    def __init__(self, tool: Tool, options: ScoringOptions) -> None:
        self.schema = ToolSchema(tool.parameters)
        self._top = _Place(path=(), schema=tool.parameters, descriptions=(tool.description,))
        self._options = options

    def arguments(self, expected: JsonObject, actual: JsonObject) -> dict[str, list[Difference]]:
        """For each argument that either side has, how it differs. An empty list means it is right."""
        branches = self._branches(expected, actual, self._top)
        return min(
            (self._members(expected, actual, branch, self._top) for branch in branches),
            key=lambda members: sum(map(len, members.values())),
        )

    def _branches(self, expected: Json, actual: Json, place: _Place) -> list[JsonObject]:
        branches = self.schema.branches(place.schema)
        if len(branches) == 1:
            return branches
        return self.schema.branches_for(place.schema, actual, first_choice(expected))

    def _members(
        self, expected: JsonObject, actual: JsonObject, branch: JsonObject, place: _Place
    ) -> dict[str, list[Difference]]:
        members = {}
        for name in expected | actual:
            inner = place.step(name, property_schema(branch, name), branch)
            differences = self._member(name, expected, actual, branch=branch, place=inner)
            if differences is not None:
                members[name] = differences
        return members

    def _member(
        self, name: str, expected: JsonObject, actual: JsonObject, *, branch: JsonObject, place: _Place
    ) -> list[Difference] | None:
        """None when, in effect, neither side has this argument."""
        optional = is_optional(branch, name)
        truth, value = expected.get(name), actual.get(name)
        accepted = alternatives(truth) if name in expected else []
        skippable = name not in expected or may_be_left_out(truth) or (optional and None in accepted)
        defaults = self.schema.defaults(place.schema) if optional else []

        if name not in actual or (value is None and optional):
            if skippable:
                return None
            if any(not self._against_alternatives(truth, default, place) for default in defaults):
                return []
            detail = "optional" if optional else ""
            return [Difference(path=place.path, fault=Fault.MISSING_PARAMETERS, expected=truth, detail=detail)]
        if value is None and name in required_names(branch) and None not in accepted:
            return [Difference(path=place.path, fault=Fault.MISSING_PARAMETERS, expected=truth, detail="null")]
        if skippable and any(not self._against_alternatives(default, value, place) for default in defaults):
            return []
        if not accepted or (optional and accepted == [None]):
            declared = name in branch.get("properties", {name: {}})
            detail = "" if declared else "unknown"
            return [Difference(path=place.path, fault=Fault.EXTRA_PARAMETERS, actual=value, detail=detail)]
        return self._against_alternatives(truth, value, place)

    def _against_alternatives(self, truth: Json, actual: Json, place: _Place) -> list[Difference]:
        """The differences from the nearest of the alternatives."""
        outcomes = []
        for expected in alternatives(truth):
            for branch in self._branches(expected, actual, place):
                differences = self._against_one(expected, actual, branch, place)
                if not differences:
                    return []
                outcomes.append(differences)
        if not outcomes:
            return [Difference(path=place.path, fault=Fault.PARAMETER_VALUE_MISMATCH, expected=truth, actual=actual)]

        def distance(differences: list[Difference]) -> tuple[bool, bool, int]:
            """A sort key: another type is furthest, then another value as a whole, then more wrong parts."""
            differs_as_a_whole = differences[0].path == place.path
            is_another_type = differs_as_a_whole and differences[0].fault == Fault.TYPE_MISMATCH
            return is_another_type, differs_as_a_whole, len(differences)

        nearest = min(outcomes, key=distance)
        if nearest[0].path == place.path:  # name every alternative, not just the nearest
            return [
                Difference(
                    path=place.path, fault=nearest[0].fault, expected=truth, actual=actual, detail=nearest[0].detail
                )
            ]
        return nearest

    def _against_one(self, expected: Json, actual: Json, branch: JsonObject, place: _Place) -> list[Difference]:
        def differs(fault: Fault, detail: str = "") -> list[Difference]:
            return [Difference(path=place.path, fault=fault, expected=expected, actual=actual, detail=detail)]

        kind = json_type(actual)
        declared = declared_types(branch)
        if not fits_type(actual, branch) and (fits_type(expected, branch) or kind != json_type(expected)):
            wanted = declared if fits_type(expected, branch) else [json_type(expected)]
            return differs(Fault.TYPE_MISMATCH, next((name for name in wanted if name != "null"), "null"))
        if kind != json_type(expected):
            if declared and not _is_respelled(expected, actual):
                return differs(Fault.PARAMETER_VALUE_MISMATCH)
            return differs(Fault.TYPE_MISMATCH, json_type(expected))
        if kind == "object":
            members = self._members(expected, actual, branch, place)
            return [difference for differences in members.values() for difference in differences]
        if kind == "array":
            return self._array(expected, actual, branch, place)
        if expected == actual:
            return []
        if kind == "string":
            broken_rule = self._broken_string_rule(expected, actual, branch, place)
            return [] if broken_rule is None else differs(Fault.PARAMETER_VALUE_MISMATCH, broken_rule)
        tolerance = 0 if "enum" in branch or "const" in branch else self._options.tolerance
        if kind == "number" and scalars.same_number(expected, actual, tolerance):
            return []
        return differs(Fault.PARAMETER_VALUE_MISMATCH)

    def _array(self, expected: list[Json], actual: list[Json], branch: JsonObject, place: _Place) -> list[Difference]:
        whole = Difference(path=place.path, fault=Fault.PARAMETER_VALUE_MISMATCH, expected=expected, actual=actual)
        if len(expected) != len(actual):
            return [whole]

        def compare(wanted: int, given: int) -> list[Difference]:
            inner = place.step(given, item_schema(branch, given), branch)
            return self._against_alternatives(expected[wanted], actual[given], inner)

        indices = range(len(actual))
        differences = [difference for index in indices for difference in compare(index, index)]
        if differences and branch.get("uniqueItems") is True:
            grid = [[compare(wanted, given) for given in indices] for wanted in indices]
            pairs = best_pairs([[1 / (1 + len(cell)) for cell in row] for row in grid])
            return [difference for wanted, given in pairs for difference in grid[wanted][given]]
        if differences and sorted(map(repr, expected)) == sorted(map(repr, actual)):
            return [Difference(path=place.path, fault=whole.fault, expected=expected, actual=actual, detail="order")]
        return differences

    def _broken_string_rule(self, expected: str, actual: str, branch: JsonObject, place: _Place) -> str | None:
        """None when two unequal strings count as the same; otherwise the rule broken, or ""."""
        if "enum" in branch or "const" in branch:
            allowed = branch.get("enum", [branch.get("const")])
            if actual not in allowed:
                return "enum"
            if expected in allowed:  # else the truth misspells its own enum, and is compared as any text is
                return ""
        if self._options.exact_strings:
            return ""
        rules = {rule: branch[rule] for rule in _STRING_RULES if rule in branch}

        def fits(text: str) -> bool:
            return not rules or self.schema.checker.accepts(text, rules)

        if scalars.fold(expected) == scalars.fold(actual):
            return "format" if fits(expected) and not fits(actual) else None
        moment = dates.read_date(expected)
        if moment is None or moment != dates.read_date(actual):
            return ""
        if not fits(actual):
            return "format"
        for description in (str(branch.get("format", "")), str(branch.get("description", "")), *place.descriptions):
            if formats := dates.spelled_formats(description):
                return None if any(layout.fullmatch(actual.strip()) for layout in formats) else "format"
        return None
