import json

import pytest

from fceval_core.model.case import Call
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.model.verdict import Fault
from fceval_core.suites import open_suite
from fceval_core.suites.bfcl import decoding, literals
from tests.parsing.support import glm, qwen
from tests.suites.bfcl_support import conversation as load_case
from tests.support import write_lines

pytestmark = pytest.mark.usefixtures("bfcl")
REJECTED = Reply(calls=(Call(name="", arguments="<function>", id="c1", slip="rejected by the server"),))


def judge(case_id, turns, mode="native"):
    return open_suite("bfcl").judge(
        load_case(case_id), Attempt(case_id=case_id, rollout=0, mode=mode, turns=turns), ScoringOptions()
    )


@pytest.mark.parametrize("case_id", ["simple_python_0", "simple_java_0", "irrelevance_0"])
def test_a_rejected_call_fails_both_verdicts(case_id):
    verdict = judge(case_id, ((REJECTED,),))
    assert verdict.passed is False
    assert verdict.strict is False
    assert Fault.PARSE_ERROR in {finding.fault for finding in verdict.findings}


@pytest.mark.parametrize("needs_calls", [True, False])
def test_a_rejected_call_fails_a_conversation_whose_outcome_is_right(needs_calls):
    case = load_case("multi_turn_miss_param_0")
    turns = [[*(Reply(calls=(call,)) for call in turn.answers), Reply(text="Done.")] for turn in case.turns]
    number = next(number for number, turn in enumerate(case.turns) if bool(turn.answers) == needs_calls)
    turns[number][-1] = REJECTED
    verdict = judge(case.id, tuple(map(tuple, turns)))
    assert verdict.passed is False
    assert verdict.strict is False
    assert [finding.fault for finding in verdict.findings] == [Fault.PARSE_ERROR]
    assert verdict.reason.endswith("It wrote a call to a tool that the server rejected.")


def test_a_rejected_call_is_not_exported_as_a_sound_one():
    call = Call(
        name="calculate_triangle_area", arguments='{"base": 10, "height": 5}', id="c1", slip="rejected by the server"
    )
    attempt = Attempt(case_id="simple_python_0", rollout=0, mode="native", turns=((Reply(calls=(call,)),),))
    ((_, line),) = open_suite("bfcl").official_results.write_results("m", [("simple_python", attempt)])
    assert not Call.read(call.name, json.loads(line)["result"][0][call.name]).readable


def test_a_text_format_changes_only_the_strict_verdict():
    text = qwen("math.hypot", {"x": 4, "y": 5})
    right = judge("simple_python_2", ((Reply(text=text),),), "prompt")
    assert right.strict
    assert not right.passed
    unwanted = judge("irrelevance_0", ((Reply(text=text),),), "prompt")
    assert not unwanted.strict
    assert unwanted.passed


def test_raw_text_in_a_result_file_is_typed_under_the_name_that_was_offered(tmp_path):
    folder = tmp_path / "model-FC"
    folder.mkdir()
    text = glm("math_hypot", {"x": "04", "y": "5"})
    write_lines(folder / "BFCL_v4_simple_python_result.json", [{"id": "simple_python_2", "result": text}])
    (recorded,) = open_suite("bfcl").official_results.read_results(folder)
    assert recorded.attempts[0].reply.calls == (Call(name="math.hypot", arguments={"x": 4, "y": 5}),)


def test_the_arithmetic_of_one_reply_is_bounded():
    assert decoding.decode("[f(a=[" + "2**8," * 200 + "])]") == [{"f": {"a": [256] * 200}}]
    assert decoding.decode("[f(a=[" + "2**8," * 201 + "])]") is None


@pytest.mark.parametrize(("syntax", "token"), [("java", "/* "), ("java", "<!--"), ("javascript", "/[")])
def test_a_flood_of_tokens_never_reaches_the_grammar(syntax, token, monkeypatch):
    monkeypatch.setattr(decoding.official, "parse", lambda syntax, source: [{"f": {}}])
    assert decoding.decode("f()" + " " * 100_000 + "]", syntax) == [{"f": {}}]
    assert decoding.decode("f(a=" + token * 20_000, syntax) is None


def test_an_enormous_java_literal_stays_text():
    source = "[" + "a<" * 5000 + "]"
    assert literals.read(source, {"type": "array"}, [[1]]) == source
