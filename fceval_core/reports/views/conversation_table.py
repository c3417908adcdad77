"""A conversation in Review: turn by turn, the calls made and their results beside the expected ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from fceval_core.jsontext import shorten, show
from fceval_core.model.case import Case, Step, Turn
from fceval_core.model.in_words import answers_in_words
from fceval_core.reports import templating
from fceval_core.reports.views import case_columns
from fceval_core.reports.views.case_columns import Column

_RESULT_AT_A_GLANCE = 110
_LONGEST_STEP_RESULT = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class _Call:
    written: str
    result: str

    @property
    def failed(self) -> bool:
        return self.result.startswith(("Error", '{"error"', "(not executed"))

    @property
    def start_of_long_result(self) -> str:
        """Empty for a result that is short enough to be shown whole."""
        return shorten(self.result, _RESULT_AT_A_GLANCE) if len(self.result) > _RESULT_AT_A_GLANCE else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class _StateDifference:
    place: str
    expected: str
    found: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Played:
    """What one model did in one turn or step."""

    calls: list[_Call]
    said: str
    problem: str
    is_first_problem: bool
    state: list[_StateDifference]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cell:
    is_scored: bool
    played: _Played | None  # None if the attempt did not get this far


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    expected: list[_Call]
    cells: list[_Cell]
    request: str = ""  # a step of a chain has none
    new_tools: Sequence[str] = ()


def render(case: Case, columns: Sequence[Column]) -> Markup:
    return templating.render(
        "case/conversation.html",
        top=case_columns.top(case, columns),
        turns=[_turn_row(index, turn, columns) for index, turn in enumerate(case.turns)],
        steps=[_step_row(index, step, columns) for index, step in enumerate(case.steps)],
    )


def _turn_row(index: int, turn: Turn, columns: Sequence[Column]) -> _Row:
    verdicts = [column.verdict for column in columns if column.verdict]
    known_results = [verdict.turns[index].expected_results for verdict in verdicts if index < len(verdict.turns)]
    results = max(known_results, key=len, default=[]) or [""] * len(turn.answers)
    return _Row(
        request="\n".join(message.content for message in turn.messages),
        new_tools=[tool.name for tool in turn.new_tools],
        expected=[
            _Call(written=call.written(), result=result) for call, result in zip(turn.answers, results, strict=True)
        ],
        cells=[_cell(column, index) for column in columns],
    )


def _step_row(index: int, step: Step, columns: Sequence[Column]) -> _Row:
    expected = _Call(written=answers_in_words((step.call,)), result=show(step.returns, _LONGEST_STEP_RESULT))
    return _Row(expected=[expected], cells=[_cell(column, index) for column in columns])


def _cell(column: Column, index: int) -> _Cell:
    reports = column.verdict.turns if column.verdict else ()
    if index >= len(reports):
        return _Cell(is_scored=column.verdict is not None, played=None)
    report = reports[index]
    played = _Played(
        calls=[_Call(written=written, result=result) for written, result in report.made],
        said=report.said,
        problem=report.problem,
        is_first_problem=bool(report.problem) and not any(earlier.problem for earlier in reports[:index]),
        state=[_StateDifference(place=place, expected=wanted, found=found) for place, wanted, found in report.state],
    )
    return _Cell(is_scored=True, played=played)
