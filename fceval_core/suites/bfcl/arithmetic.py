"""The expressions that BFCL's decoder hands to `eval`, worked out without it and within bounds."""

import ast
import operator
from collections.abc import Callable
from typing import Any

_LARGEST = 100_000  # bits of a number, or items of a sequence
_MOST_ENLARGING = 200  # operations in one reply, each of which may give a result of that size
_BINARY: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.BitAnd: operator.and_,
}
_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}
# Pure, and no larger in result than in input.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (abs, min, max, len, int, float, str)
}


def check_amount(reply: ast.expr) -> None:
    """Raises ValueError if the results in one reply could together fill the memory."""
    if sum(isinstance(node, ast.Mult | ast.Pow | ast.LShift) for node in ast.walk(reply)) > _MOST_ENLARGING:
        raise ValueError("too much arithmetic")


def evaluate(node: ast.expr | None) -> Any:
    """Raises ValueError for anything but arithmetic on literals, and Python's own errors for bad arithmetic."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items):
            return [evaluate(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(evaluate(item) for item in items)
        case ast.Dict(keys=keys, values=values):
            return {evaluate(key): evaluate(item) for key, item in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=sign, operand=operand):
            return _UNARY[type(sign)](evaluate(operand))
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in _BINARY:
            first, second = evaluate(left), evaluate(right)
            if _size_of_result(operation, first, second) > _LARGEST:
                raise ValueError("the result would be too large")
            return _BINARY[type(operation)](first, second)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(evaluate, arguments))
    raise ValueError("not arithmetic on literals")


def _size_of_result(operation: ast.operator, first: Any, second: Any) -> int:
    if isinstance(operation, ast.Mod) and isinstance(first, str | bytes):
        return _LARGEST + 1  # a format can ask for any width
    if isinstance(first, int) and isinstance(second, int):
        if isinstance(operation, ast.Pow):
            return (abs(first).bit_length() - 1) * second if second > 0 else 0
        return first.bit_length() + (second if isinstance(operation, ast.LShift) else second.bit_length())
    if isinstance(operation, ast.Mult):
        for sequence, times in ((first, second), (second, first)):
            if isinstance(sequence, str | bytes | list | tuple) and isinstance(times, int):
                return len(repr(sequence)) * times
    return 0
