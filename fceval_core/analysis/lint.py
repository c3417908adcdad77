"""Checking a set of cases, with no model."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fceval_core.jsontext import digest
from fceval_core.model.case import Case
from fceval_core.suites.base import Suite

TITLES = {
    "schema": "Truths that break their schema",
    "unknown": "Truths that call a tool that is not offered",
    "duplicate": "Duplicates",
    "proposed": "Proposed answers that nobody has confirmed",
}


@dataclass(slots=True, kw_only=True)
class Report:
    problems: dict[str, dict[str, str]] = field(default_factory=lambda: {kind: {} for kind in TITLES})  # by case id
    uncovered: list[str] = field(default_factory=list)  # tools that no case expects
    tools: int = 0

    @property
    def count(self) -> int:
        return sum(map(len, self.problems.values())) + len(self.uncovered)


def check(cases: Iterable[Case], suite: Suite) -> Report:
    report, first = Report(), dict[str, tuple[str, str]]()
    offered, expected = set[str](), set[str]()
    for case in cases:
        names = {tool.name for tool in case.offered_tools}
        truths = [case.expecting(position) for position in range(len(case.other_answers) + 1)]
        called = {call.name for truth in truths for call in truth.expected_calls}
        offered |= names
        expected |= called.union(case.forbidden)  # a trap is there to be left alone
        if called - names:
            report.problems["unknown"][case.id] = f"It expects {', '.join(sorted(called - names))}."
        elif doubts := [doubt for truth in truths for doubt in suite.doubts(truth)]:
            report.problems["schema"][case.id] = f"{'; '.join(doubts)}."
        twin, truth_key = first.setdefault(case.fingerprint(), (case.id, digest(case.truth())))
        if twin != case.id:
            answer = "the same answer" if truth_key == digest(case.truth()) else "another answer"
            report.problems["duplicate"][case.id] = f"The request and tools of {twin}, with {answer}."
        if case.proposed:
            report.problems["proposed"][case.id] = "Its answer is a logged call."
    report.uncovered, report.tools = sorted(offered - expected), len(offered)
    return report
