"""Building a run's results again from its journal, when a reader finds them damaged."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fceval_core.errors import FcevalError, first_line
from fceval_core.runs import control, database
from fceval_core.runs.folder import Run


def check_if_unsealed(run: Run) -> None:
    """A run that died unsealed has not had its verdicts counted, and a query would pass over damaged ones."""
    with suppress(OSError):
        status = run.verdicts_file.stat()
        if not run.has_just_reported():
            _check_once(run.path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=256)
def _check_once(path: Path, *state: int) -> None:
    import duckdb

    run = Run.load(path)
    with suppress(duckdb.Error):  # it has been resumed and sealed just now
        if not run.progress().active and database.has_unreadable_lines(run.verdicts_file):
            control.rescore(run)


def rebuild_if_unreadable(run: Run) -> None:
    import duckdb

    tables = database.unsealed_tables(run) if run.verdicts_file.exists() else database.sealed_tables({0: run})
    try:
        for table in tables.values():
            database.execute(f"SELECT max(hash(whole)) FROM ({table}) whole")
    except duckdb.Error:
        if run.progress().active:
            return
        try:
            control.rescore(run)
        except OSError as error:
            raise FcevalError(f"Run {run.id} is damaged and cannot be rebuilt ({first_line(error)}).") from None
