import json
import pickle
from pathlib import Path

import pytest

from fceval_core.analysis import case_detail, search
from fceval_core.store import folder
from fceval_core.suites import open_suite
from fceval_core.suites.bfcl import catalog, wheel
from fceval_core.suites.bfcl.simulation.jobs import Jobs
from tests.fake_provider import Says, error
from tests.suites.bfcl_support import conversation, score, truth_player, truth_turns
from tests.support import PROTOCOLS, call

pytestmark = pytest.mark.usefixtures("bfcl")
FILES, MISSED, CARD, SUMS = (
    "multi_turn_base_0",
    "multi_turn_miss_func_0",
    "multi_turn_long_context_150",
    "multi_turn_base_15",
)


@pytest.fixture
def play(fceval, provider):
    def run(case_ids, *arguments):
        chosen = [part for case_id in case_ids for part in ("--case", case_id)]
        return fceval("run", "bfcl", *chosen, "--base-url", provider.url, "--json", *arguments).record

    return run


@pytest.mark.parametrize("mode", ["native", "prompt"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_truth_passes_live(play, provider, fceval, protocol, mode):
    provider.answer = truth_player([conversation(MISSED)])
    run = play([MISSED], *PROTOCOLS[protocol], "--mode", mode)
    assert (run["pass_rate"], run["strict_rate"], provider.refused) == (1, 1, [])
    offered = ["Sort the contents" in json.dumps(seen.body) for seen in provider.seen]
    assert offered == [False] * 5 + [True] * 4  # the missed function arrives on the fourth turn
    last = json.dumps(provider.seen[-1].body)
    assert "current_working_directory" in last
    if mode == "native":
        assert last.count("signed-") >= 4
    exchanges = fceval("export", run["run_id"], "--raw").record["exchanges"]
    assert [exchange["request"] for exchange in exchanges] == [seen.body for seen in provider.seen]
    assert folder.find(run["run_id"]).journal_file.stat().st_size < 3 * len(last)


@pytest.mark.parametrize("size", [24, pytest.param(800, marks=pytest.mark.slow)])
def test_the_truth_passes_twice_at_concurrency_64(fceval, provider, size):
    """The model is told which case it is on, as several conversations begin with the same words."""
    from fceval_core.model.case import Message
    from fceval_core.providers.base import Request
    from fceval_core.suites.bfcl.wording import OfficialPrompter

    cases = {listing.id: listing.load() for listing in open_suite("bfcl").listings(["multi_turn"], 42)}
    own_prompts = OfficialPrompter.prompts

    def labelled(prompter, case, *rest):
        first, *later = own_prompts(prompter, case, *rest)
        return [Request(history=[Message(role="system", content=case.id), *first.history], tools=first.tools), *later]

    def answer(seen):
        provider.seen.clear()
        turn = cases[seen.history[0]["content"]].turns[sum(entry["role"] == "user" for entry in seen.history) - 1]
        calls = [(call.name, call.arguments) for call in turn.answers] * (seen.history[-1]["role"] == "user")
        return Says(calls, "" if calls else "Done.")

    provider.answer = answer
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OfficialPrompter, "prompts", labelled)
        command = "run", "bfcl", "--category=multi_turn", "-n", size, "-c", 64, "--base-url", provider.url, "--json"
        runs = fceval(*command, "-m", "openai:first", "-m", "openai:second").records
    assert [(run["passed"], run["strict_rate"], run["errored"]) for run in runs] == [(size, 1, 0)] * 2


def test_the_step_cap(play, provider, fceval):
    provider.answer = lambda seen: Says([("pwd", {})])
    run = play([FILES], "-m", "openai:m")
    assert (len(provider.seen), run["passed"], run["scored"]) == (21, 0, 1)


@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_unreadable_arguments_end_the_turn_and_leave_a_legal_history(play, provider, fceval, protocol):
    provider.answer = lambda seen: Says([("cd", '{"folder": ')])
    run = play([FILES], *PROTOCOLS[protocol])
    assert (len(provider.seen), provider.refused) == (4, [])
    assert '{\\"folder' not in json.dumps(provider.seen[-1].history)
    assert fceval("export", run["run_id"]).record["errors"] == ["parse_error"]


def test_a_failure_in_a_later_turn_is_errored_and_resumes_from_a_fresh_state(play, provider, fceval):
    truth = truth_player([conversation(FILES)])
    provider.answer = lambda seen: truth(seen) if len(provider.seen) != 4 else error(400, "No")
    run = play([FILES], "-m", "openai:m")
    assert (run["errored"], run["scored"]) == (1, 0)
    assert fceval("resume", run["run_id"], "--json").record["passed"] == 1


@pytest.mark.parametrize(
    ("runaway", "resource"),
    [
        (("power", {"base": 9, "exponent": 10**10}), "time"),
        (("square_root", {"number": 2, "precision": 10**11}), "memory"),
    ],
)
def test_a_runaway_call_fails_its_attempt_alone(play, provider, fceval, runaway, resource):
    sums, truth = conversation(SUMS), truth_player([conversation(FILES)])

    def answer(seen):
        if seen.query == sums.request:
            return Says([runaway])
        return truth(seen)

    provider.answer = answer
    attempts = fceval("export", play([FILES, SUMS], "-m", "openai:m")["run_id"]).records
    assert [(attempt["passed"], attempt["errors"]) for attempt in attempts] == [(True, []), (False, ["runtime_error"])]
    assert f"too much {resource}" in attempts[1]["reason"]


@pytest.mark.parametrize(
    "made",
    [
        call("open", file="hit", mode="w"),
        call("open('hit', 'w').close"),
        call("pwd(), open('hit', 'w'), pwd"),
        {"name": "cd", "arguments": {"folder=open('hit', 'w'), x": 1}},
        call("_load_scenario", scenario={}),
        call("pwd.__self__._load_scenario", scenario={}),
    ],
)
def test_only_the_simulators_public_methods_can_be_reached(fceval, made):
    turns = truth_turns(FILES)
    turns[0].insert(0, [made])
    (attempt,) = score(fceval, [{"id": FILES, "turns": turns}])
    assert attempt["passed"]  # it was answered with an error, and changed nothing
    assert not Path("hit").exists()


def test_the_first_wrong_turn_and_the_state_are_reported(fceval):
    turns = truth_turns(FILES)
    turns[0][1] = [call("mkdir", dir_name="Temp")]
    (attempt,) = score(fceval, [{"id": FILES, "turns": turns}])
    assert (attempt["passed"], attempt["score"], attempt["errors"]) == (False, 0, ["parameter_value_mismatch"])
    assert (
        attempt["reason"]
        == 'Turn 1: The state afterwards is not the expected one. It sent dir_name as "Temp"; expected "temp".'
    )
    runs = folder.list_runs()[0]
    first = case_detail.load(runs, [search.key_of(runs, FILES)])[0].answers[0].rollouts[0].verdict.turns[0]
    assert ["GorillaFileSystem › root › document › Temp", "absent", "{}"] in first.state
    assert first.made[0] == ['cd(folder="document")', '{"current_working_directory": "document"}']


def test_strict_fails_a_change_in_a_turn_that_should_have_none(fceval):
    looks, changes = truth_turns(MISSED), truth_turns(MISSED)
    looks[2] = [[call("ls")]]
    changes[2] = [[call("touch", file_name="x")], [call("rm", file_name="x")]]
    attempts = score(fceval, [{"id": MISSED, "turns": turns} for turns in (looks, changes)])
    assert [(attempt["passed"], attempt["strict"]) for attempt in attempts] == [(True, True), (True, False)]
    assert "touch changed the state" in attempts[1]["reason"]


def test_a_charge_to_a_shared_card_is_seen_by_strict_and_leaks_nowhere(fceval):
    entry = catalog.entries("multi_turn_long_context")[CARD]
    jobs = Jobs(wheel.ensure(), lambda counted: None)
    travel = jobs._simulators.module("TravelAPI")
    card, token = (
        next(iter(travel.CREDIT_CARD_EXTENSION)),
        json.loads(entry.setting["config"]["TravelAPI"])["access_token"],
    )
    booking = next(iter(travel.BOOKING_RECORD_EXTENSION))
    charge = call(
        "purchase_insurance",
        access_token=token,
        insurance_type="basic",
        booking_id=booking,
        insurance_cost=5,
        card_id=card,
    )
    charged = truth_turns(CARD)
    charged[-1].append([charge])
    attempts = score(fceval, [{"id": CARD, "turns": turns} for turns in (charged, truth_turns(CARD)) * 3])
    assert [(attempt["passed"], attempt["strict"]) for attempt in attempts] == [(True, False), (True, True)] * 3
    assert "share long-context data" in attempts[0]["reason"]


def test_ordinary_cases_leave_the_simulators_modules_as_they_were():
    jobs = Jobs(wheel.ensure(), lambda counted: None)
    entries = catalog.entries("multi_turn_base").values()
    modules = [
        jobs._simulators.module(name) for name in {name for entry in entries for name in entry.setting["classes"]}
    ]

    def tables():
        return pickle.dumps([repr(value) for module in modules for key, value in vars(module).items() if key.isupper()])

    before = tables()
    for entry in entries:
        assert jobs.judge(entry.setting, [[turn] for turn in entry.truth], entry.truth)["official"] == ""
    assert tables() == before
