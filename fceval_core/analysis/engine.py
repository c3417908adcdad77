"""SQL over `stored_attempts` and `stored_cases`: what any set of runs holds, live or finished, as first scored."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from fceval_core import jsontext
from fceval_core.analysis import live, memo
from fceval_core.analysis.memo import Rows
from fceval_core.errors import FcevalError, first_line
from fceval_core.runs import control, database
from fceval_core.runs.folder import Run


def stamp(run: Run) -> tuple[int, ...]:
    """Changes whenever the run's results do."""
    with suppress(OSError):
        status = run.verdicts_file.stat()
        if not run.has_just_reported():
            _check_once(run.path, status.st_mtime_ns, status.st_size)
    if copy := live.copy_of(run):
        return copy.number, copy.length
    for path in (run.verdicts_file, run.database_file):
        try:
            status = path.stat()
        except OSError:
            continue
        return status.st_ino, status.st_mtime_ns, status.st_size
    return ()


@lru_cache(maxsize=256)
def _check_once(path: Path, *state: int) -> None:
    """A run that died unsealed has not had its verdicts counted."""
    import duckdb

    run = Run.load(path)
    with suppress(duckdb.Error):  # it has been resumed and sealed just now
        if not run.progress().active and database.has_unreadable_lines(run.verdicts_file):
            control.rescore(run)


def rows_from(parameter: str, columns: Mapping[str, str]) -> str:
    """SQL for a table that comes as JSON in a parameter, so that no query leaves anything in the engine."""
    structure = database.quote(jsontext.dumps([columns]))
    return f"SELECT entry.* FROM (SELECT unnest(from_json(${parameter}::TEXT, {structure})) AS entry)"


def _source(run: Run) -> dict[str, str]:
    if copy := live.copy_of(run):
        return copy.tables()
    return database.unsealed_tables(run) if run.verdicts_file.exists() else database.sealed_tables(run)


def _fetch(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None) -> Rows:
    sources = [_source(run) for run in runs]
    tables = [
        f"stored_{name} AS NOT MATERIALIZED ("
        + " UNION ALL ".join(f"SELECT {place} AS run, * FROM ({source[name]})" for place, source in enumerate(sources))
        + ")"
        for name in ("attempts", "cases")
    ]
    return database.execute(f"WITH {', '.join(tables)} SELECT * FROM ({sql})", parameters)


def query(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None = None, kept_as: str = "") -> Rows:
    """Rows as dictionaries. The column `run` is the run's position in `runs`.

    With `kept_as`, an answer about one finished run outlives this process, under that name in the run's folder.
    """
    import duckdb

    ask, stamps = partial(_fetch_or_mend, runs, sql, parameters), [stamp(run) for run in runs]
    if kept_as and len(runs) == 1 and stamps[0] and not runs[0].verdicts_file.exists():
        # Without the inode, so that it holds for a copy. Another DuckDB may hash otherwise.
        key = memo.key(sql, parameters, stamps[0][1:], duckdb.__version__)
        ask = partial(memo.on_disk, runs[0].memo_folder / f"{kept_as}.json", key, ask)
    if not live.is_held():  # only pages ask the same again, and an export's rows would fill the memory
        return ask()
    return memo.in_memory(memo.key(sql, parameters, stamps, [run.path for run in runs]), ask)


def _fetch_or_mend(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None) -> Rows:
    import duckdb

    try:
        return _fetch(runs, sql, parameters)
    except duckdb.Error:  # a run was sealed just now, or its database is damaged
        for run in runs:
            _mend(run)
    try:
        return _fetch(runs, sql, parameters)
    except duckdb.IOException as error:
        raise FcevalError(f"The stored results could not be read ({first_line(error)}); try again.") from None


def _mend(run: Run) -> None:
    import duckdb

    try:
        _fetch([run], "SELECT max(hash(a)), (SELECT max(hash(c)) FROM stored_cases c) FROM stored_attempts a", None)
    except duckdb.Error:
        if run.progress().active:
            return
        try:
            control.rescore(run)
        except OSError as error:
            raise FcevalError(f"Run {run.id} is damaged and cannot be rebuilt ({first_line(error)}).") from None
