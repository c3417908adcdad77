"""Commands that only read."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from fceval_core import jsontext
from fceval_core.cli import options, output
from fceval_core.errors import FcevalError, unknown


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
    as_json: options.AsJson = False,
) -> None:
    """Print a suite's cases; with --json, in fceval's own case format."""
    from fceval_core.suites import open_suite, sampling

    selection = options.selection(suite, arguments, categories, size, seed, case_ids)
    listings = sampling.select(open_suite(suite, selection.arguments), selection).listings
    if as_json:
        for listing in listings:
            output.emit(listing.load().record())
    else:
        rows = ([item.id, item.category, jsontext.shorten(item.request, 90)] for item in listings)
        output.table(["Id", "Category", "Request"], rows, left=3)


def export(
    run: options.RunName,
    format: Annotated[str, typer.Option("--format", help="jsonl, or bfcl for the official result folders.")] = "jsonl",
    target: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: standard output.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Include each request and response as sent.")] = False,
) -> None:
    """Write a run's attempts."""
    from fceval_core.exports import layout
    from fceval_core.exports.attempts import attempt_records
    from fceval_core.runs import folder

    found = folder.find(run)
    formats = ["jsonl", *filter(None, [found.suite().layout])]
    if format not in formats:
        raise unknown("format for this run", format, formats)
    if format != "jsonl":
        if target is None:
            raise FcevalError(f"--format {format} writes several files; name a folder for them with -o.")
        layout.write_folder(found, target)
        return
    with target.open("w", encoding="utf-8") if target else nullcontext(sys.stdout) as file:
        for record in attempt_records(found, raw):
            file.write(jsontext.dumps(record) + "\n")
