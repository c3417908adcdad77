"""BFCL's categories, and its entries as the wheel holds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import Json, JsonObject
from fceval_core.suites.bfcl import official, wheel

NON_PYTHON = ("simple_java", "simple_javascript")
NON_LIVE = ("simple_python", *NON_PYTHON, "multiple", "parallel", "parallel_multiple", "irrelevance")
LIVE = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance", "live_relevance")
SINGLE_TURN = NON_LIVE + LIVE
GROUPS = {
    "single_turn": SINGLE_TURN,
    "live": LIVE,
    "non_live": NON_LIVE,
    "python": tuple(category for category in SINGLE_TURN if category not in NON_PYTHON),
    "non_python": NON_PYTHON,
}


def expand(names: Iterable[str]) -> list[str]:
    """The categories that category and group names stand for, in BFCL's order."""
    chosen: set[str] = set()
    for name in names:
        if name not in SINGLE_TURN and name not in GROUPS:
            raise unknown("BFCL category", name, [*SINGLE_TURN, *GROUPS])
        chosen.update(GROUPS.get(name, [name]))
    return [category for category in SINGLE_TURN if category in chosen]


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    category: str
    turns: list[list[JsonObject]]
    functions: list[JsonObject]
    truth: list[Json]

    @property
    def language(self) -> str:
        return self.category.removeprefix("simple_") if self.category in NON_PYTHON else "python"

    @property
    def judged_on_relevance(self) -> bool:
        """Only whether a call is made counts, not which."""
        return self.category.endswith("relevance")


@cache
def entries(category: str) -> dict[str, Entry]:
    file = f"BFCL_v4_{category}.json"
    questions = official.read_data(file)
    # By position, as the harness does: an answer's id may be misspelled.
    truths = [record["ground_truth"] for record in official.read_data(f"possible_answer/{file}")]
    if not questions:
        raise FcevalError(f"BFCL's files are incomplete; delete {wheel.location()} to fetch them again.")
    return {
        record["id"]: Entry(record["id"], category, record["question"], record["function"], truth)
        for record, truth in zip(questions, truths or [[]] * len(questions), strict=True)
    }
