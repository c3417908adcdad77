import random
from itertools import permutations

import pytest

from fceval_core.model.case import Call, Case
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Reply
from fceval_core.scoring import judge, judge_reply
from tests.support import call, read_lines, tool, write_lines

TOOLS = [tool("ride", ["to"], to="string", seats="integer"), tool("fare", ["to"], to="string")]
OSLO, BODO = call("ride", to="Oslo"), call("ride", to="Bodo")


def case_for(answers, tools=TOOLS):
    return Case.from_record({"id": "c", "query": "q", "tools": tools, "answers": answers, "category": ""})


def verdict(answers, made, tools=TOOLS):
    return judge(case_for(answers, tools), [Call.read(**each) for each in made], ScoringOptions())


BROKEN = {"name": "ride", "arguments": '{"to": "Os'}


@pytest.mark.parametrize(
    ("answers", "made", "faults", "parts", "buckets"),
    [
        ([OSLO, BODO], [BODO, OSLO], [], (1, 1, 1), []),
        ([OSLO, OSLO], [OSLO], ["missing_call"], (0.5, 0.5, 1), ["selection"]),
        ([OSLO], [BODO, OSLO], ["unexpected_call"], (0.5, 0.5, 1), ["selection"]),
        ([OSLO], [call("fare", to="Oslo")], ["function_name_mismatch"], (0, 0, 1), ["selection"]),
        ([OSLO], [call("Ride", to="Oslo")], ["function_name_mismatch"], (0, 0, 0), ["selection"]),
        ([OSLO, BODO], [call("fare", to="Oslo")], ["function_name_mismatch", "missing_call"], (0, 0, 1), ["selection"]),
        ([OSLO], [], ["missing_call"], (0, 0, 0), ["selection"]),
        ([OSLO], [call("", to="Oslo")], ["parse_error"], (0, 0, 0), ["argument"]),
        ([OSLO], [BROKEN], ["parse_error"], (1, 0, 0), ["argument"]),
        ([OSLO], [{"name": "ride", "arguments": "[1]"}], ["parse_error"], (1, 0, 0), ["argument"]),
        ([OSLO], [{"name": "ride", "arguments": '{"to": NaN}'}], ["parse_error"], (1, 0, 0), ["argument"]),
        ([call("ride", to="Oslo", seats=2)], [OSLO], ["missing_parameters"], (1, 0.5, 1), ["partial"]),
        ([OSLO], [call("ride")], ["missing_parameters"], (1, 0, 0), ["argument"]),
        ([OSLO], [call("ride", to="Oslo", seats=2)], ["extra_parameters"], (1, 0.5, 1), ["argument"]),
        ([OSLO], [call("ride", to="Bodo", seats=None)], ["parameter_value_mismatch"], (1, 0, 1), ["argument"]),
        ([], [], [], (1, 1, 1), []),
        ([], [OSLO], ["unexpected_call"], (0, 0, 0), ["selection"]),
        ([], [BROKEN], ["unexpected_call", "parse_error"], (0, 0, 0), ["argument", "selection"]),
        ("any", [BODO], [], (1, 1, 1), []),
        ("any", [], ["missing_call"], (0, 0, 0), ["selection"]),
        ("any", [call("fly")], ["function_name_mismatch"], (0, 0, 0), ["selection"]),
        ("any", [BROKEN], ["parse_error"], (0, 0, 0), ["argument"]),
        ("any", [call("ride", to=7)], ["type_mismatch"], (0, 0, 0), ["argument"]),
    ],
)
def test_faults_parts_and_buckets(answers, made, faults, parts, buckets):
    found = verdict(answers, made)
    assert (found.faults, (found.function, found.parameters, found.validity), found.buckets) == (faults, parts, buckets)
    assert found.score == pytest.approx(0.4 * parts[0] + 0.4 * parts[1] + 0.2 * parts[2])
    assert found.strict == (not faults)


def test_the_sentence_and_the_findings_name_the_argument():
    found = verdict([call("ride", to="Oslo", seats=2)], [call("ride", to="Oslo", seats="2")])
    assert found.reason == 'Sent seats as the text "2"; it should be an integer.'
    assert [(f.argument, f.note) for f in found.findings] == [("to", ""), ("seats", "text, not an integer")]


def test_the_order_of_calls_never_changes_the_verdict():
    rng = random.Random(1)
    for _ in range(40):
        answers, made = (
            [
                call(rng.choice(["ride", "fare"]), to=rng.choice("ab"), seats=rng.choice([1, 2, "2"]))
                for _ in range(size)
            ]
            for size in (rng.randint(1, 4), rng.randint(1, 4))
        )
        outcomes = {(v.score, tuple(v.faults)) for v in (verdict(answers, order) for order in permutations(made))}
        assert len(outcomes) == 1


def test_many_parallel_calls_pair_up():
    answers = [call("ride", to="x", seats=n) for n in range(30)]
    assert verdict(answers, answers[::-1]).strict


def test_a_name_with_two_definitions_is_judged_by_the_one_that_fits():
    tools = [
        tool("find", ["id"], id="integer"),
        tool("find", ["q"], q="string", page={"type": "integer", "default": 1}),
    ]
    assert verdict([call("find", q="a")], [call("find", q="a", page=1)], tools).strict


@pytest.mark.parametrize("answers", [[OSLO], []])
def test_in_native_mode_a_call_written_as_text_fails(answers):
    reply = Reply(text='{"name": "ride", "arguments": {"to": "Oslo"}}')
    found = judge_reply(case_for(answers), reply, "native", ScoringOptions())
    assert (found.strict, found.score) == (False, 0)
    assert "server did not parse it" in found.reason


def test_a_reply_cut_off_says_so():
    found = judge_reply(
        case_for([OSLO]), Reply(calls=(Call.read(**BROKEN),), finish="length"), "native", ScoringOptions()
    )
    assert "token limit" in found.reason


def test_the_shared_scoring_cases(shared, fceval):
    rows = read_lines(shared / "scoring_cases.jsonl")
    write_lines("replies.jsonl", [{"id": row["id"], **row["response"]} for row in rows])
    run = fceval("score", shared / "scoring_cases.jsonl", "replies.jsonl", "--json").record
    attempts = fceval("export", run["run_id"], "--format", "jsonl").records
    assert [{key: got[key] for key in row["want"]} for row, got in zip(rows, attempts, strict=True)] == [
        row["want"] for row in rows
    ]
