"""One pass over a reply's text, from left to right, picking out whatever is a call."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from fceval_core import jsontext
from fceval_core.cases import Call, Tool
from fceval_core.parsing import brackets, json_calls, python_calls

_MARKER = r"<(?i:tool_?calls?|function_?calls?)>|\[TOOL_CALLS\]|<\|python_tag\|>"
_MARKER_END = re.compile(r"</(?i:tool_?calls?|function_?calls?|function)>|<\|eo[mt]_id\|>|```|" + _MARKER)
_FENCE = re.compile(r"\s*(?:```[a-z_]*\s*)?")
_NAME_THEN_JSON = re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{)")
_JSON_START = r"""\{\s*["'\w]|\[\s*(?:"[^"\n]{1,100}"\s*,\s*)?\{"""
_KEYWORD_FIRST = re.compile(r"\(\s*(?:[^\W\d][\w.-]*\s*=(?!=)|\{)")
# What shows that the JSON just read was only the start of something broken.
_LEFT_OVER = re.compile(r"""\s*(?:[}\]]|,\s*"[^"\n]*"\s*:)""")
_LIST_GOES_ON = re.compile(r"\s*(?:,?\s*\]|,\s*[^\W\d][\w. -]*\()")
_MOST_EFFORT = 50_000_000  # characters
_WRAPPING = "`[], ;\t\r\n"


@lru_cache(maxsize=256)
def _landmarks(odd_names: tuple[str, ...]) -> re.Pattern[str]:
    names = "".join(f"{re.escape(name)}|" for name in odd_names)
    return re.compile(
        r"(?P<think><(?i:think(?:ing)?)>|\[THINK\])|(?P<thought></(?i:think(?:ing)?)>|\[/THINK\])"
        rf"|(?P<marker>{_MARKER})|<function=(?P<tagged>[^<>\n]+)>|(?P<json>{_JSON_START})"
        rf"|(?<![\w.])(?P<python>{names}[^\W\d][\w.]*+)\("
    )


def read_calls(text: str, tools: Sequence[Tool]) -> tuple[Call, ...]:
    """The calls in `text`. One that was begun but cannot be read has text for arguments."""
    return tuple(_Reader(text, {tool.name for tool in tools}).read()) if text else ()


class _Reader:
    def __init__(self, text: str, tools: Collection[str]) -> None:
        self.text = text
        self.tools = tools
        self.calls: list[Call] = []
        self.marked_until = 0  # a marker vouches for whatever starts before this position
        self.last_call_end = 0
        self.list_is_open = False  # the last call stood in a Python list, and another follows it there
        odd = [name for name in tools if not re.fullmatch(r"[^\W\d][\w.]*", name)]
        self.landmarks = _landmarks(tuple(sorted(odd, key=len, reverse=True)))

    def read(self) -> list[Call]:
        position, effort = 0, 0
        while found := self.landmarks.search(self.text, position):
            position = max(self._take(found), found.start() + 1)
            # Reading at a landmark can scan all that follows, so a flood of them would take for ever.
            effort += len(self.text) - found.start()
            if effort > _MOST_EFFORT:
                return [*self.calls, Call("", f"(too long to read: {len(self.text):,} characters)")]
        return self.calls

    def _take(self, found: re.Match[str]) -> int:
        """Read what starts at a landmark, and return where reading goes on."""
        match found.lastgroup:
            case "think":
                end = self.text.find(f"{found[0][0]}/{found[0][1:]}", found.end())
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
            if _LEFT_OVER.match(self.text, end):
                raise ValueError("more follows")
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
            closed = brackets.closing(self.text, start)
            end = closed or self._block_end(start)
            cut_short = closed is None and self._follows_call(start)
            self.calls += json_calls.broken_calls_in(self.text[start:end], self.tools, marked or cut_short)
            return end
        calls = json_calls.calls_in(value, self.tools, marked)
        if calls and (left_over := _LEFT_OVER.match(self.text, end)):
            calls = [Call(call.name, self.text[start : left_over.end()]) for call in calls]
        if calls:
            self.calls += calls
            self.last_call_end = end
        return end

    def _follows_call(self, start: int) -> bool:
        near = start - self.last_call_end < 200
        return bool(self.calls) and near and not self.text[self.last_call_end : start].strip(", ;\t\r\n")

    def _python(self, name: str, start: int, parenthesis: int) -> int:
        offered = name in self.tools
        gap = self.text[max(self.last_call_end, start - 200) : start]
        if not (offered or start < self.marked_until or self._opens_call_list(gap)):
            return parenthesis + 1
        end = brackets.closing(self.text, parenthesis)
        has_keywords = bool(_KEYWORD_FIRST.match(self.text, parenthesis))
        opens_list = gap.rstrip().endswith("[")
        in_list = opens_list or (self.last_call_end > 0 and gap.strip() in (",", ";"))
        rest = self.text[end : end + 200].partition("\n")[0] if end else ""
        before = gap.rpartition("\n")[2]
        alone = not before.strip(_WRAPPING) and not rest.strip(_WRAPPING)
        if offered:  # prose may mention get_tide() or get_tide(harbour) without calling it
            is_call = has_keywords or in_list or alone
        else:
            is_call = (has_keywords and (in_list or alone)) or (in_list and not before.strip(_WRAPPING))
        if not (is_call or start < self.marked_until):
            return parenthesis + 1
        self.list_is_open = opens_list or (self.list_is_open and gap.strip() == ",")
        if end is None:
            end = self._block_end(parenthesis)
            self.calls.append(Call(name, self.text[parenthesis:end]))
        elif self._is_unbalanced(before, end):
            self.calls.append(Call(name, self.text[parenthesis:end] + rest))
        else:
            self.calls.append(python_calls.read_call(name, self.text[parenthesis:end]))
        self.last_call_end = end
        return end

    def _is_unbalanced(self, before: str, end: int) -> bool:
        """The call's list never closes, or a parenthesis that nothing opened does."""
        if self.list_is_open:
            goes_on = _LIST_GOES_ON.match(self.text, end)
            self.list_is_open = bool(goes_on and goes_on[0].endswith("("))
            return not goes_on
        return not before.strip(_WRAPPING) and self.text.startswith(")", end)

    @staticmethod
    def _opens_call_list(gap: str) -> bool:
        """Whether an unknown name stands where a call would, rather than inside prose or a program."""
        line = gap.rpartition("\n")[2]
        if line.rstrip().endswith("["):
            return not re.search(r"[\w=(]\s?\[\s*$", line)
        return not re.sub(r"```[a-z_]*", "", gap).strip(_WRAPPING)
