"""Expected calls, as JSON or as typed."""

import re

from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.model.case import ANY_CALL, Answers, Call
from fceval_core.readers import literals
from fceval_core.scoring import matcher_syntax

MOST_CALLS = 1000
_NO_CALL = re.compile(
    r"\(?(none|null|n/?a|no (tool|function)?[ _]?(call)?s?( (needed|expected|required))?|no_call|[-–—]|)\)?\.?",
    re.IGNORECASE,
)
_NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input", "tool_input", "tool_args")
_HOLDERS = ("tool_calls", "calls", "function_call", "function")
_AS_JSON = re.compile(r"""(?:<\w+>|```\w*|\s)*(?:\{|\[\s*[\]{"'“‘])""")


def says_no_call(text: str) -> bool:
    return _NO_CALL.fullmatch(text.strip()) is not None


def read(written: Json) -> Answers:
    if isinstance(written, str) and written.strip(' "').lower() == ANY_CALL:
        return ANY_CALL
    calls = _calls(written)
    if len(calls) > MOST_CALLS:
        raise ValueError(f"it expects more than {MOST_CALLS:,} calls")
    for call in calls:
        matcher_syntax.check_arguments(call.values)
    return tuple(calls)


def _calls(written: Json) -> list[Call]:
    if isinstance(written, list):
        return [call for item in written for call in _calls(item)]
    if isinstance(written, dict):
        return _from_object(written)
    if not isinstance(written, str):
        raise ValueError(f"'answers' should be a list of calls, not {show(written, 40)}")
    if says_no_call(written):
        return []
    if not _AS_JSON.match(written):
        return literals.typed_calls(written)
    try:
        values = literals.values_in(written)
    except ValueError as error:
        raise ValueError(f"'answers' is text but not valid JSON ({error})") from None
    return _calls(values)


def _from_object(entry: JsonObject) -> list[Call]:
    fields = {key.lower(): value for key, value in entry.items()}
    name_key = next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
    if name_key is None:
        if holder := next((key for key in _HOLDERS if isinstance(fields.get(key), list | dict)), None):
            return _calls(fields[holder])
        if len(entry) == 1 and not fields.keys() & _ARGUMENT_KEYS:
            return [with_arguments(*next(iter(entry.items())))]
        raise ValueError(f"an answer has no 'name': {show(entry, 60)}")
    name = fields[name_key]
    given = next((key for key in _ARGUMENT_KEYS if key in fields), None)
    if given is None and (stray := fields.keys() - {name_key, "id", "type", "call_id"}):
        raise ValueError(f"the answer '{name}' has '{min(stray)}' where 'arguments' should be")
    return [with_arguments(name, fields[given] if given else None)]


def with_arguments(name: str, written: Json) -> Call:
    """`written` is an object, that as text, or argument=value pairs."""
    if not name.strip():
        raise ValueError("an answer has an empty name")
    if isinstance(written, str):
        if says_no_call(written):
            return Call(name=name, arguments={})
        if not written.lstrip().startswith(("{", "[")):
            text = written.strip()
            return literals.typed_arguments(name, text[1:-1] if text[0] + text[-1] == "()" else text)
        written = literals.decoded(written, f"the arguments of '{name}'")
    call = Call.read(name, written)
    if not call.readable:
        raise ValueError(f"the arguments of the answer '{name}' should be a JSON object")
    return Call(name=name, arguments=call.values)
