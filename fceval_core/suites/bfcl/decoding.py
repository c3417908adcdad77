"""Prompt-mode text as BFCL's decoder reads it, quirks included, but with nothing passed to `eval`."""

import ast
import json
import re
from typing import Any, TypeAlias

from fceval_core.errors import FcevalError
from fceval_core.model.case import Call
from fceval_core.model.transcript import Mode, Reply
from fceval_core.parsing.python_calls import parse_expression
from fceval_core.suites.bfcl import arithmetic, official

# [{name: arguments}]. Values are Python's, not JSON's: the checker tells a tuple from a list.
Decoded: TypeAlias = list[dict[str, dict[Any, Any]]]
_LIST_START, _LIST_END = re.compile(r"\[\s*\{"), re.compile(r"\}\s*\]")
_MOST_GRAMMAR_WORK = 20_000**2  # that of 20,000 characters with no white space


def is_text(reply: Reply, mode: Mode) -> bool:
    """Whether the reply's calls are to be read from its text."""
    return mode == "prompt" and not reply.calls


def decode_reply(reply: Reply, mode: Mode, syntax: str = "python", tagged: bool = False) -> Decoded | None:
    """None where the official decoder fails."""
    if is_text(reply, mode):
        return decode(reply.text, syntax, tagged)
    if not all(call.readable and call.slip != "blank arguments" for call in reply.calls):
        return None
    # A name that was not offered must not match the tool whose own name it is.
    return [{f"{call.name} (not offered)" if call.slip else call.name: call.values} for call in reply.calls]


def as_calls(decoded: Decoded) -> list[Call]:
    return [Call.read(name, _as_json(arguments)) for call in decoded for name, arguments in call.items()]


def _as_json(arguments: dict[Any, Any]) -> str:
    try:
        return json.dumps(arguments)
    except (TypeError, ValueError, RecursionError):
        return "(values that JSON cannot hold)"


def decode(text: str, syntax: str = "python", tagged: bool = False) -> Decoded | None:
    source = text.strip("`\n ")
    if not source.startswith("["):
        source = "[" + source
    if not source.endswith("]"):
        source += "]"
    try:
        calls = _parse(_between(source, "<TOOLCALL>", "</TOOLCALL>").strip() if tagged else source, syntax)
    except Exception as error:  # the harness counts any exception as a failure to decode
        if isinstance(error, ImportError | OSError | FcevalError):
            raise
        return None
    well_formed = isinstance(calls, list) and all(isinstance(v, dict) for call in calls for v in call.values())
    return calls if well_formed else None


def _between(text: str, opening: str, closing: str) -> str:
    start = text.index(opening) + len(opening)
    return text[start : text.index(closing, start)]


def _parse(source: str, syntax: str) -> Any:
    if syntax == "python":
        return python_calls(source)
    if syntax == "json":
        return _json_calls(source)
    if syntax.endswith("xml"):
        return official.parse(syntax, f"<functions>{_between(source, '<functions>', '</functions>')}</functions>")
    # On some broken programs, such as a run of "/*", tree-sitter goes over the whole text again for each token.
    if sum(map(len, source.split())) * len(source) > _MOST_GRAMMAR_WORK:
        raise ValueError("too long for a call")
    return official.parse(syntax, source[1:-1])


def _json_calls(source: str) -> Decoded:
    """The list ends at the first "}]". The official pattern finds the same place, but in exponential time."""
    if 0 <= source.find("[") < source.rfind("]"):
        source = source[source.find("[") : source.rfind("]") + 1]
    start = _LIST_START.search(source)
    if start and (end := _LIST_END.search(source, start.end())):
        source = source[start.start() : end.end()]
    try:
        listed = json.loads(source)
    except json.JSONDecodeError:
        return []
    return [{item["function"]: item["parameters"]} for item in listed if isinstance(item, dict)]


def python_calls(source: str) -> Decoded:
    expression = parse_expression(source.strip().strip("'"))
    if "*" in source or "<<" in source:
        arithmetic.check_amount(expression)
    match expression:
        case ast.Call() as call:
            return [_call(call)]
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_call(item) for item in items]
    raise ValueError("not a list of calls")


def _call(node: ast.expr) -> dict[str, dict[Any, Any]]:
    """Positional arguments are dropped without a word."""
    if not isinstance(node, ast.Call):
        raise ValueError("not a call")
    return {".".join(_dotted(node.func)): {keyword.arg: _value(keyword.value) for keyword in node.keywords}}


def _dotted(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Attribute):
        return [*_dotted(node.value), node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return "..." if value is ... else value
        case ast.UnaryOp(operand=ast.Constant(value=int() | float() | complex() as number)):
            return -number  # whatever the operator: +5 is read as -5
        case ast.Name(id=word):
            return word
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.BinOp():
            return arithmetic.evaluate(node)
        case ast.Call(keywords=keywords):
            return _call(node) if keywords else ast.unparse(node)
        case ast.Subscript(value=container, slice=index):
            return f"{ast.unparse(container)}[{ast.unparse(index)}]"
    raise ValueError("the official decoder does not read this kind of expression")
