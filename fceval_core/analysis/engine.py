"""SQL over `stored_attempts` and `stored_cases`: what any set of runs holds, live or finished, as first scored."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from fceval_core import jsontext
from fceval_core.errors import FcevalError, first_line
from fceval_core.jsontext import JsonObject
from fceval_core.runs import control, database
from fceval_core.runs.folder import Run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@cache
def _engine() -> "DuckDBPyConnection":
    """Opening one takes longer than most queries. It holds no tables, and must cache no files."""
    engine = database.connect()
    engine.execute("SET GLOBAL enable_external_file_cache = false")
    return engine


def stamp(run: Run) -> tuple[int, ...]:
    """Changes whenever the run's results do."""
    for path in (run.verdicts_file, run.database_file):
        try:
            status = path.stat()
        except OSError:
            continue
        return status.st_ino, status.st_mtime_ns, status.st_size
    return ()


def rows_from(parameter: str, columns: Mapping[str, str]) -> str:
    """SQL for a table that comes as JSON in a parameter, so that no query leaves anything in the engine."""
    structure = database.quote(jsontext.dumps([columns]))
    return f"SELECT entry.* FROM (SELECT unnest(from_json(${parameter}::TEXT, {structure})) AS entry)"


def _with_tables(runs: Sequence[Run], sql: str) -> str:
    sources = [
        database.unsealed_tables(run) if run.verdicts_file.exists() else database.sealed_tables(run) for run in runs
    ]
    tables = [
        f"stored_{name} AS NOT MATERIALIZED ("
        + " UNION ALL ".join(f"SELECT {place} AS run, * FROM ({source[name]})" for place, source in enumerate(sources))
        + ")"
        for name in ("attempts", "cases")
    ]
    return f"WITH {', '.join(tables)} SELECT * FROM ({sql})"


def _fetch(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None) -> list[JsonObject]:
    return execute(_with_tables(runs, sql), parameters)


def execute(sql: str, parameters: Mapping[str, Any] | None) -> list[JsonObject]:
    with _engine().cursor() as cursor:
        cursor.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def query(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None = None) -> list[JsonObject]:
    """Rows as dictionaries. The column `run` is the run's position in `runs`."""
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
