"""Java and JavaScript values, which BFCL has models write inside strings, as JSON values."""

import re

from fceval_core.jsontext import MAX_DEPTH, Json, JsonObject
from fceval_core.model.truth import alternatives
from fceval_core.parsing import brackets

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`"""
_NUMBER = re.compile(r"([+-]?(?:\d[\d_]{0,400}(\.\d*)?|(\.\d+))([eE][+-]?\d{1,2})?)[lLfFdDn]?")
_WORDS = {"true": True, "false": False, "null": None}
_GENERICS = r"(?:<[\w\s,.<>?\[\]]*>)?"
_LIST = re.compile(
    r"new\s+[\w.]+(?:\s*\[\s*\])+\s*\{(.*)\}|\[(.*)\]"
    r"|(?:java\.util\.)?(?:Arrays\.asList|List\.of|Collections\.singletonList|new\s+Array)\((.*)\)",
    re.DOTALL,
)
_COLLECTION = re.compile(
    rf"new\s+[\w.]*(List|Map|Hashtable)\s*{_GENERICS}\s*\((.*?)\)\s*(?:\{{\s*\{{(.*)\}}\s*\}})?", re.DOTALL
)
_MAP_OF = re.compile(r"(?:java\.util\.)?(?:Map\.of|Collections\.singletonMap)\((.*)\)", re.DOTALL)
_STEP = re.compile(r"(?:add|put)\s*\((.*)\)", re.DOTALL)
# Far beyond any ground truth. The patterns for collections take quadratic time on some text.
_LONGEST_COLLECTION = 2000  # characters
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read(source: str, schema: JsonObject, truths: list[Json]) -> Json:
    """The value of one argument. Text that is no literal, such as a variable's name, stays text."""
    if source in [value for truth in truths for value in alternatives(truth)]:
        return source
    wants_text = all(isinstance(value, str) for truth in truths for value in alternatives(truth))
    if wants_text and "type" not in schema:
        return source  # of any type: in quotes it would be a string, not the variable of that name
    if wants_text and schema["type"] == "string" and not re.fullmatch(_QUOTED, source.strip(), re.DOTALL):
        return source
    return _literal(source, schema, 0)


def _split(source: str, separator: str) -> list[str]:
    """The parts between separators that stand outside all brackets and quotes."""
    parts = []
    start = 0
    position = 0
    landmark = re.compile(rf"{_QUOTED}|(?<=\w){_GENERICS[:-1]}|[(\[{{]|{separator}", re.DOTALL)
    while found := landmark.search(source, position):
        position = found.end()
        if found[0] == separator:
            parts.append(source[start : found.start()])
            start = position
        elif found[0] in ("(", "[", "{"):
            position = brackets.closing(source, found.start()) or len(source)
    return [part.strip() for part in [*parts, source[start:]] if part.strip()]


def _literal(source: str, schema: JsonObject, depth: int) -> Json:
    text = source.strip()
    if re.fullmatch(_QUOTED, text, re.DOTALL):
        return re.sub(r"""\\(["'\\ntr])""", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
    if depth > MAX_DEPTH // 2 or (depth > 0 and schema.get("type") == "string"):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        digits = number[1].replace("_", "")
        return float(digits) if any(number.groups()[1:]) else int(digits)
    parsed = _container(text, schema) if len(text) <= _LONGEST_COLLECTION else None
    if isinstance(parsed, list):
        return [_literal(item, schema.get("items", {}), depth + 1) for item in parsed]
    if isinstance(parsed, dict):
        members = {str(_literal(key, {"type": "string"}, 1)): value for key, value in parsed.items()}
        return {
            key: _literal(value, schema.get("properties", {}).get(key, {}), depth + 1) for key, value in members.items()
        }
    return source


def _container(text: str, schema: JsonObject) -> list[str] | dict[str, str] | None:
    """The source text of a collection's members."""
    if listed := _LIST.fullmatch(text):
        return _split(listed[listed.lastindex or 0], ",")
    if paired := _MAP_OF.fullmatch(text):
        parts = _split(paired[1], ",")
        return _as_map([parts[index : index + 2] for index in range(0, len(parts), 2)])
    if built := _COLLECTION.fullmatch(text):
        kind, seed, steps = built.groups()
        if seed.strip():
            return _container(seed.strip(), schema)
        calls = [_STEP.fullmatch(step) for step in _split(steps or "", ";")]
        if not all(calls):
            return None
        members = [call[1] for call in calls if call]
        return members if kind == "List" else _as_map([_split(member, ",") for member in members])
    if text.startswith("{") and brackets.closing(text, 0) == len(text):
        parts = _split(text[1:-1], ",")
        if schema.get("type") == "array":
            return parts
        return _as_map([_key_and_value(part) for part in parts])
    return None


def _key_and_value(member: str) -> list[str]:
    found = re.match(rf"({_QUOTED}|[\w$.-]+)\s*:(.+)", member, re.DOTALL)
    return list(found.groups()) if found else [member]


def _as_map(pairs: list[list[str]]) -> dict[str, str] | None:
    return {pair[0]: pair[1] for pair in pairs} if all(len(pair) == 2 for pair in pairs) else None
