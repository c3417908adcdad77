"""The judge, through real runs."""

import subprocess
import threading
import time
from dataclasses import replace

import pytest

from fceval_core import FcevalError, evaluate
from fceval_core.experiments import rescoring
from fceval_core.judging import choice
from fceval_core.model.rules import Rules
from fceval_core.runs import control
from fceval_core.store import folder, judgements
from tests.fake_judge import has_every_word, verdict
from tests.fake_provider import Http, Says, error
from tests.judging.support import NOTE, note_cases, reworded, reworded_replies, running, write_json
from tests.support import COMMAND, call, read_lines, tool, wait_until, write_lines


@pytest.fixture
def model(provider):
    provider.answer = reworded
    note_cases()
    return provider


def progress_of(done):
    return folder.find(done.record["run_id"]).progress()


def scoring(judge, *more):
    return ["score", "cases.jsonl", reworded_replies(), "--judge", judge.model, "--json", *more]


def test_a_run_passes_what_the_judge_accepts(fceval, model, judge):
    done = fceval(*running(model, "--judge", judge.model))
    assert done.code == 0
    assert done.record["passed"] == 2
    assert done.record["scored"] == 4


def test_the_judge_sees_the_request_the_description_and_both_values(fceval, model, judge):
    fceval(*running(model, "--judge", judge.model, "--case", "c0"))
    (asked,) = judge.asked
    assert asked.request == "Note the refund of 0"
    assert asked.description == "What to remember."
    assert asked.expected == "refund order 0"
    assert asked.actual == "Please refund the order 0"
    ((name, schema),) = judge.seen[0].tools
    assert name == "verdict"
    assert {key: each["type"] for key, each in schema["properties"].items()} == {"same": "boolean", "reason": "string"}


def test_each_answer_is_recorded_with_its_reason_and_model(fceval, model, judge):
    fceval(*running(model, "--judge", judge.model, "--case", "c1"))
    (line,) = read_lines(judgements.path())
    assert line["holds"] is False
    assert line["reason"] == "They differ."
    assert line["by"] == judge.model


def test_equal_values_are_not_put_to_the_judge(fceval, model, judge):
    model.answer = lambda seen: Says([("add_note", {"text": "Refund order 0"})])
    assert fceval(*running(model, "--judge", judge.model, "--case", "c0")).record["passed"] == 1
    assert not judge.seen


def test_nothing_is_asked_twice_over_rollouts_variants_and_later_commands(fceval, model, judge):
    judge.decide = lambda asked: time.sleep(0.05) or has_every_word(asked)
    done = fceval(*running(model, "-m", "openai:other", "-r", 3, "--judge", judge.model))
    assert [record["passed"] for record in done.records] == [6, 6]
    assert fceval(*scoring(judge)).record["passed"] == 2
    assert fceval("rescore", done.records[0]["run_id"]).code == 0
    assert len(judge.seen) == 4


@pytest.mark.slow
def test_two_processes_at_once_ask_each_question_once(model, judge):
    judge.decide = lambda asked: wait_until(lambda: len(model.seen) == 8) and has_every_word(asked)
    command = [*COMMAND, *running(model, "--judge", judge.model)]
    both = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait(120) for process in both] == [0, 0]
    assert len(judge.seen) == 4
    assert [run.progress().passed for run in folder.list_runs()[0]] == [2, 2]


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (Says(text='They are the same. {"same": true, "reason": "x"}'), "in words"),
        (verdict("true"), "true or false"),
        (verdict(1), "true or false"),
        (verdict(None), "true or false"),
        (Says([("verdict", {"same": True})]), "true or false"),
        (Says([("verdict", '{"same": true, "reason": "cu')]), "true or false"),
        (Says([("approve", {"same": True, "reason": "x"})]), "not verdict"),
        (Says([*verdict(True).calls, *verdict(False).calls]), "contradict"),
        (Says(verdict(True).calls, cut_off=True), "cut off"),
        (Http(200, {"choices": [{"message": {"refusal": "I cannot."}, "finish_reason": "stop"}]}), "refused"),
        (error(400, "The prompt is too long."), "too long"),
        (error(500, "Overloaded."), "Overloaded"),
        (error(401, "Bad key."), "FCEVAL_BENCH_API_KEY"),
    ],
)
def test_whatever_is_no_verdict_leaves_the_attempt_pending(fceval, model, judge, said, cause):
    judge.decide = lambda asked: said
    done = fceval(*running(model, "--judge", judge.model, "--case", "c0"))
    progress = progress_of(done)
    assert done.code == 3
    assert progress.status == "completed"
    assert progress.pending == 1
    assert progress.errored == 0
    assert progress.passed == 0
    (note,) = progress.notes
    assert "case c0" in note
    assert cause in note


def test_two_verdicts_that_agree_count(fceval, model, judge):
    judge.decide = lambda asked: Says(verdict(True).calls * 2)
    assert fceval(*running(model, "--judge", judge.model, "--case", "c1")).record["passed"] == 1


def test_a_question_that_failed_is_not_put_again_by_each_rollout(fceval, model, judge):
    judge.decide = lambda asked: Says(text="Hmm.")
    fceval(*running(model, "--judge", judge.model, "-r", 5))
    assert len(judge.seen) == 4


@pytest.mark.parametrize(("status", "first_tries"), [(503, 5), (429, 9)])
def test_a_judge_that_is_down_gets_its_retries_once_and_is_then_given_up(fceval, model, judge, status, first_tries):
    note_cases(60)
    judge.decide = lambda asked: error(status, "Down.")
    done = fceval(*running(model, "--judge", judge.model, "-c", 1))
    assert progress_of(done).pending == 60
    assert progress_of(done).status == "completed"
    assert len(judge.seen) == first_tries + 25
    assert "the run stopped" not in done.err


def test_a_judge_that_hangs_is_given_up_after_three_time_outs(fceval, model, judge):
    note_cases(10)
    judge.decide = lambda asked: time.sleep(2) or True
    done = fceval(*running(model, "--judge", judge.model, "-c", 1, "--timeout", 0.7))
    assert progress_of(done).pending == 10
    assert len(judge.seen) == 3


def test_some_questions_that_always_fail_do_not_cost_the_others_their_answers(fceval, model, judge):
    note_cases(40)
    judge.decide = lambda asked: error(500, "Oops.") if "999" in asked.actual else True
    progress = progress_of(fceval(*running(model, "--judge", judge.model)))
    assert progress.passed == 20
    assert progress.pending == 20


@pytest.mark.parametrize("command", ["resume", "rescore"])
def test_what_is_open_is_asked_again_without_the_models_key(fceval, model, judge, monkeypatch, command):
    monkeypatch.setenv("OPENAI_API_KEY", "the-models-own-key")
    judge.decide = lambda asked: error(500, "Oops.") if "999" not in asked.actual else False
    run_id = fceval(*running(model, "--judge", judge.model)).record["run_id"]
    assert fceval(command, run_id).code == 3
    monkeypatch.delenv("OPENAI_API_KEY")
    judge.decide, asked_before = has_every_word, len(judge.seen)
    done = fceval(command, run_id, "--json")
    assert done.code == 0
    assert done.record["passed"] == 2
    assert done.record["scored"] == 4
    assert done.record["notes"] == []
    assert len(judge.seen) == asked_before + 2
    assert len(model.seen) == 4


@pytest.mark.parametrize("command", ["resume", "rescore"])
def test_an_imported_run_is_asked_about_again(fceval, model, judge, command):
    judge.decide = lambda asked: Says(text="Hmm.")
    first = fceval(*scoring(judge))
    assert first.code == 3
    judge.decide = has_every_word
    done = fceval(command, first.record["run_id"], "--json")
    assert done.code == 0
    assert done.record["passed"] == 2


def test_rescore_leaves_errored_attempts_alone_and_resume_makes_them(fceval, model, judge):
    model.answer = lambda seen: error(400, "No.") if seen.query.endswith("0") else reworded(seen)
    judge.decide = lambda asked: Says(text="Hmm.")
    run_id = fceval(*running(model, "--judge", judge.model)).record["run_id"]
    model.answer, judge.decide = reworded, has_every_word
    rescored = fceval("rescore", run_id, "--json").record
    assert rescored["errored"] == 1
    assert rescored["passed"] == 1
    assert rescored["status"] == "completed"
    assert len(model.seen) == 4
    assert fceval("resume", run_id, "--json").record["passed"] == 2


def test_rescore_keeps_the_status_and_message_of_a_run_that_had_stopped(fceval, model, judge):
    model.answer = lambda seen: error(401, "Bad key.") if seen.query.endswith("2") else reworded(seen)
    judge.decide = lambda asked: Says(text="Hmm.")
    first = fceval(*running(model, "--judge", judge.model, "-c", 1)).record
    judge.decide = has_every_word
    after = fceval("rescore", first["run_id"], "--json").record
    assert after["passed"] == 1
    assert after["status"] == "stopped"
    assert after["message"] == first["message"]


def test_an_attempt_that_fails_anyway_is_asked_about_for_its_score(fceval, model, judge):
    model.answer = lambda seen: Says([("add_note", {"text": "something else", "ticket": 1})])
    judge.decide = lambda asked: Says(text="Hmm.")
    first = fceval(*running(model, "--judge", judge.model))
    assert progress_of(first).pending == 0
    judge.decide = has_every_word
    assert fceval("resume", first.record["run_id"], "--json").record["score"] < first.record["score"]


def test_parallel_calls_are_paired_by_what_the_judge_says(fceval, provider, judge):
    expected = [call("add_note", text={"$expect": {"means": text}}) for text in ("zebra", "apple", "mango")]
    write_lines("cases.jsonl", [{"id": "c", "query": "Three notes", "tools": [NOTE], "answers": expected}])
    provider.answer = lambda seen: Says([("add_note", {"text": f"one {text}"}) for text in ("mango", "zebra", "apple")])
    assert fceval(*running(provider, "--judge", judge.model)).record["passed"] == 1


def test_with_no_judge_nothing_is_sent_or_stored(fceval, model):
    for done in (fceval(*running(model)), fceval("score", "cases.jsonl", reworded_replies())):
        assert done.code == 2
        assert "Case c0" in done.err
        assert "--judge MODEL" in done.err
    with pytest.raises(FcevalError, match="Case c0"):
        evaluate("cases.jsonl", "openai:m", base_url=model.url)
    assert not model.seen
    assert folder.list_runs() == ([], [])


def test_only_the_chosen_cases_decide_whether_a_judge_is_needed(fceval, model):
    note_cases(2, truth=lambda n: {"$expect": {"means": "x"} if n else "any"})
    assert fceval(*running(model, "--case", "c0")).code == 0


def test_rescore_under_rules_that_need_a_judge(fceval, model, judge):
    note_cases(truth=lambda n: f"refund order {n}")
    run_id = fceval(*running(model)).record["run_id"]
    rules = write_json("rules.json", {"arguments": {"add_note": {"text": "means"}}})
    assert fceval("rescore", run_id, "--rules", rules).code == 2
    assert not folder.find(run_id).spec.scoring.rules
    assert fceval("rescore", run_id, "--rules", rules, "--judge", judge.model, "--json").record["passed"] == 2
    assert folder.find(run_id).earlier_scorings[0].passed == 0


def test_another_judge_is_asked_afresh(fceval, model, judge):
    run_id = fceval(*running(model, "--judge", judge.model)).record["run_id"]
    judge.decide = lambda asked: True
    assert fceval("rescore", run_id, "--judge", "bench:lenient", "--json").record["passed"] == 4
    assert fceval("rescore", run_id, "--judge", judge.model, "--json").record["passed"] == 2
    assert len(judge.seen) == 8


def test_evaluate_says_why_attempts_are_pending(model, judge):
    judge.close()
    result = evaluate("cases.jsonl", "openai:m", base_url=model.url, judge=judge.model)
    assert result.pending == 4
    assert result.pass_rate is None
    assert f"The judge {judge.model} gave no verdict" in result.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["resume", "rescore"])
def test_a_command_that_is_killed_while_it_asks_loses_no_answer(fceval, model, judge, command):
    killed = threading.Event()
    judge.decide = lambda asked: killed.wait(60) if asked.expected.endswith("3") else has_every_word(asked)
    with subprocess.Popen([*COMMAND, *scoring(judge)]) as process:
        wait_until(lambda: len(judge.seen) == 4 and len(judgements.by_judge().get(judge.model, ())) == 3)
        process.kill()
    killed.set()
    judge.decide = has_every_word
    done = fceval(command, folder.list_runs()[0][0].id, "--json")
    assert done.code == 0
    assert done.record["status"] == "completed"
    assert done.record["passed"] == 2
    assert len(judge.seen) == 5


def test_evaluate_takes_a_judge(model, judge):
    assert evaluate("cases.jsonl", "openai:m", base_url=model.url, judge=judge.model).passed == 2


def test_a_model_that_judges_itself_is_warned_of(fceval, model, judge):
    done = fceval(*running(model, "--judge", judge.model, model="openai:arbiter-2026-08-06"))
    assert "The judge is the model under test" in done.err
    assert fceval("rescore", done.record["run_id"], "--judge", "bench:other").err.count("under test") == 0


def test_reading_a_run_asks_nothing(fceval, model, judge):
    judge.decide = lambda asked: Says(text="Hmm.")
    run = folder.find(fceval(*running(model, "--judge", judge.model)).record["run_id"])
    other = fceval(*running(model, "--judge", judge.model)).record["run_id"]
    judge.seen.clear()
    run.database_file.write_bytes(b"damaged")
    assert len(fceval("export", run.id, "--format", "jsonl").records) == 4
    fceval("compare", run.id, other)
    control.rescore(run)
    assert not judge.seen


def test_each_attempt_is_judged_as_it_ends(fceval, model, judge):
    passed_so_far = []

    def answer(seen):
        if seen.query.endswith("3"):
            passed_so_far.append(wait_until(lambda: folder.list_runs()[0][0].progress().passed == 2, seconds=10))
        return reworded(seen)

    model.answer = answer
    fceval(*running(model, "--judge", judge.model, "-c", 1))
    assert passed_so_far == [True]


def test_a_cancel_while_the_judge_is_thinking_keeps_the_reply(fceval, model, judge):
    released = threading.Event()

    def cancel(asked):
        control.cancel(folder.list_runs()[0][0])
        return released.wait(20)

    judge.decide = cancel
    first = fceval(*running(model, "--judge", judge.model, "--case", "c0"))
    released.set()
    assert progress_of(first).pending == 1
    judge.decide = has_every_word
    done = fceval("resume", first.record["run_id"], "--json")
    assert done.record["passed"] == 1
    assert done.record["status"] == "completed"
    assert len(model.seen) == 1


@pytest.mark.slow
def test_the_browser_asks_in_the_background_and_can_cancel(fceval, model, judge):

    note_cases(40, truth=lambda n: f"refund order {n}")
    run = folder.find(fceval(*running(model, "-c", 1)).record["run_id"])
    rules = Rules(arguments={"add_note": {"text": "means"}})
    run = rescoring.change_scoring(run, replace(run.spec.scoring, rules=rules))
    with pytest.raises(FcevalError, match="no judge"):
        control.ask_in_background([run])
    run = rescoring.change_scoring(run, replace(run.spec.scoring, judge=choice.named(judge.model)))
    judge.decide = lambda asked: time.sleep(0.3) or has_every_word(asked)
    assert control.ask_in_background([run]) == [run]
    wait_until(lambda: run.progress().stage == "Asking the judge" and run.progress().stage_done)
    control.cancel(run)
    wait_until(lambda: not run.progress().active)
    assert run.progress().status == "completed"
    assert run.progress().pending == 40 - len(judge.seen) > 0
    judge.decide = has_every_word
    control.ask_in_background([run])
    wait_until(lambda: run.progress().clean)
    assert run.progress().passed == 20
    assert len(judge.seen) == len(model.seen) == 40


class TestChains:
    @pytest.fixture(autouse=True)
    def chain(self):
        search, send = tool("search", ["query"], query="string"), tool("send", ["article"], article="string")
        steps = [
            {"call": call("search", query={"$expect": {"means": "reset password"}}), "returns": {"article": "KB-7"}},
            {"call": call("send", article="KB-7"), "returns": "sent"},
        ]
        case = {"id": "c", "query": "Help", "tools": [search, send], "steps": steps, "read_only": ["search"]}
        write_lines("cases.jsonl", [case])

    @staticmethod
    def searching(*queries):
        def answer(seen):
            results = [entry["content"] for entry in seen.history if entry["role"] == "tool"]
            if results and "KB-7" in results[-1]:
                return Says([("send", {"article": "KB-7"})])
            if "sent" in results or len(results) >= len(queries):
                return Says(text="That is all.")
            return Says([("search", {"query": queries[len(results)]})])

        return answer

    def test_a_reworded_search_gets_its_result_and_a_wrong_one_does_not(self, fceval, provider, judge):
        provider.answer = self.searching("delete account", "how to reset a password")
        assert fceval(*running(provider, "--judge", judge.model)).record["passed"] == 1
        results = [entry["content"] for entry in provider.seen[-1].history if entry["role"] == "tool"]
        assert results == ['{"error": "not_found"}', '{"article": "KB-7"}', "sent"]
        assert len(judge.seen) == 2

    def test_with_the_judge_down_the_chain_goes_on_and_is_pending(self, fceval, provider, judge):
        provider.answer = self.searching("delete account")
        judge.decide = lambda asked: Says(text="Hmm.")
        first = fceval(*running(provider, "--judge", judge.model))
        assert progress_of(first).pending == 1
        judge.decide = has_every_word
        done = fceval("resume", first.record["run_id"], "--json").record
        assert done["scored"] == 1
        assert done["passed"] == 0

    def test_a_chain_stopped_before_the_judge_answered_asks_first_on_resume(self, fceval, provider, judge):
        provider.answer = self.searching("delete account")
        judge.decide = lambda asked: (control.cancel(folder.list_runs()[0][0]) and time.sleep(1)) or Says(text="Hmm.")
        run_id = fceval(*running(provider, "--judge", judge.model)).record["run_id"]
        judge.decide = has_every_word
        assert fceval("resume", run_id).code == 0
        assert provider.seen[-1].history[-1]["content"] == '{"error": "not_found"}'
        assert len(provider.seen) == 2
