"""Commands that only read."""

from collections.abc import Iterable
from typing import Annotated

import typer

from fceval_core import jsontext
from fceval_core.cases import Case
from fceval_core.cli import options, output
from fceval_core.errors import FcevalError


def runs(as_json: options.AsJson = False) -> None:
    """List the stored runs, newest first."""
    from fceval_core.analysis import figures
    from fceval_core.analysis.summary import run_record
    from fceval_core.runs import folder

    stored, problems = folder.list_runs()
    records = []
    for run in stored:
        try:
            records.append(run_record(run))
        except FcevalError as error:
            problems.append(str(error))
    for problem in problems:
        output.tell(f"Warning: {problem}")
    if as_json:
        for record in records:
            output.emit(record)
    elif not records:
        output.tell("There are no runs yet. Try: fceval run sample -m local:")
    else:
        rows = [
            [
                *(record[name] for name in ("run_id", "label", "suite", "status")),
                f"{record['attempts']}/{record['planned']}",
                figures.percent(record["pass_rate"]),
                str(record["errored"]),
            ]
            for record in records
        ]
        output.table(["Run", "Name", "Suite", "Status", "Attempts", "Pass rate", "Errored"], rows, left=4)


def cases(
    suite: options.SuiteName,
    size: options.Size = None,
    seed: options.Seed = None,
    categories: options.Categories = None,
    case_ids: options.CaseIds = None,
    arguments: options.SuiteArguments = None,
    corrected: Annotated[bool, typer.Option("--corrected", help="With the corrections made in Review.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Print a suite's cases; with --json, in fceval's own case format."""
    from fceval_core.exports.corrected import corrected_cases
    from fceval_core.suites import open_suite, sampling

    selection = options.selection(suite, arguments, categories, size, seed, case_ids)
    source = open_suite(suite, selection.arguments)
    chosen: Iterable[Case] = (listing.load() for listing in sampling.select(source, selection).listings)
    if corrected:
        chosen = corrected_cases(chosen, source)
    if as_json:
        for case in chosen:
            output.emit(case.record())
    else:
        rows = ([case.id, case.category, jsontext.shorten(case.request, 90)] for case in chosen)
        output.table(["Id", "Category", "Request"], rows, left=3)
