"""A call that its server rejected fails as an unreadable one, whatever kind of case it answers."""

import pytest

from fceval_core.episodes import feedback
from fceval_core.model.case import Call, Case, Step
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.model.verdict import Fault
from fceval_core.suites import chains, open_suite
from tests.scoring.test_calls import OSLO, case_for

SLIP = "rejected by the server"
NAMELESS = Reply(calls=(Call(name="", arguments="<function>ride", id="c1", slip=SLIP),))
NAMED = Reply(calls=(Call(name="ride", arguments='{"to": "Oslo"}', id="c1", slip=SLIP),))


def attempt(*replies):
    return Attempt(case_id="c", rollout=0, mode="native", turns=(replies,))


def faults(verdict):
    return {finding.fault for finding in verdict.findings}


@pytest.mark.parametrize(("reply", "name"), [(NAMELESS, "a tool"), (NAMED, "ride")])
@pytest.mark.parametrize("answers", [[OSLO], "any", []])
def test_a_single_reply(answers, reply, name):
    verdict = open_suite("sample").judge(case_for(answers), attempt(reply), ScoringOptions())
    assert not verdict.passed
    (unreadable,) = (finding for finding in verdict.findings if finding.fault == Fault.PARSE_ERROR)
    assert unreadable.sentence == f"wrote a call to {name} that the server rejected"


@pytest.mark.parametrize("reply", [NAMELESS, NAMED])
def test_a_chain(reply):
    ride = Call(**OSLO)
    case = Case(
        id="c",
        messages=(),
        tools=case_for([]).tools,
        answers=(ride,),
        category="",
        steps=(Step(call=ride, returns="ok"),),
    )
    verdict = chains.judge(case, attempt(reply, Reply(text="Sorry.")), ScoringOptions())
    assert not verdict.passed
    assert faults(verdict) == {Fault.PARSE_ERROR}
    assert "that the server rejected" in verdict.reason


def test_tool_test():
    suite = open_suite("tool-test")
    case = suite.listings(["one_tool"], 42)[0].load()
    reply = Reply(calls=(Call(name=case.expected_calls[0].name, arguments="{", id="c1", slip=SLIP),))
    verdict = suite.judge(case, attempt(reply), ScoringOptions())
    assert not verdict.passed
    assert faults(verdict) == {Fault.PARSE_ERROR}


def test_the_model_is_not_told_that_a_nameless_call_names_no_tool():
    (message,) = feedback.on(NAMELESS, case_for([]).tools, "native")
    assert message.content.startswith("Invalid call: it cannot be read.")
