"""A store that may not be written to is read whole, and is left exactly as it was."""

import json
import subprocess
from dataclasses import replace

import pytest

from fceval_core import storage
from fceval_core.analysis import record, summary
from fceval_core.experiments import improvements
from fceval_core.query import live
from fceval_core.reports.exports.formats import FORMATS
from fceval_core.runs import control
from fceval_core.store import ledger
from tests.stores.troubled import LISTED, troubled_runs
from tests.support import rides, scored
from tests.unwritable import command_that_obeys_permissions, state_of, unwritable


@pytest.fixture
def runs(fceval):
    return troubled_runs(fceval)


def listed(text):
    return {run["label"]: (run["status"], run["passed"]) for run in map(json.loads, text.splitlines())}


def test_in_read_only_mode_every_reading_command_works_and_writes_nothing(fceval, runs, monkeypatch):
    monkeypatch.setenv("FCEVAL_READ_ONLY", "1")
    before = state_of(storage.home())
    with live.held({}):  # as a page reads them
        assert summary.summarise(runs["torn verdicts"]).total.passed == 7
    assert listed(fceval("runs", "--json").out) == LISTED
    assert len(fceval("compare", *runs, "--json").records) == 4
    for label in runs:
        assert len(fceval("export", label).records) == 10
    for name in FORMATS:
        assert fceval("export", "damaged database", "--format", name).code == 0
    assert state_of(storage.home()) == before


def test_an_unwritable_store_lists_its_runs_and_names_one_that_is_past_repair(fceval, runs):
    hopeless, working = scored(fceval, "hopeless", rides()), scored(fceval, "working", rides())
    hopeless.database_file.unlink()
    hopeless.journal_file.chmod(0)
    with ledger.open_ledger(working):
        working.report(replace(working.progress(), status="running"))
        with unwritable(storage.home()):
            command = [*command_that_obeys_permissions(), "runs", "--json"]
            finished = subprocess.run(command, capture_output=True, text=True)
    assert listed(finished.stdout) == LISTED | {"working": ("running", 10)}
    assert f"Run {hopeless.id} is damaged" in finished.stderr
    assert finished.returncode == 0


def test_a_reader_sees_what_the_owner_has_done_since_it_rebuilt_a_run(fceval, runs, monkeypatch):
    run = runs["damaged database"]
    with monkeypatch.context() as reader:
        reader.setenv("FCEVAL_READ_ONLY", "1")
        assert summary.summarise(run).total.scored == 10
    run.journal_file.write_bytes(b"".join(run.journal_file.read_bytes().splitlines(keepends=True)[:3]))
    control.rescore(run)
    assert summary.summarise(run).total.scored == 3


def test_an_unforeseen_fault_in_one_run_hides_no_other(fceval, runs, monkeypatch):
    def failing(run, whole=record.run_record):
        return 1 / 0 if run.label == "sound" else whole(run)

    monkeypatch.setattr(record, "run_record", failing)
    finished = fceval("runs", "--json")
    assert set(listed(finished.out)) == set(LISTED) - {"sound"}
    assert f"Run {runs['sound'].id} cannot be read" in finished.err


def test_a_live_run_whose_report_cannot_be_read_is_not_called_interrupted(runs):
    run = runs["sound"]
    (run.path / "progress.json").unlink()
    with run.lock():
        assert run.progress().status == "running"
    assert run.progress().status == "interrupted"


def test_an_improvement_left_running_is_read_without_writing(runs):
    run = runs["sound"]
    started = improvements.new(run.id, writer=run.spec.model, rounds=1, budget=None, most_requests=None)
    replace(started, created="2020-01-01T00:00:00+00:00").save()
    before = state_of(storage.home())
    (found,) = improvements.of_run(run.id)
    assert found.status == "stopped"
    assert state_of(storage.home()) == before
