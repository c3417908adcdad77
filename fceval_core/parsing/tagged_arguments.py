"""Arguments that each stand as plain text between two tags, as several XML-like formats write them.

None of them is XML: nothing is escaped, so a value may hold any markup, even its own closing tag.
"""

import re
from dataclasses import dataclass

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call
from fceval_core.parsing.reading import Reading
from fceval_core.parsing.typed_values import Expected, literal_or_text


@dataclass(frozen=True, slots=True, kw_only=True)
class Tags:
    # White space, and all that precedes a value. Has the group `name`, and `is_text` if the format says so itself.
    before_value: re.Pattern[str]
    after_value: re.Pattern[str]
    after_call: re.Pattern[str]  # white space, and what shows that the call is complete
    on_own_lines: bool  # the line breaks next to a value's tags are no part of it

    def add_call(self, reading: Reading, name: str, start: int) -> int:
        """Add the call whose first argument, if it has any, begins at `start`."""
        text = reading.text
        expected = reading.expected(name)
        position = start
        arguments: JsonObject = {}
        while tag := self.before_value.match(text, position):
            value_end = reading.find_end(tag.end(), self._value_end)
            closing = None if value_end is None else self.after_value.match(text, value_end)
            if closing is None or tag["name"].strip() in arguments:
                return reading.add_unreadable(name, start, tag.end())
            arguments[tag["name"].strip()] = self._value(tag, text[tag.end() : closing.start()], expected)
            position = closing.end()
        end = self.after_call.match(text, position)
        if end is None:
            return reading.add_unreadable(name, start, position)
        reading.calls.append(Call.read(name, arguments))
        return end.end()

    def _value_end(self, text: str, start: int, limit: int) -> int | None:
        """The first closing tag that the rest of a call follows, and that no tag inside the value has opened."""
        depth, position = 0, start
        for closing in self.after_value.finditer(text, start, limit):
            depth += self._openings_between(text, position, closing.start())
            position = closing.end()
            if depth:
                depth -= 1
            elif self.before_value.match(text, position) or self.after_call.match(text, position):
                return closing.start()
        return None

    def _openings_between(self, text: str, start: int, end: int) -> int:
        """A tag in the middle of a sentence is only mentioned, and opens nothing."""
        count = 0
        while (start := text.find("<", start, end)) >= 0:
            if text[start - 1] != " " and self.before_value.match(text, start, end):
                count += 1
            start += 1
        return count

    def _value(self, tag: re.Match[str], written: str, expected: Expected) -> Json:
        match tag.groupdict().get("is_text"):
            case "true":
                return written
            case "false":
                try:
                    return jsontext.loads(written)
                except ValueError:
                    return literal_or_text(written)
        if self.on_own_lines:
            line_break = "\r\n" if written.startswith("\r\n") else "\n"
            written = written.removeprefix(line_break).removesuffix(line_break)
        return expected.member(tag["name"].strip()).value_of(written)
