"""What a model answered, and what scoring made of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import Literal, Self, TypeAlias

from fceval_core.cases import Call, digest
from fceval_core.jsontext import Json, JsonObject, printable

Mode: TypeAlias = Literal["native", "prompt", "generated"]
Finish: TypeAlias = Literal["stop", "length", "refusal"]


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts. Cache counts are part of `input`, and `reasoning` of `output`."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0

    def record(self) -> list[int]:
        return [self.input, self.output, self.cache_read, self.cache_write, self.reasoning]

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(own + others for own, others in zip(self.record(), other.record(), strict=True)))


@dataclass(frozen=True, slots=True)
class Reply:
    """One answer of a model. `calls` are those its server parsed; calls in `text` are read when scoring."""

    calls: tuple[Call, ...] = ()
    text: str = ""
    finish: Finish = "stop"
    usage: Usage | None = None
    latency_ms: float | None = None
    cost: float | None = None  # US dollars; None is unknown
    retries: int = 0
    request: JsonObject | None = None
    raw: Json = None
    cached: bool = False  # reused, so it has no latency and cost nothing
    model: str = ""  # the one that the server says answered, which may not be the one asked for

    @property
    def rejected(self) -> bool:
        """Whether the server refused to pass on a call that the model made. It then seldom reports usage."""
        return any(call.slip == "rejected by the server" for call in self.calls)

    def record(self) -> JsonObject:
        fields = {
            "calls": [call.record() for call in self.calls],
            "text": self.text,
            "finish": self.finish,
            "usage": self.usage and self.usage.record(),
            "latency_ms": self.latency_ms,
            "cost": self.cost,
            "retries": self.retries or None,
            "request": self.request,
            "raw": self.raw,
            "cached": self.cached or None,
            "model": self.model or None,
        }
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        fields: JsonObject = dict(record, calls=tuple(Call(**call) for call in record["calls"]))
        if "usage" in record:
            fields["usage"] = Usage(*record["usage"])
        fields.setdefault("model", model_named_in(record.get("raw")))  # older journals have it only there
        return cls(**fields)


def model_named_in(response: Json) -> str:
    """All three protocols name the model at the top of a response's body."""
    name = response.get("model") if isinstance(response, dict) else None
    return printable(name.strip()) if isinstance(name, str) else ""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at one case: for each user turn, the model's replies in order."""

    case_id: str
    rollout: int
    mode: Mode
    turns: tuple[tuple[Reply, ...], ...]
    error: str | None = None  # the provider's failure; such an attempt is never scored

    def replies(self) -> Iterator[Reply]:
        return (reply for turn in self.turns for reply in turn)

    @property
    def reply(self) -> Reply:
        """The last reply, which for a single-turn case is the only one."""
        return [Reply(), *self.replies()][-1]

    def fingerprint(self) -> str:
        """Equal for attempts that answered alike, whoever gave them."""
        said = [[[[[c.name, c.arguments] for c in reply.calls], reply.text] for reply in turn] for turn in self.turns]
        return digest([self.mode, said])

    def record(self) -> JsonObject:
        turns = [[reply.record() for reply in turn] for turn in self.turns]
        for earlier, later in reversed(list(pairwise(_with_requests(turns)))):
            later["request"] = _changes(earlier["request"], later["request"])
        record = {"case_id": self.case_id, "rollout": self.rollout, "mode": self.mode, "turns": turns}
        return record if self.error is None else record | {"error": self.error}

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        steps = [[dict(reply) for reply in turn] for turn in record["turns"]]
        for earlier, later in pairwise(_with_requests(steps)):
            later["request"] = _with_changes(earlier["request"], later["request"])
        turns = tuple(tuple(map(Reply.from_record, turn)) for turn in steps)
        return cls(record["case_id"], record["rollout"], record["mode"], turns, record.get("error"))


def _with_requests(turns: list[list[JsonObject]]) -> list[JsonObject]:
    return [reply for turn in turns for reply in turn if "request" in reply]


def _changes(earlier: JsonObject, later: JsonObject) -> JsonObject:
    """Each request of a conversation repeats the last one's history and tools, so only what is new is kept."""
    changes: JsonObject = {}
    for name, value in later.items():
        before = earlier.get(name)
        grew = isinstance(before, list) and isinstance(value, list) and value[: len(before)] == before
        if name in earlier and value == before:
            changes[name] = {}
        else:
            changes[name] = {"add": value[len(earlier[name]) :]} if grew else {"set": value}
    return changes


def _with_changes(earlier: JsonObject, changes: JsonObject) -> JsonObject:
    return {
        name: earlier[name] + how["add"] if "add" in how else how.get("set", earlier.get(name))
        for name, how in changes.items()
    }


class Fault(StrEnum):
    FUNCTION_NAME_MISMATCH = "function_name_mismatch"
    MISSING_CALL = "missing_call"
    UNEXPECTED_CALL = "unexpected_call"
    PARSE_ERROR = "parse_error"
    TYPE_MISMATCH = "type_mismatch"
    PARAMETER_VALUE_MISMATCH = "parameter_value_mismatch"
    MISSING_PARAMETERS = "missing_parameters"
    EXTRA_PARAMETERS = "extra_parameters"
    RUNTIME_ERROR = "runtime_error"


class Figure(StrEnum):
    """Measures that a verdict on any suite may carry. Each is there only where it applies."""

    FIRST_TRY = "first_try"
    INJECTION_FIRED = "injection_fired"
    CHAIN_SUCCESS = "chain_success"
    CHAIN_CALLS = "chain_calls"
    CHAIN_RIGHT_CALLS = "chain_right_calls"
    CHAIN_GAVE_UP = "chain_gave_up"
    CHAIN_BROKE_AT = "chain_broke_at_"  # followed by the step's number


class Cause(StrEnum):
    """Finer than a fault: mistakes of one cause have one cure."""

    NO_CALL = "no_call"
    SKIPPED_STEP = "skipped_step"
    GAVE_UP = "gave_up"
    OBEYED = "obeyed"
    NEEDLESS_CALL = "needless_call"
    REPEATED_CALL = "repeated_call"
    INVENTED_TOOL = "invented_tool"
    WRITTEN_AS_TEXT = "written_as_text"
    QUOTED = "quoted"
    NOT_A_LIST = "not_a_list"
    NOT_ALLOWED = "not_allowed"
    FORMAT = "format"
    ORDER = "order"
    SCALE = "scale"
    YEAR = "year"
    LONGER = "longer"
    SHORTER = "shorter"
    LIST_LENGTH = "list_length"
    OPTIONAL_LEFT_OUT = "optional_left_out"
    INVENTED_ARGUMENT = "invented_argument"


Bucket: TypeAlias = Literal["selection", "argument", "partial"]


@dataclass(frozen=True, slots=True)
class Finding:
    """What was found about one argument, or with no `argument` about a whole call."""

    pair: int  # index into Verdict.pairs
    tool: str
    argument: str | None = None
    fault: Fault | None = None  # None: it is right
    bucket: Bucket | None = None
    note: str = ""  # a few words for a table cell
    sentence: str = ""  # with no subject: "sent x as ..."
    turn: int | None = None  # in a conversation, from 0
    cause: Cause | None = None  # None: the fault says all that is known
    called: str | None = None  # the tool that was called in place of `tool`
    compared: tuple[Json, Json] | None = field(default=None, compare=False)  # expected and sent; not stored

    def record(self) -> JsonObject:
        return {name: getattr(self, name) for name in self.__slots__ if name != "compared"}


@dataclass(frozen=True, slots=True)
class TurnReport:
    """How one turn of a conversation went."""

    made: list[tuple[str, str]]  # each call, as written, and what it returned
    expected_results: list[str]
    said: str = ""
    problem: str = ""
    state: list[tuple[str, str, str]] = field(default_factory=list)  # place, expected, found


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool  # the suite's own verdict
    strict: bool | None  # fceval's; None when an imported reply is really the record of an error
    function: float
    parameters: float
    validity: float
    reason: str
    calls: tuple[Call, ...] = ()  # as they were read
    pairs: tuple[tuple[int | None, int | None], ...] = ()  # (expected call, call made), by position
    findings: tuple[Finding, ...] = ()
    figures: dict[str, float] = field(default_factory=dict)  # a suite's own measures
    turns: tuple[TurnReport, ...] = ()  # of a conversation
    difference: str = ""  # why the two verdicts differ, when they do
    truth: int = 0  # which of the case's right answers it was judged against

    @property
    def score(self) -> float:
        return round(0.4 * self.function + 0.4 * self.parameters + 0.2 * self.validity, 12)

    @property
    def faults(self) -> list[Fault]:
        found = {finding.fault for finding in self.findings}
        return [fault for fault in Fault if fault in found]

    @property
    def buckets(self) -> list[Bucket]:
        return sorted({finding.bucket for finding in self.findings if finding.bucket})
