"""The seam for formats, and the state that they share while one reply is read.

Reading stays linear as long as a format goes on from the end of whatever it has looked at. To search for something
that may never come, it uses `Reading.find_end`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fceval_core import jsontext
from fceval_core.model.case import Call, Tool
from fceval_core.parsing import brackets
from fceval_core.parsing.typed_values import Expected

WRAPPING = "`[], ;\t\r\n"  # what may stand around a call without making it part of a sentence
# What shows that the JSON just read was only the start of something broken.
LEFT_OVER = re.compile(r"""\s*+(?:[}\]]|,\s*+"[^"\n]*+"\s*+:)""")
_FENCE = re.compile(r"\s*+(?:```[a-z_]*+\s*+)?")
_NEAR = 200  # characters
_LEAST_LOOK_AHEAD = 1_000_000  # characters


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    """One way of writing calls. Its patterns are joined with those of the others, so they name no groups."""

    opening: str  # a pattern for the place where its text begins
    read: Callable[["Reading", re.Match[str]], int]  # adds any calls that begin there, and says where to go on
    closing: str = ""  # a pattern for the tokens that end its text
    is_markup: bool = True  # its opening is no part of ordinary text, so it also ends a broken call before it


class Reading:
    def __init__(
        self, text: str, tools: Sequence[Tool], openings: re.Pattern[str], boundaries: re.Pattern[str]
    ) -> None:
        self.text = text
        self.tools = {tool.name: tool for tool in tools}
        self.openings = openings
        self.calls: list[Call] = []
        self.marked_until = 0  # a marker vouches for whatever starts before this position
        self.last_call_end = 0
        self.list_is_open = False  # the last call stood in a Python list, and another follows it there
        self._boundaries = boundaries
        self._known_block = range(0)
        self._look_ahead_left = _LEAST_LOOK_AHEAD + 2 * len(text)
        self._prose: list[str] = []
        self._prose_start = 0

    def expected(self, name: str) -> Expected:
        """What the tool of that name takes as its arguments."""
        return Expected.of(self.tools[name].parameters if name in self.tools else {})

    def tool_name(self, written: str) -> str:
        """Some formats put every tool into the namespace `functions`."""
        return written if written in self.tools else written.removeprefix("functions.")

    def is_marked(self, position: int) -> bool:
        return position < self.marked_until

    def text_before(self, position: int) -> str:
        """What stands just before `position`, back to the last call at most."""
        return self.text[max(self.last_call_end, position - _NEAR) : position]

    def skip_fence(self, position: int) -> int:
        """Past white space, and the opening of a code block."""
        skipped = _FENCE.match(self.text, position)
        return skipped.end() if skipped else position

    def block_end(self, position: int) -> int:
        """Where the next piece of any format's markup begins."""
        if position not in self._known_block:
            boundary = self._boundaries.search(self.text, position)
            self._known_block = range(position, (boundary.start() if boundary else len(self.text)) + 1)
        return self._known_block[-1]

    def find_end(self, start: int, search: Callable[[str, int, int], int | None]) -> int | None:
        """The result of `search(text, start, limit)`.

        A string may hold markup, so the search goes past the end of the block. Thousands of calls that never close
        would then each search all that follows, so all such searches share one allowance.
        """
        block_end = self.block_end(start)
        limit = min(len(self.text), block_end + self._look_ahead_left)
        end = search(self.text, start, limit)
        self._look_ahead_left -= max(0, (limit if end is None else end) - block_end)
        return end

    def closing_bracket(self, start: int) -> int | None:
        return self.find_end(start, brackets.closing)

    def add_unreadable(self, name: str, start: int, failed_at: int) -> int:
        """Add a broken call, which runs to the end of the block in which it broke."""
        end = self.block_end(failed_at)
        self.calls.append(Call(name=name, arguments=self.text[start:end].rstrip()))
        return end

    def add_with_json(self, name: str, position: int) -> int:
        """Add a call whose name stood before its JSON arguments."""
        start = self.skip_fence(position)
        if start == len(self.text):
            return self.add_unreadable(name, start, start)
        end = self.closing_bracket(start) if self.text.startswith("{", start) else None
        if end is None or LEFT_OVER.match(self.text, end):
            end = self.block_end(start)
        written = self.text[start:end].rstrip()
        try:
            self.calls.append(Call.read(name, jsontext.loads(written) if written else {}))
        except ValueError:
            self.calls.append(Call(name=name, arguments=written))
        return end

    def set_aside(self, start: int, end: int) -> int:
        """Keep a stretch that a format has accounted for out of the prose."""
        if start >= self._prose_start:
            self._prose.append(self.text[self._prose_start : start])
        self._prose_start = max(self._prose_start, end)
        return end

    def start_again(self, position: int) -> int:
        """All before `position` has turned out to be thinking."""
        self.calls.clear()
        self._prose.clear()
        self.last_call_end = self._prose_start = position
        return position

    def prose(self) -> str:
        """The text that is neither a call nor thinking."""
        return "\n".join([*self._prose, self.text[self._prose_start :]])
