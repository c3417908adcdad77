"""One description of a run, shared by the browser, the command line and Python."""

import math
import secrets
from dataclasses import asdict, dataclass, field
from typing import Literal, Self

from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import JsonObject
from fceval_core.model.transcript import Mode

DEFAULT_SEED = 42
DEFAULT_SAMPLE = 100
MODES = ("native", "prompt", "generated")
MOST_TURNS = 10


def new_launch() -> str:
    return secrets.token_hex(6)


def require_whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise FcevalError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value


def _require_number(name: str, value: object, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        span = f"of at least {least:g}" if math.isinf(most) else f"from {least:g} to {most:g}"
        raise FcevalError(f"{name} must be a number {span}, not {value!r}.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which cases: a suite's `arguments` and `categories` make a pool, and `size` samples it."""

    suite: str
    arguments: JsonObject = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    size: int | Literal["all"] | None = None
    seed: int | None = None  # None: the seed in `arguments`, else DEFAULT_SEED
    case_ids: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.size not in (None, "all"):
            require_whole("The number of cases", self.size, 1)
        if not isinstance(self.arguments, dict):
            raise FcevalError('A suite\'s arguments must be a JSON object, such as {"num_examples": 100}.')
        require_whole("The seed", self.effective_seed, -(2**63))

    @property
    def effective_seed(self) -> int:
        seed: int = self.seed if self.seed is not None else self.arguments.get("seed", DEFAULT_SEED)
        return seed


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSpec:
    """Which model, and how it is called. Keys are deliberately no part of it."""

    name: str  # ENDPOINT:NAME
    mode: Mode = "native"
    base_url: str | None = None
    api: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    timeout: float = 300
    max_retries: int = 4
    requests_a_minute: int | None = None
    tokens_a_minute: int | None = None
    launch: str = ""  # runs with the same one share those two limits
    cache: bool = False
    uses_key: bool = False  # it was started with one, so resuming it needs one

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        if self.temperature is not None:
            _require_number("The temperature", self.temperature, 0, 2)
        if self.max_tokens is not None:
            require_whole("The token limit", self.max_tokens, 1)
        _require_number("The time-out", self.timeout, 0.01, 86_400)
        require_whole("The number of retries", self.max_retries, 0)
        for name, limit in (("requests", self.requests_a_minute), ("tokens", self.tokens_a_minute)):
            if limit is not None:
                require_whole(f"The limit on {name} a minute", limit, 1)


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoringOptions:
    exact_strings: bool = False
    tolerance: float = 1e-9

    def __post_init__(self) -> None:
        _require_number("The tolerance", self.tolerance, 0, 1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewording:
    """A new description for a tool or, if one is named, for its argument; wherever it had the old one."""

    tool: str
    argument: str | None
    before: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Treatment:
    """Whatever is done to the cases, or around the model's answer, beyond asking as the suite does."""

    system_prompt: str = ""
    writer: ModelSpec | None = None  # of the system prompts, in generated mode
    max_turns: int = 1
    preprocess: str = ""  # the step's name
    rewordings: tuple[Rewording, ...] = ()
    stress: str = ""  # the kind of twin
    parent: str = ""  # the run that this is a twin of, or a trial at improving

    def __post_init__(self) -> None:
        if require_whole("The number of turns", self.max_turns, 1) > MOST_TURNS:
            raise FcevalError(f"The number of turns can be {MOST_TURNS} at most, not {self.max_turns}.")

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        writer, rewordings = record.get("writer"), record.get("rewordings", ())
        parts: JsonObject = {
            "writer": writer and ModelSpec(**writer),
            "rewordings": tuple(Rewording(**each) for each in rewordings),
        }
        return cls(**record | parts)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSpec:
    selection: Selection
    model: ModelSpec
    rollouts: int = 1
    concurrency: int = 8
    scoring: ScoringOptions = ScoringOptions()
    treatment: Treatment = Treatment()
    max_cost: float | None = None  # US dollars, at which the run stops
    executor: Literal["local", "ray"] = "local"

    def __post_init__(self) -> None:
        require_whole("The number of rollouts", self.rollouts, 1)
        require_whole("The concurrency", self.concurrency, 1)
        if self.max_cost is not None:
            _require_number("The cost cap", self.max_cost, 0, math.inf)

    @property
    def is_treated(self) -> bool:
        return self.treatment != Treatment()

    @property
    def default_label(self) -> str:
        treatment = self.treatment
        marks = [self.model.mode] * (self.model.mode != "native") + ["own prompt"] * bool(treatment.system_prompt)
        marks += [f"{treatment.max_turns} turns"] * (treatment.max_turns > 1) + ["pre-processed"] * bool(
            treatment.preprocess
        )
        return self.model.name + f" ({', '.join(marks)})" * bool(marks)

    def record(self) -> JsonObject:
        return asdict(self)

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        selection: JsonObject = {
            name: tuple(value) if isinstance(value, list) else value for name, value in record["selection"].items()
        }
        return cls(
            selection=Selection(**selection),
            model=ModelSpec(**record["model"]),
            rollouts=record["rollouts"],
            concurrency=record["concurrency"],
            scoring=ScoringOptions(**record["scoring"]),
            treatment=Treatment.from_record(record.get("treatment", {})),
            max_cost=record.get("max_cost"),
            executor=record.get("executor", "local"),
        )
