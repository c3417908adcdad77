"""A store, a cache and an export work under any folder name, and never read a neighbour's files."""

import os
import shutil
from pathlib import Path

import pytest

from fceval_core import storage
from fceval_core.analysis import summary
from fceval_core.query import live
from fceval_core.reports.exports.formats import FORMATS
from fceval_core.store import folder, ledger
from tests.support import logged, ride_cases, rides, right_ride, scored, write_lines

EVERYTHING = "a?b*[c]{d,e}'\"#%20: \\=é日本"
NAMES = ["what?", "a*", "[ab]", "a\\b", "passed=true", "category=x", "run=7", os.fsdecode(b"caf\xe9"), EVERYTHING]


@pytest.fixture(autouse=True)
def cases():
    write_lines("cases.jsonl", ride_cases(10))


@pytest.fixture
def use_store(monkeypatch, tmp_path):
    return lambda name: monkeypatch.setenv("FCEVAL_HOME", str(tmp_path / name))


def passes_by_category(run):
    return {name: tally.passed for name, tally in summary.summarise(run).categories.items()}


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_a_run_is_sealed_and_read_finished_or_live(fceval, use_store, name):
    use_store(name)
    run = scored(fceval, "a", rides([1, 2, 3]))
    assert passes_by_category(run) == {"even": 4, "odd": 3}
    with ledger.open_ledger(run):
        assert passes_by_category(run) == {"even": 4, "odd": 3}
        with live.held({}):
            assert passes_by_category(run) == {"even": 4, "odd": 3}


def test_a_store_that_is_a_link_to_an_odd_folder(fceval, tmp_path):
    (tmp_path / "what?").mkdir()
    storage.home().symlink_to(tmp_path / "what?")
    assert passes_by_category(scored(fceval, "a", rides([1]))) == {"even": 5, "odd": 4}


@pytest.mark.parametrize(("own", "neighbour"), [("a?", "ab"), ("a*", "ab"), ("a[b]", "ab"), ("a\\b", "a/b")])
def test_a_neighbour_with_the_same_ids_is_not_read(fceval, use_store, own, neighbour):
    use_store(neighbour)
    run, other = scored(fceval, "a", rides([1])), scored(fceval, "b", rides(range(10)))
    fceval("traffic", write_lines("log.jsonl", [logged(1)]))
    shutil.copytree(neighbour, own, ignore=shutil.ignore_patterns("memo"))
    shutil.copyfile(other.database_file, run.database_file)
    (index,) = (source for source in Path(neighbour).glob("traffic/*/index.jsonl"))
    index.write_text(index.read_text() * 2)
    use_store(own)
    assert passes_by_category(folder.find("a")) == {"even": 5, "odd": 4}
    assert fceval("traffic", "--json").record["calls"] == 1


def test_every_command_with_odd_folders_everywhere(fceval, provider, use_store, monkeypatch, tmp_path):
    use_store(f"{EVERYTHING}/home")
    monkeypatch.setenv("FCEVAL_CACHE", str(tmp_path / EVERYTHING / "cache"))
    provider.answer = right_ride
    assert fceval("cases", "cases.jsonl", "--save-as", "rides").code == 0
    run = ["run", "saved:rides", "-m", "openai:m", "--base-url", provider.url, "--cache", "--json"]
    first, again = fceval(*run).record, fceval(*run).record
    assert first["passed"] == 10
    assert again["cached"] == 10
    assert fceval("compare", first["run_id"], again["run_id"], "--fail-on-regression").code == 0
    assert fceval("traffic", write_lines("log.jsonl", [logged(1), logged(2)]), "--json").record["calls"] == 2
    for name in FORMATS:
        target = tmp_path / EVERYTHING / f"{EVERYTHING}.{name}"
        assert fceval("export", first["run_id"], "--format", name, "-o", target).code == 0
        assert target.stat().st_size > 0
