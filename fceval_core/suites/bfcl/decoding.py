"""Prompt-mode text as BFCL's decoder reads it, quirks included, but with nothing passed to `eval`."""

import ast
from typing import Any, TypeAlias

from fceval_core.parsing.python_calls import parse_expression
from fceval_core.suites.bfcl import arithmetic, official

# [{name: arguments}]. Values are Python's, not JSON's: the checker tells a tuple from a list.
Decoded: TypeAlias = list[dict[str, dict[Any, Any]]]


def decode(text: str, syntax: str) -> Decoded | None:
    """None where the official decoder fails, or returns something that is not a list of calls."""
    source = text.strip("`\n ")
    source = "[" * (not source.startswith("[")) + source
    source += "]" * (not source.endswith("]"))
    try:
        calls = python_calls(source) if syntax == "python" else official.parse(syntax, source[1:-1])
    except Exception as error:  # the harness counts any exception as a failure to decode
        if isinstance(error, ImportError | OSError):
            raise
        return None
    well_formed = isinstance(calls, list) and all(isinstance(v, dict) for call in calls for v in call.values())
    return calls if well_formed else None


def python_calls(source: str) -> Decoded:
    match parse_expression(source.strip().strip("'")):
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
