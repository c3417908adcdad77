"""What commands do with --rules."""

from collections.abc import Iterable

from fceval_core.analysis import rule_check
from fceval_core.cli import output
from fceval_core.model.case import Case
from fceval_core.model.rules import Rules
from fceval_core.readers import rules
from fceval_core.store import snapshot
from fceval_core.store.folder import Run
from fceval_core.suites import rule_book
from fceval_core.suites.base import Suite

_PROBLEMS_TOLD = 10


def _read(path: str) -> Rules:
    given = rules.read_file(path)
    if not given:
        output.tell(f"Note: {path} holds no rules.")
    return given


def chosen(path: str | None, suite: Suite, *, tell_problems: bool = True) -> Rules:
    """Those of the file, or else those in force for the suite."""
    own = rule_book.in_force(suite)
    in_force = own if path is None else _read(path)
    if own and own != in_force:
        output.tell(f"Note: the rules in {path} take the place of those of {suite.title}.")
    if tell_problems:
        tell_of_problems(in_force, rule_check.every_case(suite))
    return in_force


def for_stored(path: str, run: Run) -> Rules:
    """They are held against the run's own cases, since its suite may be gone."""
    given = _read(path)
    tell_of_problems(given, (stored.case for stored in snapshot.read(run.cases_file)))
    return given


def tell_of_problems(in_force: Rules, cases: Iterable[Case]) -> None:
    problems = rule_check.problems(in_force, cases)
    for problem in problems[:_PROBLEMS_TOLD]:
        output.tell(f"Note on the rule {problem.rule}: {problem.why}")
    if len(problems) > _PROBLEMS_TOLD:
        output.tell(f"Note: `fceval cases --check` lists all {len(problems):,} problems with the rules.")
