"""A tool's schema seen one level at a time, with $ref, allOf, anyOf and oneOf worked out."""

from functools import cached_property

from fceval_core.jsontext import Json, JsonObject
from fceval_core.scoring.plain import surely_fits
from fceval_core.scoring.validation import Checker, follow_reference, matches

_COMBINERS = ("$ref", "allOf", "anyOf", "oneOf")
_MOST_BRANCHES = 64


def json_type(value: Json) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case str():
            return "string"
        case list():
            return "array"
    return "object"


def declared_types(branch: JsonObject) -> list[str]:
    declared = branch.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def types_of(branches: list[JsonObject]) -> list[str]:
    return list(dict.fromkeys(kind for branch in branches for kind in declared_types(branch)))


def fits_type(value: Json, branch: JsonObject) -> bool:
    declared = declared_types(branch)
    if not declared or json_type(value) in declared:
        return True
    return "integer" in declared and json_type(value) == "number" and value % 1 == 0


def required_names(branch: JsonObject) -> list[str]:
    required = branch.get("required")
    return required if isinstance(required, list) else []


def property_schema(branch: JsonObject, name: str) -> Json:
    named = [branch["properties"][name]] if name in branch.get("properties", {}) else []
    parts = named + [part for pattern, part in branch.get("patternProperties", {}).items() if matches(pattern, name)]
    return {"allOf": parts} if len(parts) > 1 else parts[0] if parts else branch.get("additionalProperties", {})


def is_optional(branch: JsonObject, name: str) -> bool:
    """Declared and not required. A key that the schema never mentions is not a parameter."""
    return name in branch.get("properties", {}) and name not in required_names(branch)


def item_schema(branch: JsonObject, index: int) -> Json:
    items = branch.get("items", {})
    leading = items if isinstance(items, list) else branch.get("prefixItems", [])
    if index < len(leading):
        return leading[index]
    return {} if isinstance(items, list) else items


def _merge(first: JsonObject, second: JsonObject) -> JsonObject:
    """Both schemas in one. Where they say different things, the nearer one (`first`) is kept."""
    merged = second | first
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = theirs | ours | shared
    if "required" in first and "required" in second:
        merged["required"] = required_names(first) + required_names(second)
    return merged


class ToolSchema:
    def __init__(self, root: JsonObject) -> None:
        self.root = root

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.root)

    def branches(self, part: Json, followed: tuple[str, ...] = ()) -> list[JsonObject]:
        """The plain schemas of which a value at this place must satisfy one."""
        if not isinstance(part, dict):
            return [{}]
        if not any(key in part for key in _COMBINERS):
            return [part]
        groups = [self.branches(member, followed) for member in part.get("allOf", ())]
        reference = part.get("$ref")
        if isinstance(reference, str) and reference not in followed:
            groups.append(self.branches(follow_reference(self.root, reference), (*followed, reference)))
        for key in ("anyOf", "oneOf"):
            if part.get(key):
                groups.append([branch for option in part[key] for branch in self.branches(option, followed)])
        flat = [{key: value for key, value in part.items() if key not in _COMBINERS}]
        for group in groups:
            flat = [_merge(ours, theirs) for ours in flat for theirs in group][:_MOST_BRANCHES]
        return flat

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
