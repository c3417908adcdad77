"""What a suite is. The defaults suit cases that are judged by the strict verdict alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from fceval_core import scoring
from fceval_core.cases import Case
from fceval_core.errors import unknown
from fceval_core.jsontext import JsonObject
from fceval_core.providers.base import Request
from fceval_core.results import Attempt, Mode, Verdict
from fceval_core.spec import ScoringOptions, require_whole
from fceval_core.suites import prompting


@dataclass(frozen=True, slots=True)
class Listing:
    """Enough of a case to sample and search by. Only the chosen ones are built in full."""

    id: str
    category: str
    request: str
    load: Callable[[], Case]

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.id, case.category, case.request, lambda: case)


class Suite(ABC):
    name: str  # as written on the command line
    title: str  # as shown; runs are compared under it
    about: str = ""
    argument_names: ClassVar[tuple[str, ...]] = ()
    suggested_categories: ClassVar[tuple[str, ...]] = ()  # a quick first run; none means all
    needs_download: ClassVar[bool] = False
    temperature: ClassVar[float | None] = None  # used when a run names none
    own_verdict: ClassVar[str] = ""  # what decides `passed`, when the strict verdict does not
    figure_titles: ClassVar[Mapping[str, str]] = {}

    def __init__(self, arguments: JsonObject) -> None:
        allowed = (*self.argument_names, "seed")
        for name in arguments:
            if name not in allowed:
                raise unknown(f"argument of {self.name}", name, allowed)
        self.arguments = arguments

    @abstractmethod
    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        """The pool: the cases of `categories` (all, if none), after the suite's own arguments."""

    @property
    def sizes_itself(self) -> bool:
        """Whether the arguments already say how many cases to take."""
        return False

    def request(self, case: Case, mode: Mode) -> Request:
        return Request(case.messages, case.tools) if mode == "native" else prompting.request(case)

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        return scoring.judge_reply(case, attempt.reply, attempt.mode, options)

    def doubts(self, case: Case) -> list[str]:
        """Ways in which the case's ground truth conflicts with its own tools."""
        return scoring.truth_conflicts(case)

    def size_argument(self, name: str) -> int | None:
        """A count from the arguments; None if it is absent or -1, which asks for everything."""
        value = self.arguments.get(name)
        return None if value in (None, -1) else require_whole(f"{name} (-1 for all)", value, 1)
