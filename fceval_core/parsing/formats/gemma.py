"""FunctionGemma and Gemma 4: call:NAME{KEY:VALUE,...}, with a special token on each side of a string."""

import re

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call
from fceval_core.parsing.reading import Format, Reading
from fceval_core.parsing.typed_values import Expected, literal_or_text

_BEGINS = r"<start_function_call>|<\|tool_call>"
_ENDS = r"<end_function_call>|<tool_call\|>"
_NAME = r"[\w.:/-]{1,200}+"
_HEADER = re.compile(rf"(?:(?:{_BEGINS})\s*+)?(?:call[: ] ?)?(?P<name>{_NAME})\s*+(?=[{{(]|{_ENDS})")
_QUOTE = re.compile(r'<escape>|<\|"\|>')
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SPACE = re.compile(r"\s*+")
_BARE_KEY = re.compile(r"[^][{}:,<\n]{1,200}+")
_BARE_VALUE = re.compile(r"[^][{},<]*+")
# The template puts no space after a separating comma. Where the quoting tokens are gone, that tells it from text.
_UNQUOTED_MEMBER = re.compile(r"(?:[^{},]++|,(?![\w.-]{1,200}+:))*+")
_UNQUOTED_ITEM = re.compile(r"(?:[^][{},]++|, )*+")


def _read(reading: Reading, opening: re.Match[str]) -> int:
    text, start = reading.text, opening.start()
    is_bare = opening[0].startswith("call:")
    header = _HEADER.match(text, start)
    if header is None:
        return reading.add_unreadable("", start, opening.end())
    name = header["name"]
    if is_bare and not (name in reading.tools or reading.is_marked(start)) and reading.text_before(start).strip():
        return header.end()
    if text.startswith("<", header.end()):
        reading.calls.append(Call(name=name, arguments={}))
        return header.end()
    parser = _Parser(text, header.end(), tokens_dropped=is_bare)
    try:
        reading.calls.append(Call.read(name, parser.members(reading.expected(name), depth=1)))
    except ValueError:
        return reading.add_unreadable(name, header.end(), parser.position)
    if text.startswith(("}", "]"), parser.position):
        reading.calls.pop()
        return reading.add_unreadable(name, header.end(), parser.position)
    return parser.position


class _Parser:
    """Raises ValueError where the text breaks the format, with `position` at that place."""

    def __init__(self, text: str, position: int, *, tokens_dropped: bool) -> None:
        self._text = text
        self.position = position
        self._tokens_dropped = tokens_dropped

    def members(self, expected: Expected, depth: int) -> JsonObject:
        members: JsonObject = {}
        self._require("{")
        while not self._take("}"):
            if members:
                self._require(",")
            key = self._quoted()
            if key is None:
                key = self._match(_BARE_KEY).strip()
            self._require(":")
            if not key or key in members:
                raise ValueError("a key is empty or repeated")
            members[key] = self._value(expected.member(key), depth, _UNQUOTED_MEMBER)
        return members

    def _items(self, expected: Expected, depth: int) -> list[Json]:
        items: list[Json] = []
        self._require("[")
        while not self._take("]"):
            if items:
                self._require(",")
            items.append(self._value(expected.item(len(items)), depth, _UNQUOTED_ITEM))
        return items

    def _value(self, expected: Expected, depth: int, unquoted_text: re.Pattern[str]) -> Json:
        if depth > jsontext.MAX_DEPTH:
            raise ValueError("nested too deeply")
        if (quoted := self._quoted()) is not None:
            return quoted
        if self._text.startswith("{", self.position):
            return self.members(expected, depth + 1)
        if self._text.startswith("[", self.position):
            return self._items(expected, depth + 1)
        if self._tokens_dropped and expected.declares("string"):
            return expected.value_of(self._match(unquoted_text))
        written = self._match(_BARE_VALUE).strip()
        if not written:
            raise ValueError("a value is missing")
        return literal_or_text(written)

    def _quoted(self) -> str | None:
        self._match(_SPACE)
        if quote := _QUOTE.match(self._text, self.position):
            end = self._text.find(quote[0], quote.end())
            if end < 0:
                raise ValueError("a string does not end")
            self.position = end + len(quote[0])
            return self._text[quote.end() : end]
        if self._text.startswith('"', self.position):
            return str(jsontext.loads(self._match(_JSON_STRING)))
        return None

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self.position)
        if found is None:
            raise ValueError("something else was expected")
        self.position = found.end()
        return found[0]

    def _take(self, mark: str) -> bool:
        self._match(_SPACE)
        if not self._text.startswith(mark, self.position):
            return False
        self.position += 1
        return True

    def _require(self, mark: str) -> None:
        if not self._take(mark):
            raise ValueError(f"{mark} was expected")


FORMAT = Format(opening=rf"{_BEGINS}|call:{_NAME}\{{", closing=_ENDS, read=_read)
