from collections import Counter

import pytest

from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.suites import open_suite
from tests.support import call, oracle, ride_cases, write_lines


def ids(fceval, *arguments):
    return [case["id"] for case in fceval("cases", *arguments, "--json").records]


def test_sampling_is_seeded_spread_and_nested(fceval):
    write_lines(
        "cases.jsonl", [case | {"category": "rare" if n < 6 else "common"} for n, case in enumerate(ride_cases(200))]
    )
    ten = fceval("cases", "cases.jsonl", "-n", 10, "--json").records
    assert Counter(case["category"] for case in ten) == {"rare": 5, "common": 5}
    assert {case["id"] for case in ten} < set(ids(fceval, "cases.jsonl", "-n", 30))
    assert len(ids(fceval, "cases.jsonl", "-n", 30)) == 30
    seeded = ids(fceval, "cases.jsonl", "-n", 10, "-a", '{"seed": 7}')
    assert seeded != [case["id"] for case in ten]
    assert seeded == ids(fceval, "cases.jsonl", "-n", 10, "--seed", 7, "-a", '{"seed": 1}')
    assert ids(fceval, "cases.jsonl", "--case", "c9", "--case", "c3") == ["c3", "c9"]


def test_a_seed_gives_the_same_cases_in_every_release(fceval):
    assert ids(fceval, "sample", "-n", 4) == ["sample_2", "sample_9", "sample_18", "sample_24"]


@pytest.mark.parametrize("name", ["sample", "tool-test"])
def test_the_ground_truth_is_sound_and_passes(fceval, provider, name):
    suite = open_suite(name)
    assert [doubt for listing in suite.listings((), 42) for doubt in suite.doubts(listing.load())] == []
    provider.answer = oracle(name)
    run = fceval("run", name, "-m", "openai:m", "--base-url", provider.url, "--json").record
    assert (run["pass_rate"], run["score"]) == (1, 1)
    assert "xLAM" not in run["suite"]


def test_tool_test_splits_differ_and_have_their_sizes(fceval):
    train, held_out = (
        {case["query"] for case in fceval("cases", "tool-test", "-a", arguments, "--json").records}
        for arguments in ('{"split": "train"}', "{}")
    )
    assert (len(train), len(held_out), train & held_out) == (1000, 100, set())
    assert len(ids(fceval, "tool-test", "-a", '{"num_eval_examples": 7}')) == 7


def test_tool_test_rewards_the_set_of_tools_and_really_runs_them(fceval):
    cases = fceval("cases", "tool-test", "--category", "one_tool", "--json").records
    case = next(case for case in cases if case["answers"][0]["name"] == "tool_A")
    replies = [
        case["answers"] * 2,
        [call("tool_A", number="seven")],
        [*case["answers"], call("tool_D", flag=True)],
        [{"name": "tool_A", "arguments": "{"}],
        [],
    ]
    write_lines("replies.jsonl", [{"id": case["id"], "calls": calls} for calls in replies])
    run = fceval("score", "tool-test", "replies.jsonl", "--json").record
    attempts = fceval("export", run["run_id"]).records
    assert [attempt["passed"] for attempt in attempts] == [True, True, False, False, False]
    assert attempts[1]["errors"] == ["type_mismatch", "runtime_error"]
    assert run["figures"] == pytest.approx({"execution_success": 0.4, "format_adherence": 0.4})


@pytest.mark.parametrize("makes_a_call", [True, False])
def test_tool_test_with_any_call_for_its_truth(makes_a_call):
    suite = open_suite("tool-test")
    case = suite.listings((), 42)[0].load()
    reply = Reply(calls=case.expected_calls[:1] if makes_a_call else ())
    attempt = Attempt(case_id=case.id, rollout=0, mode="native", turns=((reply,),))
    assert suite.verdict(case.with_truth({"answers": "any"}), attempt, ScoringOptions()).passed is makes_a_call
