"""Matchers as people type them in a sheet: `*`, `contains("refund")`, `between(500, 2000)`. Nothing is run.

Only a truth is read in this way. What a model wrote goes through `literals`, which knows no matchers.
"""

import ast
import json
import re
from collections.abc import Sequence
from difflib import get_close_matches

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call
from fceval_core.model.truth import (
    ANY,
    CONDITIONS,
    EXPECT,
    ONE_OF,
    OPTIONAL,
    is_matcher,
    lists_alternatives,
    matcher,
    may_be_left_out,
)
from fceval_core.parsing import python_calls
from fceval_core.readers import literals

WORDS = (*CONDITIONS, "one_of", "optional")
# Strings are matched only so that a star inside one stays text.
_STAR = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|\*(?=\s*+(?:[,)\]}]|$))""", re.DOTALL)
# Outside a raw string, Python reads a pattern's \b and \1 as control characters.
_PATTERN_ESCAPES = {8: r"\b"} | {number: rf"\{number}" for number in range(1, 7)}


class BadMatcherError(Exception):
    """It is plainly meant as a matcher. The message names the cause and the cure, but not the case."""


def arguments(name: str, text: str) -> Call:
    """The call `name(text)`. Raises ValueError if it is no call."""
    try:
        return literals.typed_arguments(name, text)
    except ValueError:
        if literals.has_bare_path(text):
            raise
        source = _as_python(text)
        call = python_calls.read_call(name, f"({source})", python_calls.ANY_KEYWORD, _truth)
        if call.readable:
            return call
        if is_matcher(whole := value(text)):
            return Call(name=name, arguments=whole)
        raise


def value(text: str) -> Json:
    """One value or matcher; None if the text is neither."""
    try:
        truth = _truth(python_calls.parse_expression(f"({_as_python(text)})"))
    except (ValueError, RecursionError):
        return None
    return None if jsontext.too_deep(truth) else truth


def _as_python(text: str) -> str:
    return _STAR.sub(lambda found: found[1] or ANY, literals.straightened(text))


def _truth(node: ast.expr | None) -> Json:
    match node:
        case ast.Name(id=word) if word.lower() == ANY:
            return matcher(ANY)
        case ast.Call(func=ast.Name(id=word), args=given, keywords=named):
            if word.lower() not in WORDS:
                raise _unknown(word)
            if named:
                raise BadMatcherError(f"{word}(...) takes values without names; remove what stands before each =")
            return _applied(word.lower(), given)
        case ast.BoolOp(op=ast.And(), values=parts):
            return _all_of([_truth(part) for part in parts])
        case ast.BinOp(op=ast.BitAnd(), left=left, right=right):
            return _all_of([_truth(left), _truth(right)])
        case ast.BoolOp(op=ast.Or()):
            raise BadMatcherError('\'or\' is not read; write one_of("this", "that")')
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_truth(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [python_calls.literal(key) for key in keys]
            if all(type(name) in (str, int) for name in names):
                return {str(name): _truth(item) for name, item in zip(names, values, strict=True)}
    return python_calls.literal(node)


def _unknown(word: str) -> BadMatcherError:
    nearest = get_close_matches(word.lower(), WORDS, n=1)
    hint = f" (did you mean '{nearest[0]}'?)" if nearest else ""
    return BadMatcherError(
        f"there is no matcher '{word}'{hint}; choose from *, {', '.join(WORDS)}, or put quotes around text"
    )


def _applied(word: str, given: Sequence[ast.expr]) -> JsonObject:
    if word == "check" and len(given) == 1 and isinstance(given[0], ast.Name):
        return matcher({word: given[0].id})
    try:
        values = [_truth(each) for each in given]
    except ValueError:
        raise BadMatcherError(f"what stands in {word}(...) cannot be read; put quotes around text and dates") from None
    match word, values:
        case "one_of", _:
            return {ONE_OF: values}
        case "between", [list() as ends]:
            return matcher({word: ends})
        case "between", _:
            return matcher({word: [None if end == matcher(ANY) else end for end in values]})
        case ("unordered", [list() as one]) | ("contains" | "excludes" | "means" | "check", [one]):
            return matcher({word: one})
        case "contains" | "excludes" | "unordered", _:
            return matcher({word: values})
        case "regex", [pattern]:
            return matcher({word: pattern.translate(_PATTERN_ESCAPES) if isinstance(pattern, str) else pattern})
        case "optional", [one]:
            inner: JsonObject = one if is_matcher(one) or lists_alternatives(one) else {ONE_OF: [one]}
            return inner | {OPTIONAL: True}
    raise BadMatcherError(f"{word}(...) takes one value, not {len(values)}")


def _all_of(parts: Sequence[Json]) -> JsonObject:
    conditions: JsonObject = {}
    for part in parts:
        if not is_matcher(part) or may_be_left_out(part) or not isinstance(part[EXPECT], dict):
            raise BadMatcherError(
                """'and' joins matchers, as in contains("a") and excludes("b"); put optional(...) around the whole"""
            )
        if repeated := conditions.keys() & part[EXPECT].keys():
            raise BadMatcherError(f'\'{min(repeated)}\' is given twice; write it once, as in contains("a", "b")')
        conditions |= part[EXPECT]
    return matcher(conditions)


def written_call(call: Call) -> str:
    """As a person would type it. Not every truth reads back from this, so the caller tries whether it does."""
    if is_matcher(call.values):
        return f"{call.name}({written(call.values)})"
    return f"{call.name}({', '.join(f'{name}={written(truth)}' for name, truth in call.values.items())})"


def written(truth: Json) -> str:
    if may_be_left_out(truth):
        required = {key: item for key, item in truth.items() if key != OPTIONAL}
        return f"optional({written(truth[ONE_OF][0] if len(truth.get(ONE_OF, ())) == 1 else required)})"
    if lists_alternatives(truth):
        return f"one_of({_each_written(truth[ONE_OF])})"
    if is_matcher(truth):
        expected = truth[EXPECT]
        return "*" if expected == ANY else " and ".join(_written_condition(*each) for each in expected.items())
    if isinstance(truth, dict):
        return "{" + ", ".join(f"{written(name)}: {written(item)}" for name, item in truth.items()) + "}"
    return f"[{_each_written(truth)}]" if isinstance(truth, list) else json.dumps(truth, ensure_ascii=False)


def _each_written(truths: Sequence[Json]) -> str:
    return ", ".join(map(written, truths))


def _written_condition(name: str, asked: Json) -> str:
    if name == "check":
        return f"check({asked})"
    return f"{name}({_each_written(asked) if isinstance(asked, list) and len(asked) > 1 else written(asked)})"
