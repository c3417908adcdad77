"""The column that each model has in a case's table, with its verdict at the top."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.case_detail import Judged
from fceval_core.jsontext import shorten
from fceval_core.model.case import Case
from fceval_core.model.verdict import Verdict
from fceval_core.reports.views.review_words import opinion_lines
from fceval_core.reviews.opinions import Opinion

_LONGEST_REMARK = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    title: str
    judged: Judged | None  # None when the run has no such attempt
    aside: str = ""
    official: bool = False  # whether the verdict before review is the suite's official one
    opinions: Sequence[Opinion] = ()

    @property
    def verdict(self) -> Verdict | None:
        return self.judged.verdict if self.judged else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Remark:
    """A row of text, with a cell for each column."""

    label: str
    texts: list[str]
    tone: Literal["plain", "muted", "caution"]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Mark:
    passed: bool
    qualifier: str  # the words after "Pass" or "Fail"


@dataclass(frozen=True, slots=True, kw_only=True)
class _Heading:
    title: str
    was_run: bool
    marks: list[_Mark]  # none for an attempt that errored, and two where its verdicts differ
    aside: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Top:
    """What the table of a single request and that of a conversation both begin with."""

    is_proposed: bool
    headings: list[_Heading]
    remarks: list[Remark]
    labels: list[Markup]  # for each column; empty if no column has any


def remark(label: str, texts: Sequence[str], tone: Literal["plain", "muted", "caution"] = "muted") -> Remark:
    return Remark(label=label, texts=[shorten(text.strip(), _LONGEST_REMARK) for text in texts], tone=tone)


def top(case: Case, columns: Sequence[Column]) -> Top:
    headings = [
        _Heading(title=column.title, was_run=column.judged is not None, marks=_marks(column), aside=column.aside)
        for column in columns
    ]
    remarks = [remark("In short", [column.judged.reason if column.judged else "" for column in columns], "plain")]
    differences = [column.verdict.difference if column.verdict else "" for column in columns]
    if any(differences):
        remarks.append(remark("Why the verdicts differ", differences, "caution"))
    has_labels = any(column.opinions for column in columns)
    labels = [opinion_lines(column.opinions) for column in columns] if has_labels else []
    return Top(is_proposed=case.proposed, headings=headings, remarks=remarks, labels=labels)


def _marks(column: Column) -> list[_Mark]:
    verdict = column.verdict
    if column.judged is None or verdict is None:
        return []
    if column.judged.first_passed != verdict.passed:
        return [
            _Mark(passed=not verdict.passed, qualifier=" officially · " if column.official else " at first · "),
            _Mark(passed=verdict.passed, qualifier=" after review"),
        ]
    if verdict.strict is None:
        return [_Mark(passed=verdict.passed, qualifier=" officially · no strict verdict")]
    if verdict.strict != verdict.passed:
        return [
            _Mark(passed=verdict.passed, qualifier=" officially · "),
            _Mark(passed=verdict.strict, qualifier=" strictly"),
        ]
    partial_credit = f" · score {figures.percent(verdict.score)}" if 0 < verdict.score < 1 else ""
    return [_Mark(passed=verdict.passed, qualifier=partial_credit)]
