"""One pass over a reply's text, from left to right, picking out whatever is a call."""

import re
from collections.abc import Collection
from functools import lru_cache

from fceval_core import jsontext
from fceval_core.cases import Call
from fceval_core.parsing import brackets, json_calls, python_calls

_MARKER = r"<(?i:tool_?calls?|function_?calls?)>|\[TOOL_CALLS\]|<\|python_tag\|>"
_MARKER_END = re.compile(r"</(?i:tool_?calls?|function_?calls?|function)>|<\|eo[mt]_id\|>|```|" + _MARKER)
_FENCE = re.compile(r"\s*(?:```[a-z_]*\s*)?")
_NAME_THEN_JSON = re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{)")
_JSON_START = r"""\{\s*["'\w]|\[\s*\{"""
_KEYWORD_FIRST = re.compile(r"\(\s*(?:[^\W\d][\w.-]*\s*=(?!=)|\{)")
_WRAPPING = "`[], ;\t\r\n"


@lru_cache(maxsize=256)
def _landmarks(odd_names: tuple[str, ...]) -> re.Pattern[str]:
    names = "".join(f"{re.escape(name)}|" for name in odd_names)
    return re.compile(
        r"(?P<think><think(?:ing)?>)|(?P<thought></think(?:ing)?>)"
        rf"|(?P<marker>{_MARKER})|<function=(?P<tagged>[^<>\n]+)>|(?P<json>{_JSON_START})"
        rf"|(?<![\w.])(?P<python>{names}[^\W\d][\w.]*+)\("
    )


def read_calls(text: str, tools: Collection[str]) -> tuple[Call, ...]:
    """The calls in `text`. One that was begun but cannot be read has text for arguments."""
    return tuple(_Reader(text, tools).read()) if text else ()


class _Reader:
    def __init__(self, text: str, tools: Collection[str]) -> None:
        self.text = text
        self.tools = tools
        self.calls: list[Call] = []
        self.marked_until = 0  # a marker vouches for whatever starts before this position
        self.last_call_end = 0
        odd = [name for name in tools if not re.fullmatch(r"[^\W\d][\w.]*", name)]
        self.landmarks = _landmarks(tuple(sorted(odd, key=len, reverse=True)))

    def read(self) -> list[Call]:
        position = 0
        while found := self.landmarks.search(self.text, position):
            position = max(self._take(found), found.start() + 1)
        return self.calls

    def _take(self, found: re.Match[str]) -> int:
        """Read what starts at a landmark, and return where reading goes on."""
        match found.lastgroup:
            case "think":
                end = self.text.find("</" + found[0][1:], found.end())
                return len(self.text) if end < 0 else end + len(found[0]) + 1
            case "thought":  # the template opened the block, so all so far was thinking
                self.calls.clear()
                self.last_call_end = found.end()
                return found.end()
            case "marker":
                return self._after_marker(found.end())
            case "tagged":
                return self._arguments(found["tagged"].strip(), self._skip_fence(found.end()))
            case "json":
                return self._json(found.start())
            case _:
                return self._python(found["python"], found.start(), found.end() - 1)

    def _skip_fence(self, position: int) -> int:
        skipped = _FENCE.match(self.text, position)
        return skipped.end() if skipped else position

    def _block_end(self, position: int) -> int:
        end = _MARKER_END.search(self.text, position)
        return end.start() if end else len(self.text)

    def _after_marker(self, position: int) -> int:
        start = self._skip_fence(position)
        if named := _NAME_THEN_JSON.match(self.text, start):
            return self._arguments(named[1], named.end())
        self.marked_until = end = self._block_end(start)
        body = self.text[start:end]
        opening = self.landmarks.search(body)
        if opening and not body[: opening.start()].strip(_WRAPPING):
            return start
        if not body.strip(_WRAPPING + "{}") and (body.strip() or end < len(self.text)):
            return end  # an empty list or an empty block declines to call
        first_word = re.split(r"[\s<]", body, maxsplit=1)[0]
        if first_word in self.tools:
            self.calls.append(Call(first_word, body))
        else:
            self.calls += json_calls.broken_calls_in(body, self.tools, marked=True)
        return end

    def _arguments(self, name: str, start: int) -> int:
        """A call whose name stood before its JSON arguments."""
        try:
            value, end = jsontext.load_prefix(self.text, start)
        except ValueError:
            end = self._block_end(start)
            value = self.text[start:end]
        self.calls.append(Call.read(name, value))
        return end

    def _json(self, start: int) -> int:
        marked = start < self.marked_until
        try:
            value, end = jsontext.load_prefix(self.text, start)
            if jsontext.too_deep(value, jsontext.MAX_DEPTH + 4):
                raise ValueError("nested too deeply")
        except ValueError:
            end = brackets.closing(self.text, start) or self._block_end(start)
            broken = json_calls.broken_calls_in(self.text[start:end], self.tools, marked)
            self.calls += broken
            return end
        calls = json_calls.calls_in(value, self.tools, marked)
        if calls and self.text[end : end + 1] == "}":  # one brace too many is broken JSON too
            calls = [Call(call.name, self.text[start : end + 1]) for call in calls]
        self.calls += calls
        return end

    def _python(self, name: str, start: int, parenthesis: int) -> int:
        offered = name in self.tools
        gap = self.text[max(self.last_call_end, start - 200) : start]
        if not (offered or start < self.marked_until or self._opens_call_list(gap)):
            return parenthesis + 1
        end = brackets.closing(self.text, parenthesis)
        has_keywords = bool(_KEYWORD_FIRST.match(self.text, parenthesis))
        in_list = gap.rstrip().endswith("[") or (self.last_call_end > 0 and gap.strip() == ",")
        rest = self.text[end : end + 200].partition("\n")[0] if end else ""
        before = gap.rpartition("\n")[2]
        alone = not before.strip(_WRAPPING) and not rest.strip(_WRAPPING)
        if offered:  # prose may mention get_tide() or get_tide(harbour) without calling it
            is_call = has_keywords or in_list or alone
        else:
            is_call = (has_keywords and (in_list or alone)) or (in_list and not before.strip(_WRAPPING))
        if not (is_call or start < self.marked_until):
            return parenthesis + 1
        if end is None:
            end = self._block_end(parenthesis)
            self.calls.append(Call(name, self.text[parenthesis:end]))
        else:
            self.calls.append(python_calls.read_call(name, self.text[parenthesis:end]))
        self.last_call_end = end
        return end

    @staticmethod
    def _opens_call_list(gap: str) -> bool:
        """Whether an unknown name stands where a call would, rather than inside prose or a program."""
        line = gap.rpartition("\n")[2]
        if line.rstrip().endswith("["):
            return not re.search(r"[\w=(]\s?\[\s*$", line)
        return not re.sub(r"```[a-z_]*", "", gap).strip(_WRAPPING)
