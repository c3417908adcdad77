"""What earlier versions stored opens whole."""

import json
import re
from pathlib import Path

import duckdb
import pytest

from fceval_core.experiments import improvements
from fceval_core.runs import control
from fceval_core.store import folder
from tests.stores.make import HERE, readings
from tests.support import unpack


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")) or ["no archive"], ids=lambda path: Path(path).name)
def then(request):
    unpack(request.param, ".")
    return json.loads(Path("readings.json").read_text())


def known(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [known(*pair) for pair in zip(now, then, strict=True)]
    return pytest.approx(now) if isinstance(now, float) else now


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_store_reads_as_it_did(fceval, then, rebuilt):
    for run in folder.list_runs()[0] if rebuilt else ():
        run.database_file.unlink(missing_ok=True)  # a run that was killed has none
    assert known(readings(lambda *arguments: fceval(*arguments).records), then) == then
    (improvement,) = improvements.of_run(folder.find("live").id)
    assert improvement.status == "completed"
    assert "+Send numbers as numbers." in improvement.diff


def tables_of(run):
    """What a user's own SQL finds: the rows of each documented table, and the type of each column."""
    with duckdb.connect(run.database_file, read_only=True) as connection:
        rows, types = {}, {}
        for name in ("cases", "attempts", "findings"):
            table = connection.sql(f"FROM {name} ORDER BY ALL")
            types |= {(name, column): str(kind) for column, kind in zip(table.columns, table.types, strict=True)}
            rows[name] = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
        return {"rows": rows, "types": types}


def test_a_database_that_is_built_again_has_the_tables_that_it_had(then):
    run = folder.find("live")
    stored = tables_of(run)
    run.database_file.unlink()
    control.rescore(run)
    rebuilt = tables_of(run)
    assert {name: len(rows) for name, rows in stored["rows"].items()} == {"cases": 12, "attempts": 24, "findings": 24}
    assert known(rebuilt["rows"], stored["rows"]) == stored["rows"]
    assert known(rebuilt["types"], stored["types"]) == stored["types"]


@pytest.mark.parametrize(
    ("pattern", "command"),
    [("runs/*/run.json", "runs"), ("reviews/log.jsonl", "runs"), ("traffic/*/source.json", "traffic")],
)
def test_a_newer_format_is_refused(fceval, then, pattern, command):
    path = next(Path("home").glob(pattern))
    path.write_text(re.sub(r'"format": ?\d+', '"format": 99', path.read_text()))
    assert "newer fceval" in fceval(command).err
