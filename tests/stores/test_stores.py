"""What earlier versions stored opens whole."""

import json
import re
from pathlib import Path

import pytest

from fceval_core.experiments import improvements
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


@pytest.mark.parametrize(
    ("pattern", "command"),
    [("runs/*/run.json", "runs"), ("reviews/log.jsonl", "runs"), ("traffic/*/source.json", "traffic")],
)
def test_a_newer_format_is_refused(fceval, then, pattern, command):
    path = next(Path("home").glob(pattern))
    path.write_text(re.sub(r'"format": ?\d+', '"format": 99', path.read_text()))
    assert "newer fceval" in fceval(command).err
