"""Work goes on in a store that an earlier version left: its runs resume, take labels, and compare with new ones."""

import json

import pytest

from fceval_core.store import folder
from tests.stores.make import HERE, PRICE, listed, open_archive, rides_and_chains
from tests.support import reviewing, write_lines

ARCHIVES = sorted(set(HERE.glob("*.tar.xz")) - {HERE / "format-1.tar.xz"})  # that one has no unfinished run


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name)
def store(request, provider):
    open_archive(request.param, provider)


def format_of(run):
    return json.loads((run.path / "run.json").read_text())["format"]


def outcomes(fceval, label):
    return [(record["case_id"], record["passed"]) for record in fceval("export", label).records]


def run_anew(fceval, provider):
    fceval("run", "saved:mixed", "-m", "openai:priced", "--base-url", provider.url, "--label", "new")


@pytest.mark.parametrize("label", ["stopped", "killed"])
def test_an_unfinished_run_resumes(fceval, provider, label):
    run, before = folder.find(label), listed(fceval, label)
    journal_before = run.journal_file.read_bytes()
    answered = [record for record in fceval("export", label, "--raw").records if record["passed"] is not None]

    resumed = fceval("resume", label, "--json").record

    assert resumed["status"] == "completed"
    assert resumed["scored"] == 10  # of 11 cases, a reviewer has excluded one
    assert resumed["cost"] == pytest.approx(before["cost"] + len(provider.seen) * PRICE)
    assert format_of(run) == folder.FORMAT
    assert run.journal_file.read_bytes().startswith(journal_before)
    after = fceval("export", label, "--raw").records
    assert len(answered) >= 3
    assert [record for record in after if record in answered] == answered
    exported = [json.dumps(exchange["request"]) for record in after for exchange in record["exchanges"]]
    assert {json.dumps(seen.body) for seen in provider.seen} <= set(exported)
    assert not {seen.query for seen in provider.seen} & {"A ride for 0", "Climb 0"}


def test_a_resumed_run_compares_with_a_new_one(fceval, provider):
    fceval("resume", "stopped")
    run_anew(fceval, provider)
    comparison = fceval("compare", "stopped", "new", "--json").record
    assert comparison["unpaired"] == {"baseline": 0, "candidate": 0}
    assert comparison["cases"] == 10
    assert comparison["difference"] == 0
    assert outcomes(fceval, "stopped") == outcomes(fceval, "new")


def test_an_old_run_pairs_with_a_new_one_across_a_tool_edit(fceval, provider):
    reworded = [
        case | {"tools": [tool | {"description": "Reworded."} for tool in case["tools"]]} for case in rides_and_chains()
    ]
    write_lines("reworded.jsonl", reworded)
    fceval("resume", "killed")
    fceval("run", "reworded.jsonl", "-m", "openai:priced", "--base-url", provider.url, "--label", "new")
    comparison = fceval("compare", "killed", "new", "--json").record
    assert comparison["unpaired"] == {"baseline": 0, "candidate": 0}
    assert comparison["cases"] == 10
    assert comparison["tools_changed"] == 10
    assert comparison["difference"] == 0


def test_a_rescored_run_keeps_its_figures(fceval):
    before = listed(fceval, "stopped")
    assert fceval("rescore", "stopped", "--json").record == before


def test_an_old_run_takes_a_new_label(fceval):
    before = listed(fceval, "live")
    review, attempt = reviewing(folder.find("live"), "c5", "Dev")
    review.label(attempt, "fine")
    assert listed(fceval, "live")["passed"] == before["passed"] + 2  # both rollouts gave that reply


def test_a_new_label_joins_those_of_earlier_reviewers(fceval):
    review, attempt = reviewing(folder.find("live"), "c9", "Dev", "Cannot tell")
    review.label(attempt, "unclear")
    first_rollout, _ = (record for record in fceval("export", "live").records if record["case_id"] == "c9")
    labels = {opinion["reviewer"]: opinion["label"] for opinion in first_rollout["review"]["opinions"]}
    assert labels == {"QA": "fine", "PM": "wrong", "Dev": "unclear"}


def test_reading_changes_no_format_and_no_journal(fceval):
    def stored():
        runs = folder.list_runs()[0]
        return [(format_of(run), run.journal_file.read_bytes(), run.cases_file.read_bytes()) for run in runs]

    before = stored()
    assert fceval("runs").code == 0
    assert fceval("export", "killed", "--raw").code == 0
    assert stored() == before
