"""Calls written in Python's syntax. Only literals are read: the text is parsed, never run."""

import ast
import math
import re
import warnings
from collections.abc import Callable

from fceval_core.jsontext import Json
from fceval_core.model.case import Call

_JSON_LITERALS = {"true": True, "false": False, "null": None}
# Strings are matched only so that nothing inside them is taken for a keyword, and escapes so that they open no string.
_BEFORE_KEYWORD = r"""(?s)("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\\.)|(?<=[(,])(\s*+)"""
_KEYWORD = re.compile(_BEFORE_KEYWORD + r"([$@]?[^\W\d][\w.-]*+(?:\[\w*\])*)(?=\s*=(?!=))")
ANY_KEYWORD = re.compile(
    _BEFORE_KEYWORD + r"([\w$@][\w$.\[\]/: -]{0,100}?)(?=\s*=(?!=))"
)  # data sets have "Start Date"


def parse_expression(source: str) -> ast.expr:
    """Raises ValueError for whatever Python's parser refuses."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an odd escape in a model's string is not our warning
            return ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(str(error)) from None


def read_call(
    name: str,
    parenthesised: str,
    keyword: re.Pattern[str] = _KEYWORD,
    value_of: Callable[[ast.expr], Json] | None = None,
) -> Call:
    """The call `name(...)`, given the text from its opening to its closing parenthesis."""
    value_of = value_of or literal
    # Tools name parameters "from" or "max-results", which Python would refuse.
    keywords: list[str] = []

    def stand_in(match: re.Match[str]) -> str:
        if match[1]:
            return match[0]
        keywords.append(match[3])
        return f"{match[2]}k{len(keywords) - 1}"

    try:
        node = parse_expression("f" + keyword.sub(stand_in, parenthesised))
        if not isinstance(node, ast.Call):
            raise ValueError("not a call")
        if len(node.args) == 1 and isinstance(node.args[0], ast.Dict) and not node.keywords:
            return Call.read(name, value_of(node.args[0]))
        arguments = {keywords[int(str(item.arg)[1:])]: value_of(item.value) for item in node.keywords}
        if node.args or len(arguments) < len(node.keywords):
            raise ValueError("an argument has no name of its own")
        return Call.read(name, arguments)
    except (ValueError, IndexError, RecursionError):
        return Call(name=name, arguments=parenthesised)


def literal(node: ast.expr | None) -> Json:
    match node:
        case ast.Constant(value=str() | None as value):
            return value
        case ast.Constant(value=int() as value) if value.bit_length() < 14_000:  # json's own limit
            return value
        case ast.Constant(value=float() as value) if math.isfinite(value):
            return value
        case ast.Name(id=word) if word in _JSON_LITERALS:
            return _JSON_LITERALS[word]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            number = literal(operand)
            if type(number) in (int, float):
                return -number if isinstance(sign, ast.USub) else number
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [literal(key) for key in keys]
            if all(type(name) in (str, int) for name in names):
                return {str(name): literal(item) for name, item in zip(names, values, strict=True)}
    raise ValueError("not a literal")
