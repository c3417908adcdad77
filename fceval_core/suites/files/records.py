"""One row of a file as a case, or an error that says what is wrong with it."""

from collections.abc import Callable
from typing import TypeVar

from fceval_core import jsontext
from fceval_core.cases import ANY_CALL, ONE_OF, OPTIONAL, Answers, Call, Case, Message, Tool
from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.scoring.validation import schema_problem
from fceval_core.suites.files import python_types
from fceval_core.suites.files.lines import Row

COMPLEXITIES = ("simple", "multiple", "parallel", "parallel_multiple", "irrelevance", "relevance")
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "tool"}
_Value = TypeVar("_Value")


def reading(row: Row, read: Callable[[JsonObject], _Value]) -> _Value:
    """Run `read` on the row, and give any ValueError the row's place."""
    try:
        return read(row.fields)
    except ValueError as error:
        raise row.error(str(error)) from None


def identifier(fields: JsonObject, default: str | None = None) -> str:
    value = fields.get("id")
    if value is None and default is not None:
        return default
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"'id' should be text or a whole number, not {show(value, 40)}")
    return jsontext.printable(str(value).strip())


def complexity(fields: JsonObject) -> str:
    """From how many tools are offered and how many calls are expected."""
    expected = _answer_list(fields)
    if expected == ANY_CALL or not expected:
        return "relevance" if expected else "irrelevance"
    return COMPLEXITIES[(len(_listed(fields, "tools")) > 1) + 2 * (len(expected) > 1)]


def category(fields: JsonObject) -> str:
    named = fields.get("category")
    if isinstance(named, dict | list):
        raise ValueError(f"'category' should be text, not {show(named, 40)}")
    return jsontext.printable("" if named is None else str(named).strip()) or complexity(fields)


def case(fields: JsonObject, default_id: str) -> Case:
    if fields.get("turns"):
        raise ValueError("a case with 'turns' needs the tools of its own suite, so run it from there")
    conversation = messages(fields)
    tools = read_tools(fields)
    named = identifier(fields, default_id)
    return Case(named, conversation, tools, answers(fields), category(fields), other_answers=_other_answers(fields))


def _decoded(value: Json, what: str) -> Json:
    """xLAM keeps its lists as JSON inside strings."""
    if not isinstance(value, str):
        return value
    try:
        decoded = jsontext.loads(value)
    except ValueError as error:
        raise ValueError(f"{what} is text but not valid JSON ({error})") from None
    if jsontext.too_deep(decoded):
        raise ValueError(f"{what} is nested more than {jsontext.MAX_DEPTH} levels deep")
    return decoded


def _listed(fields: JsonObject, name: str) -> list[JsonObject]:
    if fields.get(name) is None:
        hint = " (use [] when no call is right)" if name == "answers" else ""
        raise ValueError(
            f"'{name}' is missing{hint}; the row has {', '.join(map(repr, list(fields)[:12])) or 'no fields'}"
        )
    value = _decoded(fields[name], f"'{name}'")
    items = [value] if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"'{name}' should be a list of objects, not {show(value, 40)}")
    return items


def messages(fields: JsonObject) -> tuple[Message, ...]:
    query = fields.get("query")
    if not fields.get("messages"):
        if not isinstance(query, str) or not query.strip():
            raise ValueError("a case needs a 'query' (the user's request, as text) or 'messages'")
        return (Message("user", query),)
    conversation: list[Message] = []
    unanswered: list[str] = []
    for position, entry in enumerate(_listed(fields, "messages")):
        role = _ROLES.get(str(entry.get("role")).lower())
        if role is None:
            raise ValueError(
                f"a message's role should be one of {', '.join(_ROLES)}, not {show(entry.get('role'), 40)}"
            )
        made = entry.get("calls") or entry.get("tool_calls") or []
        calls = tuple(read_calls(made, f"call_{position}_"))
        answered = str(entry.get("call_id") or entry.get("tool_call_id") or "") if role == "tool" else ""
        if role == "tool":
            if not unanswered or (answered and answered not in unanswered):
                raise ValueError("a tool message should answer a call of the assistant message before it")
            answered = answered or unanswered[0]
            unanswered.remove(answered)
        else:
            unanswered = [call.id for call in calls]
        conversation.append(Message(role, _text(entry.get("content")), calls, answered))
    if isinstance(query, str) and query.strip() and Message("user", query) not in conversation:
        conversation.append(Message("user", query))
    return tuple(conversation)


def _text(content: Json) -> str:
    if isinstance(content, list) and all(isinstance(p, dict) and isinstance(p.get("text"), str) for p in content):
        return "".join(part["text"] for part in content)
    if content is not None and not isinstance(content, str):
        raise ValueError(f"a message's content should be text, not {show(content, 40)}")
    return content or ""


def _unwrapped(entry: JsonObject, what: str) -> JsonObject:
    """OpenAI wraps tools and calls in {"type": "function", "function": ...}."""
    inner: JsonObject = entry["function"] if isinstance(entry.get("function"), dict) else entry
    if not isinstance(inner.get("name"), str):
        raise ValueError(f"{what} has no 'name': {show(entry, 60)}")
    return inner


def read_calls(value: Json, id_prefix: str = "") -> list[Call]:
    """Calls as a model made them: arguments that cannot be read are kept as they are."""
    calls = []
    for position, entry in enumerate(_listed({"calls": value}, "calls")):
        inner = _unwrapped(entry, "a call")
        call_id = id_prefix and str(entry.get("id") or f"{id_prefix}{position}")
        calls.append(Call.read(inner["name"], inner.get("arguments"), call_id))
    return calls


def read_tools(fields: JsonObject) -> tuple[Tool, ...]:
    return tuple(map(_tool, _listed(fields, "tools")))


def _tool(entry: JsonObject) -> Tool:
    inner = _unwrapped(entry, "a tool")
    name = inner["name"]
    written: Json = next((inner[key] for key in ("parameters", "input_schema", "inputSchema") if inner.get(key)), {})
    parameters = _decoded(written, f"'parameters' of tool '{name}'")
    if not name.strip() or not isinstance(parameters, dict):
        raise ValueError(f"tool '{name}' needs a name, and 'parameters' that are a JSON Schema object")
    flat = python_types.is_flat(parameters)
    schema = python_types.to_schema(parameters) if flat else parameters
    plainly_valid = flat and not any("enum" in parameter for parameter in parameters.values())
    if not plainly_valid and (problem := schema_problem(schema)):
        raise ValueError(f"the parameters of tool '{name}' are not a valid JSON Schema ({problem})")
    if schema.get("type", "object") != "object":
        raise ValueError(f"the parameters of tool '{name}' should have the type \"object\"")
    return Tool(name, str(inner.get("description") or ""), schema)


def _answer_list(fields: JsonObject) -> list[JsonObject] | str:
    written = fields.get("answers")
    is_any = isinstance(written, str) and written.strip(' "').lower() == ANY_CALL
    return ANY_CALL if is_any else _listed(fields, "answers")


def _other_answers(fields: JsonObject) -> tuple[Answers, ...]:
    others = _decoded(fields.get("other_answers") or [], "'other_answers'")
    if not isinstance(others, list) or not all(isinstance(other, list | str) for other in others):
        raise ValueError("'other_answers' should be a list of answers, each itself a list of calls")
    return tuple(answers({"answers": other}) for other in others)


def answers(fields: JsonObject) -> Answers:
    entries = _answer_list(fields)
    if isinstance(entries, str):
        return ANY_CALL
    calls = []
    for entry in entries:
        inner = _unwrapped(entry, "an answer")
        if "arguments" not in inner and (stray := inner.keys() - {"name", "id", "type"}):
            raise ValueError(f"the answer '{inner['name']}' has '{min(stray)}' where 'arguments' should be")
        call = Call.read(inner["name"], inner.get("arguments"))
        if not call.readable:
            raise ValueError(f"the arguments of the answer '{call.name}' should be a JSON object")
        _check_alternatives(list(call.values.values()))
        calls.append(call)
    return tuple(calls)


def _check_alternatives(value: Json) -> None:
    if isinstance(value, dict) and (ONE_OF in value or OPTIONAL in value):
        options = value.get(ONE_OF)
        well_formed = isinstance(options, list) and value.keys() <= {ONE_OF, OPTIONAL}
        if not well_formed or not isinstance(value.get(OPTIONAL, False), bool) or not (options or value.get(OPTIONAL)):
            example = f'{{"{ONE_OF}": ["a", "b"], "{OPTIONAL}": true}}'
            raise ValueError(f"alternatives are written {example}, not {show(value, 60)}")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_alternatives(item)
