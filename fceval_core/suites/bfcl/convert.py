"""A BFCL entry as a case."""

from fceval_core.cases import ANY_CALL, ONE_OF, OPTIONAL, Answers, Call, Case, Message, Tool
from fceval_core.jsontext import Json, JsonObject
from fceval_core.suites.bfcl import official
from fceval_core.suites.bfcl.catalog import Entry

_LEFT_OUT = ""  # among BFCL's alternatives, the sign that an argument may be left out


def to_case(entry: Entry) -> Case:
    offered = official.native_tools(entry.functions, entry.category)
    tools = tuple(Tool(tool["name"], tool["description"], tool["parameters"]) for tool in offered)
    messages = tuple(Message(message["role"], message["content"]) for message in entry.turns[0])
    return Case(entry.id, messages, tools, _answers(entry), entry.category)


def typed_tool(function: JsonObject) -> Tool:
    """The tool with the types that its author meant. As offered, `any` and all of Java's become strings."""
    return Tool(function["name"], function["description"], _typed(function["parameters"]))


def _typed(schema: JsonObject) -> JsonObject:
    typed = {key: value for key, value in schema.items() if key != "type"}
    written = schema.get("type", "")
    if written not in ("any", ""):
        typed["type"] = official.json_types().get(written) or written.lower()
    if "properties" in schema:
        typed["properties"] = {name: _typed(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        typed["items"] = _typed(schema["items"])
    if typed.get("type") == "array" and not any(isinstance(item, list) for item in typed.get("enum", [[]])):
        typed["items"] = typed.get("items", {}) | {"enum": typed.pop("enum")}  # meant for the items
    return typed


def _answers(entry: Entry) -> Answers:
    if entry.category == "live_relevance":
        return ANY_CALL
    schemas = {function["name"]: function["parameters"] for function in entry.functions}
    return tuple(
        Call(name, _members(arguments, schemas.get(name, {})))
        for call in entry.truth
        for name, arguments in call.items()
    )


def _members(written: JsonObject, schema: JsonObject) -> JsonObject:
    """BFCL lists the alternatives for every argument, and for every key of an object."""
    members = {}
    for name, options in written.items():
        inner = schema.get("properties", {}).get(name, {})
        listed = options if isinstance(options, list) else [options]
        values = [_value(option, inner) for option in listed if option != _LEFT_OUT]
        optional = _LEFT_OUT in listed
        if optional and name in schema.get("required", ()) and inner.get("type") in ("string", "String"):
            values.append("")  # the only way to leave a required string out
        if not listed and inner.get("type") == "array":
            values.append([])  # an empty list where a list of one empty list was meant
        if len(values) == 1 and not optional:
            members[name] = values[0]
        elif values:
            members[name] = {ONE_OF: values} | ({OPTIONAL: True} if optional else {})
    return members


def _value(option: Json, schema: JsonObject) -> Json:
    if isinstance(option, list):
        return [_value(item, schema.get("items", {})) for item in option]
    if isinstance(option, dict) and all(isinstance(value, list) for value in option.values()):
        return _members(option, schema)
    return option
