"""Calls written as JSON."""

import re
from collections.abc import Collection

from fceval_core.jsontext import Json
from fceval_core.model.case import Call

_NAME_KEYS = ("name", "function", "tool", "tool_name", "function_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params")
_WRAPPER_KEYS = ("tool_calls", "function_calls", "calls", "tool_call", "function_call", "function")
_ENVELOPE_KEYS = {"type", "id", "call_id"}

_NAME = re.compile(rf"""["']?\b(?:{"|".join(_NAME_KEYS)})["']?\s*:\s*["']([^"'\n]{{1,200}})["']""")
_KEY_OF_OBJECT = re.compile(r"""\{\s*+["']([^"'\n]{1,200}+)["']\s*+:\s*+\{""")
_ARGUMENTS = re.compile(r"""["']?\b(?:arguments|parameters)["']?\s*:""")


def calls_in(value: Json, tools: Collection[str], marked: bool) -> list[Call]:
    """The calls that a JSON value spells. Unless `marked` as a call, ordinary data is left alone."""
    if isinstance(value, list):
        if value and isinstance(value[0], str) and value[0] in tools:
            return [Call(name=value[0], arguments=f"{value[1:]} (a list, not a call)")]
        # In a list that holds a call, whatever else stands there was meant as one.
        found = [calls_in(item, tools, marked) for item in value]
        if not marked and any(found) and not all(found):
            return calls_in(value, tools, marked=True)
        return [call for calls in found for call in calls]
    call = _call(value, tools, marked) if isinstance(value, dict) else None
    if call is not None:
        return [call]
    if isinstance(value, dict):
        for key in _WRAPPER_KEYS:
            if isinstance(value.get(key), list | dict):
                return calls_in(value[key], tools, marked)
    return [Call(name="", arguments=str(value))] if marked and value else []


def _call(value: dict[str, Json], tools: Collection[str], marked: bool) -> Call | None:
    name_key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if name_key is None:
        if len(value) == 1 and (name := next(iter(value))) in tools and isinstance(value[name], dict):
            return Call.read(name, value[name])
        return None
    name = value[name_key]
    argument_key = next((key for key in _ARGUMENT_KEYS if key in value), None)
    if argument_key is not None:
        is_definition = argument_key == "parameters" and "description" in value
        is_call = marked or (not is_definition and (name in tools or argument_key in _ARGUMENT_KEYS[:2]))
        return Call.read(name, value[argument_key]) if is_call else None
    if not marked and (name not in tools or "description" in value):
        return None
    stray = {key: item for key, item in value.items() if key != name_key and key not in _ENVELOPE_KEYS}
    return Call(name=name, arguments=f"{stray} (not under an 'arguments' key)" if stray else {})


def broken_calls_in(fragment: str, tools: Collection[str], marked: bool) -> list[Call]:
    """The calls that a stretch of invalid JSON set out to make, each with unreadable arguments."""
    names = list(_NAME.finditer(fragment))
    begun = [
        match[1]
        for match in names
        if match[1] in tools or _ARGUMENTS.match(fragment[match.end() : match.end() + 80].lstrip(", \t\r\n"))
    ]
    begun = begun or [name for name in _KEY_OF_OBJECT.findall(fragment) if name in tools]
    if not begun and marked:
        begun = [names[0][1] if names else ""]
    return [Call(name=name, arguments=fragment if index == 0 else "(same text)") for index, name in enumerate(begun)]
