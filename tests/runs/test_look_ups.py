"""A model that looks things up before it answers, through real runs."""

import json
import time
from pathlib import Path

import pytest

from fceval_core.runs import control
from fceval_core.store import folder
from tests.fake_provider import Says, error
from tests.support import PROTOCOLS, call, tool, write_lines

LOOK_UP, REFUND = ("get_order", {"order": "A-1"}), ("refund", {"order": "A-1"})


@pytest.fixture(autouse=True)
def files(isolated):
    tools = [tool("get_order", ["order"], order="string"), tool("refund", ["order"], order="string")]
    write_lines("cases.jsonl", [{"query": "Refund A-1", "tools": tools, "answers": [call("refund", order="A-1")]}])
    Path("rules.yaml").write_text("read_only: [get_order]\nreturns: {get_order: {status: delivered}}")


def in_turn(provider, *answers):
    provider.answer = lambda seen: answers[len(provider.seen) - 1]


def running(provider, *more, model=PROTOCOLS["chat"]):
    return ["run", "cases.jsonl", *model, "--base-url", provider.url, "--rules", "rules.yaml", "--json", *more]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_result_goes_back_and_the_next_reply_is_judged(fceval, provider, protocol):
    in_turn(provider, Says([LOOK_UP]), Says([REFUND]))
    assert fceval(*running(provider, model=PROTOCOLS[protocol])).record["passed"] == 1
    assert "delivered" in json.dumps(provider.seen[1].history[-1])
    assert not provider.refused


def test_it_is_asked_again_three_times_at_most(fceval, provider):
    provider.answer = lambda seen: Says([LOOK_UP])
    record = fceval(*running(provider)).record
    assert record["passed"] == 0
    assert record["scored"] == 1
    assert len(provider.seen) == 4


def test_the_answer_after_three_look_ups_counts(fceval, provider):
    in_turn(provider, *[Says([LOOK_UP])] * 3, Says([REFUND]))
    assert fceval(*running(provider)).record["passed"] == 1


def test_a_look_up_beside_the_answer_gets_no_result(fceval, provider):
    in_turn(provider, Says([LOOK_UP, REFUND]))
    assert fceval(*running(provider)).record["passed"] == 1
    assert len(provider.seen) == 1


@pytest.mark.parametrize("stop", ["error", "cancel"])
def test_a_resume_goes_on_after_the_look_ups_so_far(fceval, provider, stop):
    def answer(seen):
        if len(provider.seen) == 2 and stop == "cancel":
            control.cancel(folder.list_runs()[0][0])
            time.sleep(1)
        return error(401, "Bad key.") if len(provider.seen) == 3 and stop == "error" else Says([LOOK_UP])

    provider.answer = answer
    first = fceval(*running(provider))
    assert first.code == 3
    provider.seen.clear()
    provider.answer = lambda seen: Says([LOOK_UP])
    assert fceval("resume", first.record["run_id"]).code == 0
    assert [sum(entry["role"] == "tool" for entry in seen.history) for seen in provider.seen] == [2, 3]


def test_in_prompt_mode(fceval, provider):
    in_turn(provider, *(Says(text=json.dumps([{"name": name, "arguments": sent}])) for name, sent in (LOOK_UP, REFUND)))
    assert fceval(*running(provider, "--mode", "prompt")).record["passed"] == 1
    assert "delivered" in provider.seen[1].query


@pytest.mark.parametrize(("invalid_tries", "passed", "first_try"), [(0, 1, 1), (1, 1, 0), (2, 0, 0)])
def test_look_ups_take_none_of_the_turns(fceval, provider, invalid_tries, passed, first_try):
    in_turn(provider, Says([LOOK_UP]), *[Says([("refund", {})]), Says([LOOK_UP])] * invalid_tries, Says([REFUND]))
    record = fceval(*running(provider, "--max-turns", 2)).record
    assert record["passed"] == passed
    assert record["figures"]["first_try"] == first_try


def test_without_the_rule_the_stored_look_up_is_the_answer(fceval, provider):
    in_turn(provider, Says([LOOK_UP]), Says([REFUND]))
    run_id = fceval(*running(provider)).record["run_id"]
    Path("other.yaml").write_text("unlisted_optional: allow")
    assert fceval("rescore", run_id, "--rules", "other.yaml", "--json").record["passed"] == 0
    assert fceval("rescore", run_id, "--rules", "rules.yaml", "--json").record["passed"] == 1


@pytest.mark.slow
def test_bfcl_takes_the_first_reply(fceval, provider, bfcl):
    Path("rules.yaml").write_text("read_only: [math.circle_area]")
    provider.answer = lambda seen: Says([("math_circle_area", {"radius": 1})])
    command = running(provider, "--case", "multiple_1")
    command[1] = "bfcl"
    record = fceval(*command).record
    assert "math_circle_area" in dict(provider.seen[0].tools)
    assert record["scored"] == 1
    assert record["passed"] == 0
    assert len(provider.seen) == 1
