"""Generated mode's system prompts: one for each set of tools, written before any case is asked."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fceval_core import jsontext
from fceval_core.jsontext import digest
from fceval_core.model.case import Message, Tool
from fceval_core.model.transcript import Reply
from fceval_core.providers.base import Request

_BRIEF = """\
Write the system prompt for an assistant that answers requests by calling the tools below. The assistant will see \
only your prompt, so it must name every tool and every argument, with their types and allowed values, and say when to \
use each tool and when to make no call. It writes calls as JSON, with the keys "name" and "arguments". \
Reply with the prompt alone.

{tools}"""


def key_of(tools: Sequence[Tool]) -> str:
    return digest([tool.record() for tool in tools])


def brief(tools: Sequence[Tool]) -> Request:
    """It is given the tools and nothing else of a case, so no request or answer can reach the writer."""
    listed = json.dumps([tool.record() for tool in tools], ensure_ascii=False)
    return Request(history=[Message(role="user", content=_BRIEF.format(tools=listed))])


class PromptBook:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.replies: dict[str, Reply] = {}
        self.spent = 0.0  # on the prompts whose price is known
        self._has_every_price = True
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                record = json.loads(line)
                self._keep(record["tools"], Reply.from_record(record["reply"]))
            except (ValueError, LookupError, TypeError):
                continue  # a torn line; that prompt is written again

    @property
    def cost(self) -> float | None:
        return self.spent if self._has_every_price else None

    def add(self, key: str, reply: Reply) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" + jsontext.dumps({"tools": key, "reply": reply.record()}).encode())
        self._keep(key, reply)

    def _keep(self, key: str, reply: Reply) -> None:
        """A reply with no text is no prompt, but it was paid for."""
        self.spent += reply.cost or 0
        if reply.text.strip():
            self.replies[key] = replace(reply, request=None, raw=None)
            self._has_every_price = self._has_every_price and reply.cost is not None
