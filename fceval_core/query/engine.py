"""SQL over `stored_attempts` and `stored_cases`: what any set of runs holds, live or finished, as first scored."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from fceval_core import jsontext
from fceval_core.errors import FcevalError, first_line
from fceval_core.jsontext import JsonObject
from fceval_core.query import live, memo, repair
from fceval_core.query.memo import Rows
from fceval_core.store import database
from fceval_core.store.database import ATTEMPT_COLUMNS
from fceval_core.store.folder import Run

Stamp: TypeAlias = tuple[int, ...]
Ask: TypeAlias = Callable[[str, Mapping[str, Any]], Rows]  # given a query and its parameters
_excerpts = itertools.count()


def stamp(run: Run) -> Stamp:
    """Changes whenever the run's results do."""
    repair.check_if_unsealed(run)
    if copy := live.copy_of(run):
        return copy.number, copy.length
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


def among_keys(keys: Iterable[str]) -> tuple[str, JsonObject]:
    """A condition on `case_key`, and its parameter. As JSON, which DuckDB takes far sooner than a list."""
    condition = """case_key IN (SELECT unnest(from_json($keys::TEXT, '["TEXT"]')))"""
    return condition, {"keys": jsontext.dumps(sorted(keys))}


def _sources(runs: Sequence[Run]) -> list[dict[str, str]]:
    sealed, sources = {}, []
    for place, run in enumerate(runs):
        if not (copy := live.copy_of(run)) and not run.verdicts_file.exists():
            sealed[place] = run
            continue
        own = copy.tables() if copy else database.unsealed_tables(run)
        sources.append({name: f"SELECT {place} AS run, * FROM ({table})" for name, table in own.items()})
    return [*sources, database.sealed_tables(sealed)] if sealed else sources


def _fetch(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None, into: str = "") -> Rows:
    sources = _sources(runs)
    tables = [
        f"stored_{name} AS NOT MATERIALIZED ({' UNION ALL '.join(source[name] for source in sources)})"
        for name in ("attempts", "cases")
    ]
    create = into and f"CREATE TABLE {into} AS "
    return database.execute(f"{create}WITH {', '.join(tables)} SELECT * FROM ({sql})", parameters)


def lasting_key(stamp: Stamp, *parts: object) -> str:
    """For an answer about a sealed run. Without the inode, so that it holds for a copy."""
    import duckdb

    return memo.key(*parts, stamp[1:], duckdb.__version__)  # another DuckDB may hash otherwise


def query(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None = None, kept_as: str = "") -> Rows:
    """Rows as dictionaries. The column `run` is the run's position in `runs`.

    With `kept_as`, an answer about one finished run outlives this process, under that name in the run's folder.
    """
    ask, stamps = partial(_fetch_or_mend, runs, sql, parameters), [stamp(run) for run in runs]
    if kept_as and len(runs) == 1 and stamps[0] and not runs[0].verdicts_file.exists():
        key = lasting_key(stamps[0], sql, parameters)
        ask = partial(memo.on_disk, runs[0].memo_folder / f"{kept_as}.json", key, ask)
    if not live.is_held():  # only pages ask the same again, and an export's rows would fill the memory
        return ask()
    return memo.in_memory(memo.key(sql, parameters, stamps, [run.path for run in runs]), ask)


@contextmanager
def excerpt(runs: Sequence[Run], keys: Iterable[str], columns: Collection[str]) -> Iterator[Ask]:
    """For several queries with one reading: `stored_attempts` has only those cases, and null in its other columns."""
    table, (condition, parameters) = f"excerpt_{next(_excerpts)}", among_keys(keys)
    selected = (name if name in columns else f"NULL::{kind} AS {name}" for name, kind in ATTEMPT_COLUMNS.items())
    _fetch_or_mend(runs, f"SELECT run, {', '.join(selected)} FROM stored_attempts WHERE {condition}", parameters, table)
    narrowed = f"WITH stored_attempts AS NOT MATERIALIZED (FROM {table})"
    try:
        yield lambda sql, given: _fetch_or_mend(runs, f"{narrowed} SELECT * FROM ({sql})", given)
    finally:
        database.execute(f"DROP TABLE {table}")


def _fetch_or_mend(runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None, into: str = "") -> Rows:
    import duckdb

    try:
        return _fetch(runs, sql, parameters, into)
    except duckdb.Error:  # a run was sealed just now, or its database is damaged
        for run in runs:
            repair.rebuild_if_unreadable(run)
    try:
        return _fetch(runs, sql, parameters, into)
    except duckdb.IOException as error:
        raise FcevalError(f"The stored results could not be read ({first_line(error)}); try again.") from None
