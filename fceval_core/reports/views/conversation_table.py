"""A conversation in Review: turn by turn, the calls made and their results beside the expected ones."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from fceval_core.jsontext import shorten, show
from fceval_core.model.case import Case, Step, Turn
from fceval_core.model.in_words import answers_in_words
from fceval_core.model.verdict import TurnReport
from fceval_core.reports.views import case_table, markup
from fceval_core.reports.views.case_table import Column
from fceval_core.reports.views.markup import folded, muted, tag

_RESULT_AT_A_GLANCE = 110
_CALLS_AT_A_GLANCE = 8


def _result(result: str) -> Markup:
    failed = result.startswith(("Error", '{"error"', "(not executed"))
    css = "fc-result fc-caution" if failed else "fc-result"
    sign = "⚠ " if failed else "→ "
    if len(result) <= _RESULT_AT_A_GLANCE:
        return tag("div", sign, result, css=css) if result else Markup()
    glance = shorten(result, _RESULT_AT_A_GLANCE)
    return tag("div", folded(sign + glance, tag("div", result, css="fc-text")), css=css)


def _calls(made: Iterable[Sequence[str]]) -> Markup:
    items = [tag("div", tag("div", call), _result(result), css="fc-step") for call, result in made]
    rest = items[_CALLS_AT_A_GLANCE:]
    more = folded(muted(f"{len(rest)} more"), *rest) if rest else ""
    return tag("div", *items[:_CALLS_AT_A_GLANCE], more) if items else muted("no call")


def _state(report: TurnReport) -> Markup:
    rows = [
        tag(
            "div",
            tag("b", place),
            tag("div", muted("expected "), wanted),
            tag("div", muted("found "), found),
            css="fc-step",
        )
        for place, wanted, found in report.state
    ]
    return tag("div", *rows, css="fc-state")


def _cell(column: Column, number: int, unit: str = "turn") -> Markup:
    reports = column.verdict.turns if column.verdict else ()
    if number >= len(reports):
        return tag("td", muted("not reached") if column.verdict else "")
    report = reports[number]
    said = folded(muted("The model wrote"), tag("div", report.said, css="fc-text fc-muted")) if report.said else ""
    if not report.problem:
        return tag("td", _calls(report.made), said)
    if any(earlier.problem for earlier in reports[:number]):
        state = folded(muted("How the state differs"), _state(report)) if report.state else ""
        return tag("td", tag("div", f"✕ {report.problem}", css="fc-bad fc-step"), _calls(report.made), state, said)
    verdict = tag("div", tag("b", f"✕ First wrong {unit}. "), report.problem, css="fc-bad fc-step")
    return tag("td", verdict, _state(report) if report.state else "", _calls(report.made), said, css="fc-wrong")


def _turn_rows(number: int, turn: Turn, columns: Sequence[Column]) -> list[Markup]:
    words = "\n".join(message.content for message in turn.messages)
    arrived = muted(f" Now offered: {', '.join(tool.name for tool in turn.new_tools)}") if turn.new_tools else ""
    reached = [c.verdict.turns[number] for c in columns if c.verdict and number < len(c.verdict.turns)]
    results = max((report.expected_results for report in reached), key=len, default=[]) or [""] * len(turn.answers)
    expected = _calls(zip((call.written() for call in turn.answers), results, strict=True))
    request = tag("td", tag("div", words, arrived, css="fc-text"), colspan=len(columns) + 1)
    return [
        tag("tr", tag("th", f"Turn {number + 1}", scope="row"), request, css="fc-call"),
        tag("tr", tag("th"), tag("td", expected), *(_cell(column, number) for column in columns)),
    ]


def _step_row(number: int, step: Step, columns: Sequence[Column]) -> Markup:
    expected = _calls([(answers_in_words((step.call,)), show(step.returns, 2000))])
    cells = (_cell(column, number, "step") for column in columns)
    return tag("tr", tag("th", f"Step {number + 1}", scope="row"), tag("td", expected), *cells)


def render(case: Case, columns: Sequence[Column]) -> Markup:
    rows = [row for number, turn in enumerate(case.turns) for row in _turn_rows(number, turn, columns)]
    rows += [_step_row(number, step, columns) for number, step in enumerate(case.steps)]
    return markup.table(
        case_table.head(case, columns), [*case_table.verdict_rows(columns), *rows], "fc-case fc-conversation"
    )
