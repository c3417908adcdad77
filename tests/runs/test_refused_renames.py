"""Windows refuses to rename or replace what another process has open. Here the refusal is simulated."""

import os
from collections import Counter
from pathlib import Path

import pytest

from fceval_core import storage
from fceval_core.runs import control
from fceval_core.store import folder
from fceval_core.suites import traffic
from tests.support import logged, ride_cases, rides, right_ride, scored, write_lines


@pytest.fixture
def refuse(monkeypatch):
    """Takes a function of the source and the target that says whether a rename is refused."""
    monkeypatch.setattr(storage, "_SECONDS_BETWEEN_TRIES", 0, raising=False)

    def install(is_refused):
        def guarded(rename):
            def attempt(source, target):
                if is_refused(Path(source), Path(target)):
                    raise PermissionError(13, "Access is denied", str(source))
                rename(source, target)

            return attempt

        monkeypatch.setattr(os, "rename", guarded(os.rename))
        monkeypatch.setattr(os, "replace", guarded(os.replace))

    return install


@pytest.fixture
def refused_twice(refuse):
    """Each rename in the store goes through at the third try."""
    tries = Counter()

    def is_refused(source, target):
        tries[source, target] += 1
        return tries[source, target] <= 2

    refuse(is_refused)
    yield
    assert 3 in tries.values(), "no rename was refused and then tried again"


@pytest.fixture
def run_command(provider):
    provider.answer = right_ride
    write_lines("cases.jsonl", ride_cases(10))
    return ["run", "cases.jsonl", "-m", "openai:m", "--base-url", provider.url, "--json"]


def test_a_run_is_created_sealed_renamed_and_deleted(fceval, run_command, refused_twice):
    record = fceval(*run_command).record
    assert record["status"] == "completed"
    assert record["passed"] == 10
    run = control.rename(folder.find(record["run_id"]), "renamed")
    assert fceval("runs", "--json").record["label"] == "renamed"
    control.delete(run)
    assert list(folder.root().iterdir()) == []


def test_a_log_is_imported(fceval, refused_twice):
    assert fceval("traffic", write_lines("log.jsonl", [logged(1)])).code == 0
    assert len(traffic.sources()) == 1


def test_reports_on_the_way_neither_stop_nor_delay_a_run(fceval, run_command, refuse):
    tries = Counter()

    def is_refused(source, target):
        is_on_the_way = target.name == "progress.json" and '"running"' in source.read_text()
        tries[source] += is_on_the_way
        return is_on_the_way

    refuse(is_refused)
    record = fceval(*run_command).record
    assert record["status"] == "completed"
    assert record["passed"] == 10
    assert max(tries.values()) == 1


def test_a_lasting_refusal_is_explained_and_leaves_the_old_file(fceval, refuse):
    write_lines("cases.jsonl", ride_cases(10))
    run = scored(fceval, "a", rides())
    Path("out.csv").write_text("open in Excel")
    refuse(lambda source, target: target.name == "out.csv")
    finished = fceval("export", run.id, "-o", "out.csv")
    assert finished.code == 2
    assert "Access is denied" in finished.err
    assert Path("out.csv").read_text() == "open in Excel"
