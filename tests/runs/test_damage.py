"""One damaged run is named, and spoils no other."""

import os
from dataclasses import replace

import pytest

from fceval_core.model.case import Call
from fceval_core.store import folder, ledger
from tests.support import reviewing, ride_cases, rides, right_ride, scored, write_lines


@pytest.fixture(autouse=True)
def cases():
    write_lines("cases.jsonl", ride_cases(10))


@pytest.mark.parametrize("name", ["journal.jsonl", "cases.jsonl.gz"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 30)], ids=["deleted", "cut"])
def test_a_reply_that_cannot_be_judged_by_a_correction_counts_as_errored(fceval, name, damage):
    sound, damaged = scored(fceval, "sound", rides([5])), scored(fceval, "damaged", rides([5]))
    reviewing(sound, "c5")[0].edit((Call(name="get_ride", arguments={"seats": -1}),), (), None)
    damage(damaged.path / name)
    listed = {run["label"]: (run["passed"], run["errored"]) for run in fceval("runs", "--json").records}
    assert listed == {"sound": (10, 0), "damaged": (9, 1)}


def test_a_finished_run_with_a_torn_journal_says_so_and_resumes(fceval, provider):
    provider.answer = right_ride
    run = folder.find(
        fceval("run", "cases.jsonl", "-m", "openai:m", "--base-url", provider.url, "--json").record["run_id"]
    )
    os.truncate(run.journal_file, run.journal_file.stat().st_size - 50)
    export = fceval("export", run.id)
    assert (export.code, f"The journal of run {run.id} is damaged" in export.err) == (2, True)
    assert fceval("runs", "--json").record["status"] == "interrupted"
    assert (fceval("resume", run.id).code, len(provider.seen), len(fceval("export", run.id).records)) == (0, 11, 10)


def test_damaged_verdicts_of_a_run_that_died_are_rebuilt(fceval, monkeypatch):
    run = scored(fceval, "a", rides([5]))
    with ledger.open_ledger(run):
        run.report(replace(run.progress(), status="running"))
    with run.verdicts_file.open("r+b") as file:
        file.seek(2000)
        file.write(bytes(40))
    monkeypatch.setattr(folder.Run, "has_just_reported", lambda run: False)
    assert [fceval("runs", "--json").record[name] for name in ("passed", "scored")] == [9, 10]
