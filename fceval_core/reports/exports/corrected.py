"""Cases with the reviewers' corrections worked in, in fceval's own case format."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from fceval_core.errors import FcevalError
from fceval_core.model.case import Case
from fceval_core.reports.exports import case_files
from fceval_core.reviews import actions, force, log
from fceval_core.store import snapshot
from fceval_core.store.folder import Run
from fceval_core.suites.base import Suite


def corrected_cases(cases: Iterable[Case], suite: Suite) -> Iterator[Case]:
    """As a run that started now would judge them. Excluded cases are left out."""
    reviews = log.read()
    for key, case in snapshot.keyed(cases, suite):
        correction = force.correction_for(reviews, key, force.Edition.of(case)) if key in reviews.ruled else None
        if not (correction and correction.action == "excluded"):
            yield actions.corrected(case, correction)


def write_suite(run: Run, file: BinaryIO) -> None:
    """The run's whole suite or, if that is gone, its own cases. Conversations cannot be run from a file."""
    suite, selection = run.suite(), run.spec.selection
    try:
        cases = [listing.load() for listing in suite.listings((), selection.effective_seed)]
    except FcevalError:
        cases = [stored.case for stored in snapshot.read(run.cases_file)]
    case_files.write_lines((case for case in corrected_cases(cases, suite) if not case.turns), file)
