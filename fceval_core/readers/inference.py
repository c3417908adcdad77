"""Draft tools, worked out from the calls that a file expects. No value goes into them: it would give answers away."""

from collections.abc import Iterable, Sequence

from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call, Tool
from fceval_core.model.truth import alternatives, conditions_of, is_matcher, may_be_left_out
from fceval_core.scoring.schema import json_type


def tools_from(calls: Iterable[Call], other_names: Iterable[str] = ()) -> tuple[Tool, ...]:
    uses: dict[str, list[JsonObject]] = {name: [] for name in other_names}
    for call in calls:
        seen = uses.setdefault(call.name, [])
        if not is_matcher(call.values):
            seen.append(call.values)
    return tuple(Tool(name=name, description="", parameters=_object(uses[name])) for name in sorted(uses))


def _object(seen: Sequence[JsonObject]) -> JsonObject:
    values: dict[str, list[Json]] = {}
    for each in seen:
        for name, value in each.items():
            values.setdefault(name, []).append(value)
    always = [
        name
        for name, own in values.items()
        if len(own) == len(seen) and not any(value is None or may_be_left_out(value) for value in own)
    ]
    return {"type": "object", "properties": {name: _schema(own) for name, own in values.items()}, "required": always}


def _schema(truths: Sequence[Json]) -> JsonObject:
    by_kind: dict[str, list[Json]] = {}
    for option in (option for truth in truths for option in alternatives(truth)):
        value = _of_its_type(conditions_of(option)) if is_matcher(option) else option
        if value is not None:
            by_kind.setdefault(json_type(value), []).append(value)
    options = [_of_kind(kind, values) for kind, values in sorted(by_kind.items())]
    if not options:
        return {}
    return options[0] if len(options) == 1 else {"anyOf": options}


def _of_its_type(conditions: JsonObject) -> Json:
    """A value of the type that a matcher asks for; None if several would do."""
    if "between" in conditions:
        return "" if any(isinstance(end, str) for end in conditions["between"]) else 0.5
    return conditions.get("unordered", conditions.get("means"))


def _of_kind(kind: str, values: list[Json]) -> JsonObject:
    if kind == "object":
        return _object(values)
    if kind == "array":
        return {"type": kind, "items": _schema([item for value in values for item in value])}
    return {"type": "integer" if kind == "number" and all(isinstance(value, int) for value in values) else kind}
