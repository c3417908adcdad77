"""An argument's accepted values as a person types them: one a line, and text without quotes."""

import json
from collections.abc import Sequence

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, printable
from fceval_core.model.truth import ONE_OF, OPTIONAL, alternatives
from fceval_core.scoring.schema import fits_type, json_type

_HOW = {
    "integer": "a whole number, such as 3",
    "number": "a number, such as 2.5",
    "boolean": "true or false",
    "array": 'a list, such as ["a", "b"]',
    "object": 'an object, such as {"key": "value"}',
}


def _value(line: str, kinds: Sequence[str]) -> Json:
    """Raises ValueError if the line is none of `kinds`."""
    takes_text = not kinds or "string" in kinds
    try:
        value = jsontext.loads(line.lower() if line.lower() in ("true", "false") else line)
    except ValueError:
        if takes_text:
            return line
        raise
    if value is None or fits_type(value, {"type": kinds}):
        return value
    if takes_text:
        return line
    raise ValueError(json_type(value))


def _line(value: Json, kinds: Sequence[str]) -> str:
    plain = isinstance(value, str) and value.isprintable() and value == value.strip() != ""
    if plain and (not kinds or "string" in kinds) and _value(value, kinds) == value:
        return str(value)
    return printable(json.dumps(value, ensure_ascii=False))


def written(truth: Json, kinds: Sequence[str]) -> str:
    return "\n".join(_line(value, kinds) for value in alternatives(truth))


def read(name: str, text: str, optional: bool, kinds: Sequence[str], before: Sequence[Json] = ()) -> list[Json]:
    """The truth for one argument, in a list; an empty one if the argument should be left out.

    A line that still says what it said for one of the values `before` keeps that value, whatever its type.
    """
    unchanged = {_line(value, kinds): value for value in before}
    values = []
    for line in dict.fromkeys(filter(None, (line.strip() for line in text.split("\n")))):
        try:
            values.append(unchanged[line] if line in unchanged else _value(line, kinds))
        except ValueError:
            how = " or ".join(_HOW[kind] for kind in kinds if kind in _HOW)
            raise FcevalError(f"{name} should be {how}, not {jsontext.shorten(line, 40)}.") from None
    if len(values) > 1 or (values and optional):
        return [{ONE_OF: values} | ({OPTIONAL: True} if optional else {})]
    return values
