"""A conversation is journalled step by step, with its tool results, and goes on from its last step."""

import json
import subprocess
import threading
from dataclasses import replace

import pytest

from fceval_core.episodes.episode import Player
from fceval_core.store import folder, journal
from tests.fake_provider import error
from tests.runs.test_cost_cap import PRICE, STEPS, arguments, climber, without_repeats, write_chains
from tests.suites.bfcl_support import conversation, truth_player
from tests.support import COMMAND, wait_until

__all__ = ["arguments"]  # a fixture


@pytest.fixture
def errored_chain(fceval, provider, arguments):
    """A run whose one chain has had two replies, and their results, before the provider failed it."""
    write_chains(1)
    provider.answer = lambda seen: error(400, "Not now") if len(provider.seen) == 3 else climber(seen)
    return folder.find(fceval(*arguments).record["run_id"])


def results_sent(seen):
    return [message["content"] for message in seen.history if message["role"] == "tool"]


def kill_after(replies, provider, arguments):
    """Run the command, and send it SIGKILL while it waits for one more reply than that."""
    killed, answer = threading.Event(), provider.answer

    def hanging(seen):
        if len(provider.seen) == replies + 1:
            killed.wait(60)
        return answer(seen)

    provider.answer = hanging
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: len(provider.seen) == replies + 1)
        finally:
            process.kill()
    killed.set()


def test_a_killed_conversation_goes_on_from_its_last_step(fceval, provider, arguments):
    write_chains(1)
    provider.answer = climber
    kill_after(2, provider, arguments)
    (run,) = folder.list_runs()[0]
    assert fceval("runs", "--json").record["cost"] == pytest.approx(2 * PRICE)
    resumed = fceval("resume", run.id, "--json").record
    assert resumed["passed"] == 1
    assert provider.seen[3].body == provider.seen[2].body  # only the request that was in flight is sent again
    assert without_repeats(provider) == len(provider.seen) - 1
    assert resumed["cost"] == pytest.approx(without_repeats(provider) * PRICE)
    steps = fceval("export", run.id).record["steps"]
    assert [step["calls"][0]["arguments"] for step in steps[:STEPS]] == [{"rung": rung} for rung in range(STEPS)]
    assert [result["content"] for step in steps for result in step["tool_results"]] == results_sent(provider.seen[-1])


def test_a_resumed_conversation_uses_the_recorded_results(fceval, provider, errored_chain):
    recorded = errored_chain.journal_file.read_text()
    errored_chain.journal_file.write_text(recorded.replace("reached", "REACHED"))
    assert fceval("resume", errored_chain.id, "--json").record["passed"] == 1
    assert results_sent(provider.seen[-1])[:3] == ['{"REACHED": 0}', '{"REACHED": 1}', '{"reached": 2}']


def test_a_reply_is_journalled_before_its_tools_are_run(fceval, provider, arguments, monkeypatch):
    def break_down(player, case, attempt):
        raise OSError("The tool broke down")

    write_chains(1)
    provider.answer = climber
    with monkeypatch.context() as broken:
        broken.setattr(Player, "_react", break_down)
        fceval(*arguments)
    (run,) = folder.list_runs()[0]
    assert [line.paid for line in journal.lines(run.journal_file)] == [pytest.approx(PRICE)]
    resumed = fceval("resume", run.id, "--json").record
    assert resumed["passed"] == 1
    assert without_repeats(provider) == len(provider.seen)
    assert resumed["cost"] == pytest.approx(len(provider.seen) * PRICE)


def test_the_cost_is_reported_with_each_reply_of_a_conversation(fceval, provider, arguments):
    def answer(seen):
        (run,) = folder.list_runs()[0]
        reported.append(run.last_report().unlisted_cost)
        return climber(seen)

    write_chains(2)
    reported, provider.answer = [], answer
    fceval(*arguments, "-c", 1)
    in_one_chain = [replies * PRICE for replies in range(len(provider.seen) // 2)]
    assert reported == pytest.approx(in_one_chain * 2)


def test_tool_results_are_no_part_of_a_fingerprint(errored_chain):
    ((_, attempt),) = journal.read(errored_chain.journal_file)
    assert len(attempt.follow_ups) == 2
    assert attempt.fingerprint() == replace(attempt, follow_ups=()).fingerprint()


def test_a_single_reply_has_no_steps(fceval, arguments):
    run_id = fceval(*arguments, "-n", 1).record["run_id"]
    assert fceval("export", run_id).record["steps"] is None
    assert "follow_ups" not in json.loads(folder.find(run_id).journal_file.read_text())


@pytest.mark.usefixtures("bfcl")
def test_each_user_turn_is_recorded_with_the_step_before_it(fceval, provider):
    case = conversation("multi_turn_base_0")
    provider.answer = truth_player([case])
    run = fceval("run", "bfcl", "--case", case.id, "-m", "openai:m", "--base-url", provider.url, "--json").record
    steps = fceval("export", run["run_id"]).record["steps"]
    opened = {step["turn"] + 1: step["user_turn"] for step in steps if step["user_turn"]}
    later_turns = list(enumerate(case.turns))[1:]
    assert opened == {number: [message.record() for message in turn.messages] for number, turn in later_turns}
    assert [result["content"] for step in steps for result in step["tool_results"]] == results_sent(provider.seen[-1])


@pytest.mark.slow
@pytest.mark.usefixtures("bfcl")
@pytest.mark.parametrize("answered", [3, 4], ids=["within a turn", "between turns"])
def test_a_killed_bfcl_conversation_finds_its_simulators_as_it_left_them(fceval, provider, arguments, answered):
    """Its later turns move files that its earlier turns made, so their results depend on what went before."""
    case = conversation("multi_turn_base_0")
    command = ["run", "bfcl", "--case", case.id, *arguments[2:]]
    provider.answer = truth_player([case])
    unbroken = fceval(*command).record
    unbroken_results = results_sent(provider.seen[-1])
    requests = len(provider.seen)
    provider.seen.clear()

    kill_after(answered, provider, [*command, "--label", "killed"])
    resumed = fceval("resume", "killed", "--json").record

    assert resumed["passed"] == 1
    assert len(provider.seen) == requests + 1  # only the request that was in flight is sent again
    assert results_sent(provider.seen[-1]) == unbroken_results
    assert resumed["cost"] == pytest.approx(requests * PRICE)
    assert resumed["cost"] == pytest.approx(unbroken["cost"])
