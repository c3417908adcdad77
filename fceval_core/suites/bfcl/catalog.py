"""BFCL's categories, and its entries as the wheel holds them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Case
from fceval_core.suites.bfcl import official, wheel

# The cases in each category of the pinned version, so that a stored run is summed up without the wheel.
_NON_LIVE = {
    **{"simple_python": 400, "simple_java": 100, "simple_javascript": 50},
    **{"multiple": 200, "parallel": 200, "parallel_multiple": 200, "irrelevance": 240},
}
_LIVE = {
    **{"live_simple": 258, "live_multiple": 1053, "live_parallel": 16, "live_parallel_multiple": 24},
    **{"live_irrelevance": 884, "live_relevance": 16},
}
_MULTI_TURN = {f"multi_turn_{kind}": 200 for kind in ("base", "miss_func", "miss_param", "long_context")}
SCORED_SIZES = _NON_LIVE | _LIVE | _MULTI_TURN
FORMAT_SENSITIVITY = "format_sensitivity"
CATEGORIES = (*SCORED_SIZES, FORMAT_SENSITIVITY)
_NON_PYTHON = ("simple_java", "simple_javascript")
GROUPS = {
    "all": CATEGORIES,
    "all_scoring": tuple(SCORED_SIZES),
    "single_turn": (*_NON_LIVE, *_LIVE),
    "multi_turn": tuple(_MULTI_TURN),
    "live": tuple(_LIVE),
    "non_live": tuple(_NON_LIVE),
    "python": tuple(category for category in (*_NON_LIVE, *_LIVE) if category not in _NON_PYTHON),
    "non_python": _NON_PYTHON,
}
FORMER_NAMES = {"simple": "simple_python", "java": "simple_java", "javascript": "simple_javascript"}


def expand(names: Iterable[str]) -> list[str]:
    """The categories that category and group names stand for, in BFCL's order."""
    chosen: set[str] = set()
    for written in names:
        name = FORMER_NAMES.get(written, written)
        if name.startswith(("memory", "web_search", "agentic")):
            raise FcevalError(
                f"BFCL's memory and web-search categories, such as '{name}', are not supported; "
                "all_scoring runs the other 17."
            )
        if name not in CATEGORIES and name not in GROUPS:
            raise unknown("BFCL category", name, [*CATEGORIES, *GROUPS])
        chosen.update(GROUPS.get(name, [name]))
    return [category for category in CATEGORIES if category in chosen]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: str
    category: str
    turns: list[list[JsonObject]]
    functions: list[JsonObject]
    truth: list[Json]  # calls with their alternatives; for a conversation, each turn's calls as Python
    # A conversation's simulators and their starting state, and the functions that arrive on later turns.
    setting: JsonObject | None = None
    withheld: dict[int, list[JsonObject]] = field(default_factory=dict)
    # In format_sensitivity, the format and the entry that is asked in it.
    prompt_format: str = ""
    source: "Entry | None" = None

    @property
    def language(self) -> str:
        return self.category.removeprefix("simple_") if self.category in _NON_PYTHON else "python"

    @property
    def judged_on_relevance(self) -> bool:
        """Only whether a call is made counts, not which."""
        return self.category.endswith("relevance")


@cache
def entries(category: str) -> dict[str, Entry]:
    if category == FORMAT_SENSITIVITY:
        return {entry.id: entry for entry in _in_every_format()}
    file = f"BFCL_v4_{category}.json"
    questions = official.read_data(file)
    if len(questions) != SCORED_SIZES[category]:
        raise FcevalError(f"BFCL's files are incomplete; delete {wheel.location()} to fetch them again.")
    # By position, as the harness does: an answer's id may be misspelled.
    truths = [record["ground_truth"] for record in official.read_data(f"possible_answer/{file}")]
    build = _conversation if category in _MULTI_TURN else _single_turn
    pairs = zip(questions, truths or [[]] * len(questions), strict=True)
    return {record["id"]: build(record, category, truth) for record, truth in pairs}


def entry_of(case: Case) -> Entry:
    return entries(case.category)[case.id]


def _single_turn(record: JsonObject, category: str, truth: list[Json]) -> Entry:
    return Entry(
        id=record["id"], category=category, turns=record["question"], functions=record["function"], truth=truth
    )


def _conversation(record: JsonObject, category: str, truth: list[Json]) -> Entry:
    classes = record["involved_classes"]
    offered = {function["name"]: function for name in classes for function in official.simulator_functions(name)}
    withheld = {
        int(turn): [offered.pop(name) for name in names if name in offered]
        for turn, names in record.get("missed_function", {}).items()
    }
    config = {name: json.dumps(record["initial_config"].get(name, {})) for name in classes}
    setting = {"id": record["id"], "classes": classes, "config": config, "long_context": "long_context" in category}
    return Entry(
        id=record["id"],
        category=category,
        turns=record["question"],
        functions=list(offered.values()),
        truth=truth,
        setting=setting,
        withheld=withheld,
    )


def _in_every_format() -> list[Entry]:
    chosen = official.format_sensitivity_ids()
    sources = [entry for category, ids in chosen.items() for entry in entries(category).values() if entry.id in ids]
    pairs = [(source, prompt_format) for source in sources for prompt_format in official.prompt_formats()]
    return [
        replace(
            source,
            id=f"{FORMAT_SENSITIVITY}_{number}:{prompt_format}:{source.id}",
            category=FORMAT_SENSITIVITY,
            prompt_format=prompt_format,
            source=source,
        )
        for number, (source, prompt_format) in enumerate(pairs)
    ]
