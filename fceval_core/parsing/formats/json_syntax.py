"""JSON that stands in the text: a whole call, a list of calls, or the arguments after a tool's bare name."""

import re

from fceval_core import jsontext
from fceval_core.model.case import Call
from fceval_core.parsing import json_calls
from fceval_core.parsing.reading import LEFT_OVER, Format, Reading

_FIRST_KEY = re.compile(r'\{\s*+(?:"([^"\n]{1,200})"|\})')


def _read(reading: Reading, opening: re.Match[str]) -> int:
    text, start = reading.text, opening.start()
    closed = reading.closing_bracket(start)
    end = closed or reading.block_end(start)
    marked = reading.is_marked(start)
    try:
        # Only this stretch is given, since json counts the lines from the start of the text for each error.
        value = jsontext.loads(text[start:end])
        if jsontext.too_deep(value, jsontext.MAX_DEPTH + 4):
            raise ValueError("nested too deeply")
    except ValueError:
        cut_short = closed is None and _follows_call(reading, start)
        calls = json_calls.broken_calls_in(text[start:end], reading.tools, marked or cut_short)
        if not calls:  # a stray bracket or quote in prose must not hide the markup after it
            end = min(end, reading.block_end(start))
    else:
        calls = json_calls.calls_in(value, reading.tools, marked)
        if calls and (left_over := LEFT_OVER.match(text, end)):
            written = text[start : left_over.end()]
            calls = [
                Call(name=call.name, arguments="(same text)" if index else written) for index, call in enumerate(calls)
            ]
    if not calls and (name := _name_before(reading, start)):
        return reading.add_with_json(name, start)
    reading.calls += calls
    return end


def _follows_call(reading: Reading, start: int) -> bool:
    gap = reading.text_before(start)
    return bool(reading.calls) and start - len(gap) == reading.last_call_end and not gap.strip(", ;\t\r\n")


def _name_before(reading: Reading, start: int) -> str | None:
    """A server that drops special tokens leaves only this of Mistral's and DeepSeek's calls."""
    first_key = _FIRST_KEY.match(reading.text, start)
    if not first_key:
        return None
    before = reading.text_before(start)
    line = before.rstrip().removesuffix("```json").rstrip().rpartition("\n")[2].strip("` ")
    names = [line, line.removeprefix("function")]
    if line and before.endswith(line):  # touching its arguments, a name may end a sentence
        word = line.rpartition(" ")[2]
        names += [word, word.rpartition(".")[2]]
    name = next((name for name in names if name in reading.tools), None)
    if name and (first_key[1] is None or reading.expected(name).has_member(first_key[1])):
        return name
    return None


FORMAT = Format(opening=r"""\{\s*+["'\w}]|\[\s*+(?:"[^"\n]{1,100}"\s*+,\s*+)?\{""", read=_read, is_markup=False)
