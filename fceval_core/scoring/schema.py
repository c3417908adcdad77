"""A tool's schema seen one level at a time, with $ref, allOf, anyOf and oneOf worked out."""

from functools import cached_property

from fceval_core.jsontext import Json, JsonObject
from fceval_core.parsing.schemas import (
    branches_of,
    declared_types,
    fits_type,
    item_schema,
    json_type,
    property_schema,
    required_names,
)
from fceval_core.scoring.plain import surely_fits
from fceval_core.scoring.validation import Checker

__all__ = [
    "ToolSchema",
    "declared_types",
    "fits_type",
    "is_optional",
    "item_schema",
    "json_type",
    "property_schema",
    "required_names",
    "types_of",
]


def types_of(branches: list[JsonObject]) -> list[str]:
    return list(dict.fromkeys(kind for branch in branches for kind in declared_types(branch)))


def is_optional(branch: JsonObject, name: str) -> bool:
    """Declared and not required. A key that the schema never mentions is not a parameter."""
    return name in branch.get("properties", {}) and name not in required_names(branch)


class ToolSchema:
    def __init__(self, root: JsonObject) -> None:
        self.root = root

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.root)

    def branches(self, part: Json) -> list[JsonObject]:
        return branches_of(self.root, part)

    def parameters(self) -> dict[str, list[JsonObject]]:
        """The branches of each top-level parameter."""
        parts = {name: part for top in self.branches(self.root) for name, part in top.get("properties", {}).items()}
        return {name: self.branches(part) for name, part in parts.items()}

    def branches_for(self, part: Json, *values: Json) -> list[JsonObject]:
        """The branches that apply: those that the first of `values` to satisfy any does satisfy."""
        branches = self.branches(part)
        if len(branches) == 1:
            return branches
        branches = [branch for branch in branches if fits_type(values[0], branch)] or branches
        if len(branches) > 1:
            for value in values:
                valid = [b for b in branches if self.checker.accepts(self._without_nulls(value, b), b)]
                if valid:
                    return valid
        return branches

    def defaults(self, part: Json) -> list[Json]:
        """The default at this place, if there is one and it fits the declared type."""
        for branch in self.branches(part):
            if "default" in branch and self._fits_deeply(branch["default"], branch):
                return [branch["default"]]
        return []

    def _fits_deeply(self, value: Json, branch: JsonObject) -> bool:
        return fits_type(value, branch) and all(
            any(self._fits_deeply(item, inner) for inner in self.branches(item_schema(branch, index)))
            for index, item in enumerate(value if isinstance(value, list) else ())
        )

    def problem(self, arguments: JsonObject) -> str | None:
        """Why the arguments break the schema. Null for an optional parameter counts as left out."""
        if surely_fits(arguments, self.root) or self.checker.accepts(arguments):
            return None
        return self.checker.problem(self._tidy(arguments, self.root))

    def accepts_at(self, part: Json, value: Json) -> bool:
        """Whether the value fits one place of the schema."""
        return surely_fits(value, part) or self.checker.accepts(self._tidy(value, part), part)

    def _tidy(self, value: Json, part: Json) -> Json:
        if not isinstance(value, dict | list):
            return value
        return self._without_nulls(value, self.branches_for(part, value)[0])

    def _without_nulls(self, value: Json, branch: JsonObject) -> Json:
        if isinstance(value, list):
            return [self._tidy(item, item_schema(branch, index)) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {
                name: self._tidy(item, property_schema(branch, name))
                for name, item in value.items()
                if item is not None or not is_optional(branch, name)
            }
        return value
