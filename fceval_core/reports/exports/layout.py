"""A run in its suite's own layout of result files, for that suite's own tools to read."""

import zipfile
from pathlib import Path
from typing import BinaryIO

from fceval_core import storage
from fceval_core.errors import FcevalError
from fceval_core.reports.exports.attempts import attempt_rows
from fceval_core.store import journal
from fceval_core.store.folder import Run


def _files(run: Run) -> dict[str, str]:
    if run.spec.is_treated:
        raise FcevalError(
            f"{run.label} did not ask as the suite's own harness does, so it has no official result files."
        )
    attempts = (
        (row["category"], journal.read_at(run.journal_file, row["journal_offset"]))
        for row in attempt_rows(run, reviewed=False)
    )
    lines: dict[str, list[str]] = {}
    official = run.suite().official_results
    assert official, "the layout is offered only for a suite that has one"
    for name, line in official.write_results(run.label, attempts):
        lines.setdefault(name, []).append(line + "\n")
    return {name: "".join(content) for name, content in lines.items()}


def write_folder(run: Run, target: Path) -> None:
    files = {target / name: content for name, content in _files(run).items()}
    if taken := next((path for path in files if path.exists()), None):
        raise FcevalError(f"{taken} exists already; choose another folder, so that no results are overwritten.")
    try:
        for path, content in files.items():
            storage.replace_text(path, content)
    except OSError:
        for path in filter(Path.exists, files):  # or they would pass for the whole run, and bar a second try
            path.unlink()
        raise


def write_zip(run: Run, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _files(run).items():
            archive.writestr(name, content)
