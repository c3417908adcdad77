"""The review table: one row an argument, one column a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from fceval_core.jsontext import shorten, show
from fceval_core.model.case import ANY_CALL, Call, Case
from fceval_core.model.in_words import LONGEST_VALUE, answers_in_words, truth_in_words
from fceval_core.model.transcript import Reply
from fceval_core.model.verdict import Finding, Verdict
from fceval_core.reports import templating
from fceval_core.reports.views import case_columns
from fceval_core.reports.views.case_columns import Column, Remark, remark

_MOST_SURPLUS_ARGUMENTS = 30
_MOST_SURPLUS_CALLS = 3  # a small model can repeat itself until it runs out of tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cell:
    text: str = ""
    is_muted: bool = False
    faults: Sequence[str] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class _CallRows:
    """The rows about one call. Each list of cells has the expected value first, then one cell for each column."""

    label: str
    tools: list[_Cell]
    arguments: dict[str, list[_Cell]]
    remarks: list[Remark]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Slot:
    """What one model put against one expected call, or against none."""

    call: Call | None
    findings: list[Finding]


def render(case: Case, columns: Sequence[Column]) -> Markup:
    expected = case.expected_calls
    by_column = [_slots(column.verdict, len(expected)) if column.verdict else [] for column in columns]
    count = max(1, len(expected), *map(len, by_column))
    shown = min(count, len(expected) + _MOST_SURPLUS_CALLS)
    calls = [
        _call_rows(
            label="Tool" if count == 1 else f"Call {index + 1}",
            expected=expected[index] if index < len(expected) else None,
            if_none_expected=_in_place_of_a_call(case),
            slots=[own[index] if index < len(own) else None for own in by_column],
        )
        for index in range(shown)
    ]
    further_calls = [f"{len(own) - shown} more; see Conversation" if len(own) > shown else "" for own in by_column]
    return templating.render(
        "case/calls.html",
        top=case_columns.top(case, columns),
        calls=calls,
        further_calls=remark("Further calls", further_calls) if shown < count else None,
        other_answers=[answers_in_words(answers) for answers in case.other_answers],
        alternatives_used=[column.verdict.truth if column.verdict else 0 for column in columns],
        closing_remarks=_closing_remarks(columns),
    )


def _slots(verdict: Verdict, expected: int) -> list[_Slot]:
    """In the order of the expected calls, then the calls left over."""
    slots = [
        _Slot(
            call=None if made is None else verdict.calls[made],
            findings=[finding for finding in verdict.findings if finding.pair == index],
        )
        for index, (_, made) in enumerate(verdict.pairs)
    ]
    return slots or [_Slot(call=None, findings=list(verdict.findings))] * max(1, expected)


def _in_place_of_a_call(case: Case) -> str:
    if case.answers == ANY_CALL:
        return "any of the tools"
    return "no further call" if case.expected_calls else "no call"


def _call_rows(*, label: str, expected: Call | None, if_none_expected: str, slots: Sequence[_Slot | None]) -> _CallRows:
    wanted = expected.values if expected else {}
    made = [slot.call if slot else None for slot in slots]
    surplus = [[name for name in call.values if name not in wanted] if call else [] for call in made]
    names = dict.fromkeys([*wanted, *(name for own in surplus for name in own[:_MOST_SURPLUS_ARGUMENTS])])
    remarks = []
    hidden = [sum(name not in names for name in own) for own in surplus]
    if any(hidden):
        remarks.append(remark("Further arguments", [f"{count:,} more" if count else "" for count in hidden]))
    unreadable = [call if call and not call.readable else None for call in made]
    if any(unreadable):
        remarks.append(remark("As written", [str(call.arguments) if call else "" for call in unreadable]))
    expected_tool = _Cell(text=expected.name) if expected else _Cell(text=if_none_expected, is_muted=True)
    return _CallRows(
        label=label,
        tools=[expected_tool, *map(_tool_cell, slots)],
        arguments={
            name: [_expected_cell(expected, name), *(_argument_cell(slot, name) for slot in slots)] for name in names
        },
        remarks=remarks,
    )


def _faults(slot: _Slot, argument: str | None) -> list[str]:
    """What is wrong with that argument, or, for None, with the call as a whole."""
    notes = (finding.note for finding in slot.findings if finding.fault and finding.argument == argument)
    return list(dict.fromkeys(notes))


def _tool_cell(slot: _Slot | None) -> _Cell:
    if slot is None:
        return _Cell()
    if slot.call and slot.call.name:
        return _Cell(text=slot.call.name, faults=_faults(slot, None))
    return _Cell(text="no name" if slot.call else "no call", is_muted=True, faults=_faults(slot, None))


def _expected_cell(expected: Call | None, name: str) -> _Cell:
    if expected is None:
        return _Cell()
    if name not in expected.values:
        return _Cell(text="left out", is_muted=True)
    return _Cell(text=shorten(truth_in_words(expected.values[name]), LONGEST_VALUE))


def _argument_cell(slot: _Slot | None, name: str) -> _Cell:
    if slot is None or slot.call is None or not slot.call.readable:
        return _Cell()
    if name not in slot.call.values:
        is_wrong_as_a_whole = any(finding.argument is None for finding in slot.findings)
        return _Cell(text="" if is_wrong_as_a_whole else "left out", is_muted=True, faults=_faults(slot, name))
    was_compared = any(finding.argument == name for finding in slot.findings)  # not if the tool is wrong
    value = show(slot.call.values[name], LONGEST_VALUE)
    return _Cell(text=value, is_muted=not was_compared, faults=_faults(slot, name))


def _closing_remarks(columns: Sequence[Column]) -> list[Remark]:
    remarks = []
    sent_back = [column.judged.attempt.turns[0][:-1] if column.judged and column.verdict else () for column in columns]
    if any(sent_back):
        remarks.append(remark("Sent back as invalid", ["\n".join(map(_as_written, own)) for own in sent_back]))
    texts = [_telling_text(column) for column in columns]
    if any(texts):
        remarks.append(remark("The model wrote", texts))
    return remarks


def _as_written(reply: Reply) -> str:
    return "; ".join(call.written() for call in reply.calls) or reply.text


def _telling_text(column: Column) -> str:
    """The model's text, where the calls above do not already tell the story."""
    verdict = column.verdict
    if column.judged is None or verdict is None or (verdict.calls and verdict.passed == verdict.strict):
        return ""
    return column.judged.attempt.reply.text.strip()
