"""The figures of format-2.tar.xz, worked out from what make.py does, and what only that format records.

test_stores.py and test_going_on.py try this archive too, as they do those of format 1.
"""

import gzip
import json
from pathlib import Path

import pytest

from fceval_core.store import folder
from tests.stores.make import HERE, listed, open_archive, rung_of
from tests.support import reviewing


@pytest.fixture(autouse=True)
def store(provider):
    open_archive(HERE / "format-2.tar.xz", provider)


def attempts_at(fceval, label, case_id):
    return [record for record in fceval("export", label).records if record["case_id"] == case_id]


def test_it_is_in_format_2():
    run = folder.find("killed")
    assert json.loads((run.path / "run.json").read_text())["format"] == 2
    assert '"same_as"' in run.journal_file.read_text()
    assert b'"same_as"' in gzip.decompress(run.cases_file.read_bytes())
    assert json.loads(run.journal_file.read_text().splitlines()[-1])["open"]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_the_figures_of_its_runs(fceval, rebuilt):
    for database in Path("home/runs").glob("*/results.duckdb") if rebuilt else ():
        database.unlink()
    names = ("status", "passed", "scored", "errored", "cost")
    figures = {run["label"]: tuple(run[name] for name in names) for run in fceval("runs", "--json").records}
    assert figures == {
        "live": ("completed", 6, 22, 0, None),
        "generated": ("completed", 1, 2, 0, None),
        "live · round 1": ("completed", 10, 10, 0, None),
        "live · held-out half": ("completed", 10, 12, 0, None),
        "imported": ("completed", 11, 11, 0, None),
        "sample": ("completed", 3, 4, 0, pytest.approx(0.14)),
        "stopped": ("stopped", 2, 3, 3, pytest.approx(0.20)),
        "killed": ("interrupted", 2, 4, 0, pytest.approx(0.20)),  # two of its ten replies are of the unfinished chain
    }


def test_the_sample_is_weighted_as_its_pool_is(fceval):
    """It passes its even rides and its chain, and fails its odd ride. The pool has 4 even, 4 odd and 3 chains."""
    sample = listed(fceval, "sample")
    assert sample["pass_rate"] == 0.75
    assert sample["pool_rate"] == pytest.approx(7 / 11)


def test_a_correction_a_label_and_an_exclusion_change_the_imported_run(fceval):
    imported = listed(fceval, "imported")
    assert imported["original"] == {"passed": 9, "scored": 12, "excluded": 0, "pass_rate": 0.75}
    assert imported["reviewed"] == {"passed": 11, "scored": 11, "excluded": 1, "pass_rate": 1}


def test_two_reviewers_disagree(fceval):
    review = attempts_at(fceval, "live", "c9")[0]["review"]
    assert review["disputed"]
    assert sorted(review["opinions"], key=lambda opinion: opinion["reviewer"]) == [
        {"reviewer": "PM", "label": "wrong", "note": "It looks wrong"},
        {"reviewer": "QA", "label": "fine", "note": "It looks fine"},
    ]


def test_a_reviewer_who_comes_round_ends_the_dispute(fceval):
    review, attempt = reviewing(folder.find("live"), "c9", "PM")
    review.label(attempt, "fine")
    assert not attempts_at(fceval, "live", "c9")[0]["review"]["disputed"]
    assert listed(fceval, "live")["passed"] == 8


def test_the_saved_data_set(fceval):
    ids = [case["id"] for case in fceval("cases", "saved:mixed", "--json").records]
    assert ids == ["c0", "c1", "c2", "c3", "chain0", "chain1", "chain2", "c4", "c5", "c6", "c7"]


def test_the_killed_chain_goes_on_from_its_third_step(fceval, provider):
    resumed = fceval("resume", "killed", "--json").record
    assert [rung_of(seen) for seen in provider.seen if seen.query == "Climb 1"] == [2, 3]
    assert resumed["passed"] == 5
    assert resumed["cost"] == pytest.approx(0.40)  # eight rides of one reply and three chains of four, each paid once
    (chain,) = attempts_at(fceval, "killed", "chain1")
    results = [result["content"] for step in chain["steps"] for result in step["tool_results"]]
    assert results == ['{"reached": 0}', '{"reached": 1}', '{"reached": 2}']
