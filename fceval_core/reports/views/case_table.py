"""The review table: one row an argument, one column a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.case_detail import Judged
from fceval_core.jsontext import shorten, show
from fceval_core.model.case import ANY_CALL, Call, Case
from fceval_core.model.in_words import LONGEST_VALUE, answers_in_words, truth_in_words
from fceval_core.model.verdict import Finding, Verdict
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import muted, tag
from fceval_core.reviews.log import TITLES, Entry
from fceval_core.reviews.opinions import Opinion, disagree

_MOST_SURPLUS_ARGUMENTS = 30
_MOST_SURPLUS_CALLS = 3  # a small model can repeat itself until it runs out of tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    title: Markup
    judged: Judged | None  # None when the run has no such attempt
    aside: str = ""
    official: bool = False  # its first verdict is
    opinions: Sequence[Opinion] = ()

    @property
    def verdict(self) -> Verdict | None:
        return self.judged.verdict if self.judged else None


@dataclass(frozen=True, slots=True, kw_only=True)
class _Slot:
    """What one model put against one expected call, or against none."""

    call: Call | None
    findings: list[Finding]


def _slots(verdict: Verdict, expected: int) -> list[_Slot]:
    """In the order of the expected calls, then the calls left over."""
    slots = [
        _Slot(
            call=None if made is None else verdict.calls[made],
            findings=[f for f in verdict.findings if f.pair == index],
        )
        for index, (_, made) in enumerate(verdict.pairs)
    ]
    return slots or [_Slot(call=None, findings=list(verdict.findings))] * max(1, expected)


def _cell(content: object, findings: Sequence[Finding]) -> Markup:
    notes = [tag("span", f"✕ {note}", css="fc-note") for note in dict.fromkeys(f.note for f in findings if f.fault)]
    return tag("td", content, *notes, css="fc-wrong" if notes else "")


def _name_cell(slot: _Slot | None) -> Markup:
    if slot is None:
        return tag("td")
    whole_call = [finding for finding in slot.findings if finding.argument is None]
    return _cell((slot.call.name or muted("no name")) if slot.call else muted("no call"), whole_call)


def _argument_cell(slot: _Slot | None, name: str) -> Markup:
    if slot is None or slot.call is None or not slot.call.readable:
        return tag("td")
    findings = [finding for finding in slot.findings if finding.argument == name]
    if name not in slot.call.values:
        compared = not any(finding.argument is None for finding in slot.findings)
        return _cell(muted("left out") if compared else "", findings)
    value = show(slot.call.values[name], LONGEST_VALUE)
    return _cell(value, findings) if findings else tag("td", muted(value))  # not compared, as the tool is wrong


def _call_rows(label: str, expected: Call | None, absent: str, slots: Sequence[_Slot | None]) -> Iterator[Markup]:
    wanted = expected.values if expected else {}
    yield tag(
        "tr",
        tag("th", label),
        tag("td", expected.name if expected else muted(absent)),
        *map(_name_cell, slots),
        css="fc-call",
    )
    made = [slot.call for slot in slots if slot and slot.call]
    surplus = [
        [name for name in slot.call.values if name not in wanted] if slot and slot.call else [] for slot in slots
    ]
    shown = dict.fromkeys([*wanted, *(name for own in surplus for name in own[:_MOST_SURPLUS_ARGUMENTS])])
    for name in shown:
        truth = (
            shorten(truth_in_words(wanted[name]), LONGEST_VALUE)
            if name in wanted
            else muted("left out" if expected else "")
        )
        yield tag("tr", tag("th", name, scope="row"), tag("td", truth), *(_argument_cell(slot, name) for slot in slots))
    if any(hidden := [sum(name not in shown for name in own) for own in surplus]):
        yield _remark_row("Further arguments", [f"{count:,} more" * bool(count) for count in hidden], "fc-muted")
    if not all(call.readable for call in made):
        raw = [slot.call.arguments if slot and slot.call and not slot.call.readable else "" for slot in slots]
        yield _remark_row("As written", [str(written) for written in raw], "fc-muted")


def _remark_row(label: str, texts: Sequence[str], css: str = "") -> Markup:
    cells = (tag("td", tag("div", shorten(written.strip(), 2000), css=f"fc-text {css}")) for written in texts)
    return tag("tr", tag("th", label, scope="row"), tag("td"), *cells, css="fc-remark")


def _mark(passed: bool) -> Markup:
    return tag("span", "✓ Pass", css="fc-good") if passed else tag("span", "✕ Fail", css="fc-bad")


def _heading(column: Column) -> Markup:
    verdict = column.verdict
    if verdict is None:
        mark = tag("span", "⚠ Errored", css="fc-caution") if column.judged else muted("not run")
    elif column.judged and column.judged.first_passed != verdict.passed:
        before = muted(" officially · " if column.official else " at first · ")
        mark = _mark(not verdict.passed) + before + _mark(verdict.passed) + muted(" after review")
    elif verdict.strict is None:
        mark = _mark(verdict.passed) + muted(" officially · no strict verdict")
    elif verdict.strict != verdict.passed:
        mark = _mark(verdict.passed) + muted(" officially · ") + _mark(verdict.strict) + muted(" strictly")
    else:
        mark = _mark(verdict.passed) + muted(f" · score {figures.percent(verdict.score)}" * (0 < verdict.score < 1))
    return tag("th", column.title, tag("div", mark, muted(column.aside)), scope="col")


def head(case: Case, columns: Sequence[Column]) -> list[Markup]:
    return [tag("th"), tag("th", "Logged" if case.proposed else "Expected", scope="col"), *map(_heading, columns)]


def verdict_rows(columns: Sequence[Column]) -> list[Markup]:
    rows = [_remark_row("In short", [column.judged.reason if column.judged else "" for column in columns])]
    differences = [column.verdict.difference if column.verdict else "" for column in columns]
    if any(differences):
        rows.append(_remark_row("Why the verdicts differ", differences, "fc-caution"))
    if any(column.opinions for column in columns):
        cells = (tag("td", opinion_lines(column.opinions)) for column in columns)
        rows.append(tag("tr", tag("th", "Labels", scope="row"), tag("td"), *cells, css="fc-remark"))
    return rows


def _in_words(*, title: str, name: str, note: str) -> str:
    signed = f"{title} ({name})" if name else title
    return f"{signed}: {note}" if note else signed


def entry_in_words(entry: Entry) -> str:
    title = "Note removed" if entry.action == "noted" and not entry.note else TITLES[entry.action]
    return _in_words(title=title, name=entry.reviewer, note=entry.note)


def opinions_in_words(opinions: Sequence[Opinion]) -> list[str]:
    unnamed = "no name" if len(opinions) > 1 else ""
    return [
        _in_words(
            title=TITLES[opinion.label.action if opinion.label else "noted"],
            name=opinion.author.name or unnamed,
            note=opinion.note,
        )
        for opinion in opinions
    ]


def opinion_lines(opinions: Sequence[Opinion]) -> Markup:
    lines = [tag("div", words, css="fc-text fc-label") for words in opinions_in_words(opinions)]
    if disagree(opinions):
        lines.append(tag("div", "⚠ Reviewers disagree. The last of these labels counts.", css="fc-caution"))
    return Markup().join(lines)


def render(case: Case, columns: Sequence[Column]) -> Markup:
    expected = case.expected_calls
    by_column = [_slots(column.verdict, len(expected)) if column.verdict else [] for column in columns]
    count = max(1, len(expected), *map(len, by_column))
    shown = min(count, len(expected) + _MOST_SURPLUS_CALLS)
    absent = "any of the tools" if case.answers == ANY_CALL else "no further call" if expected else "no call"
    rows = verdict_rows(columns)
    for index in range(shown):
        slots = [own[index] if index < len(own) else None for own in by_column]
        label = "Tool" if count == 1 else f"Call {index + 1}"
        rows += _call_rows(label, expected[index] if index < len(expected) else None, absent, slots)
    if shown < count:
        rest = [f"{len(own) - shown} more; see Conversation" if len(own) > shown else "" for own in by_column]
        rows.append(_remark_row("Further calls", rest, "fc-muted"))
    if case.other_answers:
        others = (tag("div", answers_in_words(answers), css="fc-text fc-step") for answers in case.other_answers)
        nearest = [c.verdict.truth if c.verdict else 0 for c in columns]
        marks = (tag("td", muted(f"Judged against alternative {truth}" if truth else "")) for truth in nearest)
        rows.append(tag("tr", tag("th", "Also right", scope="row"), tag("td", *others), *marks, css="fc-remark"))
    tries = [column.judged.attempt.turns[0][:-1] if column.judged and column.verdict else () for column in columns]
    if any(tries):
        written = (
            "\n".join("; ".join(call.written() for call in reply.calls) or reply.text for reply in own) for own in tries
        )
        rows.append(_remark_row("Sent back as invalid", list(written), "fc-muted"))
    said = [_words(column) for column in columns]
    if any(said):
        rows.append(_remark_row("The model wrote", said, "fc-muted"))
    return markup.table(head(case, columns), rows, "fc-case")


def _words(column: Column) -> str:
    """The model's text, where the calls above do not already tell the story."""
    verdict = column.verdict
    if column.judged is None or verdict is None or (verdict.calls and verdict.passed == verdict.strict):
        return ""
    return column.judged.attempt.reply.text.strip()
