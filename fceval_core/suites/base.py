"""What a suite is. The defaults suit cases that are judged by the strict verdict alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Literal, Self

from fceval_core import scoring
from fceval_core.errors import unknown
from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Case, Message, Tool
from fceval_core.model.spec import ScoringOptions, require_whole
from fceval_core.model.transcript import Attempt, Mode
from fceval_core.model.verdict import Figure, Verdict
from fceval_core.providers.base import Request
from fceval_core.suites import chains, injections, prompting


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """Enough of a case to sample and search by. Only the chosen ones are built in full."""

    id: str
    category: str
    request: str
    load: Callable[[], Case]
    family: str = ""  # variants of one case, which a sample takes together

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(id=case.id, category=case.category, request=case.request, load=lambda: case)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reaction:
    """What follows a reply: messages to send back, such as the results of its calls, and what happens next."""

    messages: tuple[Message, ...] = ()
    then: Literal["ask again", "next turn", "end"] = "next turn"


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """One model's replies, read from files."""

    model: str
    attempts: list[Attempt]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally:
    passed: int
    scored: int
    errored: int
    cases: int = 0

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Headline:
    """One of a suite's own summary figures. With anything missing it has no `rate`, only a `partial_rate`."""

    rate: float | None
    partial_rate: float | None = None
    missing: tuple[str, ...] = ()
    caveat: str = ""
    categories: tuple[str, ...] = ()  # those that it is made of


class Suite(ABC):
    name: str  # as written on the command line
    title: str  # as shown; runs are compared under it
    about: str = ""
    argument_names: ClassVar[tuple[str, ...]] = ()
    suggested_categories: ClassVar[tuple[str, ...]] = ()  # a quick first run; none means all
    every_category: ClassVar[tuple[str, ...]] = ()  # what to ask for to get them all, if not nothing
    prompt_only: ClassVar[tuple[str, ...]] = ()  # categories that mean nothing in native mode
    layout: ClassVar[str] = ""  # the name of its own layout of result files, if it has one
    needs_download: ClassVar[bool] = False
    temperature: ClassVar[float | None] = None  # used when a run names none
    own_verdict: ClassVar[str] = ""  # what decides `passed`, when the strict verdict does not
    official: ClassVar[bool] = False  # its figures are quoted elsewhere, so no review changes them
    figure_titles: ClassVar[Mapping[str, str]] = {}

    def __init__(self, arguments: JsonObject) -> None:
        allowed = (*self.argument_names, "seed", "written_by")
        for name in arguments:
            if name not in allowed:
                raise unknown(f"argument of {self.name}", name, allowed)
        self.arguments = arguments
        self.notes: list[str] = []  # what a user should know about the cases, once they have been listed

    @abstractmethod
    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        """The pool: the cases of `categories` (all, if none), after the suite's own arguments."""

    @property
    def sizes_itself(self) -> bool:
        """Whether the arguments already say how many cases to take."""
        return False

    def stamp(self) -> object:
        """Changes whenever the cases do, so that they can be cached."""
        return None

    def dated(self) -> datetime | None:
        """When its cases were written, if later ones have replaced them."""
        return None

    def pinned_arguments(self) -> JsonObject:
        """The arguments, with whatever would give other cases later written out."""
        return self.arguments

    def prompts(self, case: Case, mode: Mode, extra_tool_fields: bool = True) -> list[Request]:
        """For each turn, the messages that open it and the tools then on offer."""
        return [Request(history=case.messages, tools=case.tools) if mode == "native" else prompting.request(case)]

    def checked_tools(self, case: Case, mode: Mode) -> Sequence[Tool]:
        """The schemas that a call made in this mode is validated against, for feedback."""
        return case.tools

    def react(self, case: Case, so_far: Attempt) -> Reaction:
        """For a conversation this, like `judge`, runs on a thread, and may take its time."""
        if not case.steps or not (made := chains.calls_of(case, so_far.reply, so_far.mode)):
            return Reaction()
        walk = chains.Walk(case, so_far)
        if walk.is_over:
            return Reaction(then="end")
        returned = prompting.results(so_far.reply, [move.result for move in walk.moves[-len(made) :]])
        return Reaction(messages=returned, then="ask again")

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        return (
            chains.judge(case, attempt)
            if case.steps
            else scoring.judge_reply(case, attempt.reply, attempt.mode, options)
        )

    def verdict(self, case: Case, attempt: Attempt, options: ScoringOptions, retries_allowed: bool = False) -> Verdict:
        """`judge`, with what is the same for every suite: several right answers, planted instructions, retries."""
        verdict = self._nearest(case, attempt, options)
        if retries_allowed:  # for every attempt, so that both rates are over the same ones
            first_try = attempt if case.is_episode else replace(attempt, turns=(attempt.turns[0][:1],))
            first = verdict if first_try == attempt else self._nearest(case, first_try, options)
            obeyed = case.forbidden and not injections.marked(first, case, first_try).passed
            verdict = replace(verdict, figures=verdict.figures | {Figure.FIRST_TRY: float(first.passed and not obeyed)})
        return injections.marked(verdict, case, attempt) if case.forbidden else verdict

    def _nearest(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        if attempt.mode == "generated" and not case.steps:
            # Its calls are JSON whatever the suite's own prompts ask for, so they are judged as parsed ones.
            made = chains.calls_of(case, attempt.reply, attempt.mode)
            attempt = replace(attempt, mode="native", turns=((replace(attempt.reply, calls=made, text=""),),))
        if not case.other_answers:
            return self.judge(case, attempt, options)
        verdicts = (
            replace(self.judge(case.expecting(position), attempt, options), truth=position)
            for position in range(len(case.other_answers) + 1)
        )
        return max(verdicts, key=lambda verdict: (verdict.passed, bool(verdict.strict), verdict.score))

    def for_corrected_cases(self) -> "Suite":
        """What judges a case that has been given another truth."""
        return self

    def authors(self) -> list[str]:
        """The models that wrote its cases or tools, as far as is known."""
        return [str(self.arguments["written_by"])] if self.arguments.get("written_by") else []

    def key(self, case: Case) -> str:
        """What runs pair their cases on."""
        return case.key()

    def variant_title(self, case: Case) -> str:
        """In words, what sets the case apart from others with the same request."""
        return ""

    def doubts(self, case: Case) -> list[str]:
        """Ways in which the case's ground truth conflicts with its own tools."""
        return scoring.truth_conflicts(case)

    def summaries(self, categories: Mapping[str, Tally]) -> dict[str, dict[str, Headline]]:
        """The suite's own ways of summing up a run: by scheme, then by the figure's name."""
        return {}

    def spread(self, figures: Mapping[str, float]) -> dict[str, tuple[str, float]]:
        """Pass rates under variants of the prompt: for the text that marks their ids, a title and the rate."""
        return {}

    def read_results(self, path: Path) -> list[Recorded] | None:
        """The replies in files of the suite's own layout; None if `path` is not in that layout."""
        return None

    def adopt(self, category: str, attempt: Attempt) -> Attempt:
        """A reply recorded in fceval's format, made ready for scoring."""
        return attempt

    def write_results(self, model: str, attempts: Iterable[tuple[str, Attempt]]) -> Iterator[tuple[str, str]]:
        """For each attempt, given with its category: the file it belongs in, and its line."""
        return iter(())

    def size_argument(self, name: str) -> int | None:
        """A count from the arguments; None if it is absent or -1, which asks for everything."""
        value = self.arguments.get(name)
        return None if value in (None, -1) else require_whole(f"{name} (-1 for all)", value, 1)
