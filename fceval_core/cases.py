"""What a model is asked, and what it should answer."""

import hashlib
import json
from dataclasses import dataclass
from typing import Final, Literal, Self, TypeAlias

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject

ANY_CALL: Final = "any"
ONE_OF: Final = "$one_of"
OPTIONAL: Final = "$optional"


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: JsonObject

    def record(self) -> JsonObject:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. `arguments` is text only when the model's arguments could not be read."""

    name: str
    arguments: JsonObject | str
    id: str = ""

    @classmethod
    def read(cls, name: str, arguments: Json, id: str = "") -> Self:
        """A call from arguments as they arrive: an object, JSON text, or nothing."""
        value = arguments
        if isinstance(arguments, str):
            try:
                value = jsontext.loads(arguments) if arguments.strip() else None
            except ValueError:
                return cls(name, arguments, id)
        if value is None:
            return cls(name, {}, id)
        if jsontext.too_deep(value):
            return cls(name, f"(nested more than {jsontext.MAX_DEPTH} levels deep)", id)
        if isinstance(value, dict):
            return cls(name, value, id)
        return cls(name, arguments if isinstance(arguments, str) else json.dumps(arguments), id)

    @property
    def readable(self) -> bool:
        return isinstance(self.arguments, dict)

    @property
    def values(self) -> JsonObject:
        """The arguments; none when they could not be read."""
        return self.arguments if isinstance(self.arguments, dict) else {}

    def record(self) -> JsonObject:
        return {"name": self.name, "arguments": self.arguments} | ({"id": self.id} if self.id else {})


@dataclass(frozen=True, slots=True)
class Message:
    role: str  # system, user, assistant or tool
    content: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # the call that a tool message answers

    def record(self) -> JsonObject:
        record: JsonObject = {"role": self.role, "content": self.content}
        if self.calls:
            record["calls"] = [call.record() for call in self.calls]
        if self.call_id:
            record["call_id"] = self.call_id
        return record

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        calls = tuple(Call(**call) for call in record.get("calls", ()))
        return cls(record["role"], record["content"], calls, record.get("call_id", ""))


Answers: TypeAlias = tuple[Call, ...] | Literal["any"]


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    answers: Answers
    category: str

    @property
    def request(self) -> str:
        """The last thing the user said: what lists show and searches match."""
        return next((m.content for m in reversed(self.messages) if m.role == "user"), "")

    @property
    def expected_calls(self) -> tuple[Call, ...]:
        return () if isinstance(self.answers, str) else self.answers

    def fingerprint(self) -> str:
        """Of the request and tools alone, so that a corrected answer leaves it unchanged."""
        source = [[m.record() for m in self.messages], [tool.record() for tool in self.tools]]
        return hashlib.sha256(json.dumps(source, sort_keys=True).encode()).hexdigest()[:20]

    def record(self) -> JsonObject:
        """The case in fceval's own file format."""
        record: JsonObject = {"id": self.id}
        if [message.role for message in self.messages] == ["user"]:
            record["query"] = self.request
        else:
            record["messages"] = [message.record() for message in self.messages]
        record["tools"] = [tool.record() for tool in self.tools]
        record["answers"] = ANY_CALL if self.answers == ANY_CALL else [c.record() for c in self.expected_calls]
        record["category"] = self.category
        return record

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        """The inverse of `record`. Users' files are checked first, in suites.files."""
        messages = record.get("messages") or [{"role": "user", "content": record["query"]}]
        answers = record["answers"]
        return cls(
            id=record["id"],
            messages=tuple(Message.from_record(message) for message in messages),
            tools=tuple(Tool(**tool) for tool in record["tools"]),
            answers=ANY_CALL if answers == ANY_CALL else tuple(Call(**call) for call in answers),
            category=record["category"],
        )


def lists_alternatives(truth: Json) -> bool:
    return isinstance(truth, dict) and ONE_OF in truth


def alternatives(truth: Json) -> list[Json]:
    """Every value that the ground truth accepts at this place."""
    if lists_alternatives(truth):
        return [value for option in truth[ONE_OF] for value in alternatives(option)]
    return [truth]


def may_be_left_out(truth: Json) -> bool:
    return lists_alternatives(truth) and bool(truth.get(OPTIONAL))


def first_choice(truth: Json) -> Json:
    """One plain value that the ground truth accepts."""
    value = next(iter(alternatives(truth)), None)
    if isinstance(value, dict):
        return {name: first_choice(item) for name, item in value.items() if alternatives(item)}
    if isinstance(value, list):
        return [first_choice(item) for item in value]
    return value
