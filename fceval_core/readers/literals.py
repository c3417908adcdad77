"""Values and calls as people type them: JSON or Python, with straight or curly quotes. Nothing is run."""

import json
import re
from collections.abc import Callable

from fceval_core import jsontext
from fceval_core.jsontext import Json, show
from fceval_core.model.case import Call
from fceval_core.parsing import brackets, python_calls

_ENDS_VALUE = r"(?=\s*(?:[,:;)\]}]|$))"
_LONGEST_CURLY = 20_000  # bounds the search for a closing quote that may not be there
_TOKEN = re.compile(
    r"""(?P<straight>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
    rf"|[“”„«](?P<double>.{{0,{_LONGEST_CURLY}}}?)[”“»\"]{_ENDS_VALUE}"
    rf"|[‘’‚](?P<single>.{{0,{_LONGEST_CURLY}}}?)[’‘']{_ENDS_VALUE}"
    r"|(?<![\w.])(?P<word>TRUE|FALSE|NULL|NONE)(?![\w(=])|(?P<space>\u00a0)|(?P<unclosed>[\"'“”„«‘’‚].*)",
    re.DOTALL,
)
_NAME = re.compile(r"[\s,;]*(?:(?:and|then|and then|->|→|[-*•]|\d+[.)])\s+)?([^()\[\]{}=,;\"'\n]{1,200}?)\s*\(")
_BARE_WORD = re.compile(r"[\s,;]*+(\w[\w.-]{0,200}+)(?= *+(?:[,;\n]|$))")
_GAP = re.compile(r"(?:[\s,;]|\\n)*")
_TAG = re.compile(r"</?(?:tool_?call|function_?call)s?>|<\|endoftext\|>|```(?:json|python)?", re.IGNORECASE)


def straightened(text: str) -> str:
    def plain(token: re.Match[str]) -> str:
        match token.lastgroup:
            case "double" | "single" as kind:
                return json.dumps(token[kind], ensure_ascii=False)
            case "word":
                return token[0].lower().replace("none", "null")
            case "space":
                return " "
        return token[0].replace("\n", "\\n") if token.lastgroup == "straight" else token[0]

    return _TOKEN.sub(plain, text)


def value(text: str) -> Json:
    """Raises ValueError, with what JSON's own reader objects to."""
    try:
        read = jsontext.loads(text)
    except ValueError as error:
        try:
            read = python_calls.literal(python_calls.parse_expression(straightened(text).strip()))
        except (ValueError, RecursionError):
            raise error from None
    if jsontext.too_deep(read):
        raise ValueError(f"it is nested more than {jsontext.MAX_DEPTH} levels deep")
    return read


def decoded(written: Json, what: str) -> Json:
    """Sheets, and data sets such as xLAM, keep their lists and objects inside strings."""
    try:
        return value(written) if isinstance(written, str) else written
    except ValueError as error:
        raise ValueError(f"{what} is text but not valid JSON ({error})") from None


def values_in(text: str) -> list[Json]:
    """Objects or lists one after another, with or without tags around them."""
    position, found = 0, []
    while opening := _GAP.match(text, position):
        position = opening.end()
        if tag := _TAG.match(text, position):
            position = tag.end()
            continue
        if position == len(text):
            break
        end = brackets.closing(text, position) if text[position] in "[{" else None
        found.append(value(text[position:end]))
        position = end or len(text)
    return found


def has_bare_path(text: str) -> bool:
    """After a backslash, a letter and a colon are part of a pattern instead."""
    return re.search(r"(?<![\w\\])[A-Za-z]:\\(?!\\)", text) is not None


def typed_arguments(name: str, text: str) -> Call:
    if has_bare_path(text):
        raise ValueError(f"a path in the arguments of {name} has single backslashes; write each one twice")
    call = python_calls.read_call(name, f"({straightened(text)})", python_calls.ANY_KEYWORD)
    if not call.readable:
        raise ValueError(
            f"the arguments of {name} cannot be read ({jsontext.shorten(text, 50)}); "
            'give each a name, and put quotes around text, as in city="Oslo" or id="007"'
        )
    return call


def typed_calls(
    text: str,
    with_arguments: Callable[[str, str], Call] = typed_arguments,
    bare_word: Callable[[str], Call] | None = None,
) -> list[Call]:
    """Calls written name(argument=value). Unlike a model's reply, the text may hold nothing else."""
    rest = straightened(text).strip().strip("`").strip()
    rest = rest[1:-1] if rest.startswith("[") and rest.endswith("]") else rest
    rest = rest.rstrip(",;. \n")
    position = 0
    calls = []
    while position < len(rest):
        named = _NAME.match(rest, position)
        end = brackets.closing(rest, named.end() - 1) if named else None
        if named and end:
            calls.append(with_arguments(named[1].strip(), rest[named.end() : end - 1]))
            position = end
        elif bare_word and (word := _BARE_WORD.match(rest, position)):
            calls.append(bare_word(word[1]))
            position = word.end()
        else:
            raise ValueError(
                f'{show(rest[position:].strip(), 50)} is not a call; write name(argument="value"), or JSON'
            )
    return calls
