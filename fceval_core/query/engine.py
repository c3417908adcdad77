"""SQL over `stored_attempts` and `stored_cases`: what any set of runs holds, live or finished, as first scored."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from fceval_core import jsontext
from fceval_core.errors import FcevalError, first_line
from fceval_core.jsontext import JsonObject
from fceval_core.query import live, repair
from fceval_core.store import database
from fceval_core.store.folder import Run

Rows: TypeAlias = Sequence[JsonObject]
# DuckDB takes JSON far sooner than a list, and parses a column far sooner than a constant.
_ONLY_KEYS = """SELECT unnest(from_json(keys, '["TEXT"]')) FROM (VALUES ($only::TEXT)) AS given(keys)"""


class Stamp(NamedTuple):
    """Changes whenever the file does. A live run's copy in memory has its number for an inode."""

    path: Path
    inode: int = 0
    size: int = 0
    modified: int = 0


def stamp_file(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return Stamp(path)
    return Stamp(path, inode=status.st_ino, size=status.st_size, modified=status.st_mtime_ns)


def stamp(run: Run) -> Stamp:
    """Of the run's results."""
    if not run.verdicts_file.exists():
        return stamp_file(run.database_file)
    repair.check_if_unsealed(run)
    if copy := live.find_copy(run):
        return Stamp(run.verdicts_file, inode=copy.number, size=copy.length)
    return stamp_file(run.verdicts_file if run.verdicts_file.exists() else run.database_file)


@cache
def statement(name: str) -> str:
    return (Path(__file__).with_name("sql") / f"{name}.sql").read_text()


def fetch(
    runs: Sequence[Run],
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    only: Collection[str] | None = None,
    views: Mapping[str, str] | None = None,
) -> Rows:
    """Rows as dictionaries. The column `run` is the run's position in `runs`.

    With `only`, the stored tables hold just the cases with those keys. `views` are further named statements.
    """
    import duckdb

    def execute() -> Rows:
        named = _stored_tables(runs, only) | dict(views or {})
        definitions = ", ".join(f"{name} AS NOT MATERIALIZED ({body})" for name, body in named.items())
        given = dict(parameters or {}) | ({} if only is None else {"only": jsontext.dumps(sorted(only))})
        return database.execute(f"WITH {definitions} SELECT * FROM ({sql})", given)

    try:
        return execute()
    except duckdb.Error:  # a run was sealed just now, or its database is damaged
        for run in runs:
            repair.rebuild_if_unreadable(run)
    try:
        return execute()
    except duckdb.IOException as error:
        raise FcevalError(f"The stored results could not be read ({first_line(error)}); try again.") from None


def _stored_tables(runs: Sequence[Run], only: Collection[str] | None) -> dict[str, str]:
    sealed, sources = {}, []
    for position, run in enumerate(runs):
        if (copy := live.find_copy(run)) or run.verdicts_file.exists():
            own = copy.tables() if copy else database.unsealed_tables(run)
            sources.append({name: f"SELECT {position} AS run, * FROM ({table})" for name, table in own.items()})
        else:
            sealed[position] = run
    if sealed:
        sources.append(database.sealed_tables(sealed))
    wanted = "true" if only is None else f"case_key IN ({_ONLY_KEYS})"
    return {
        f"stored_{name}": f"FROM ({' UNION ALL '.join(source[name] for source in sources)}) WHERE {wanted}"
        for name in ("attempts", "cases")
    }
