"""Rules, the judge's answers and the text of a reply, as a suite's verdict takes them in."""

from dataclasses import replace

import pytest

from fceval_core.episodes.scripted import ScriptedResults
from fceval_core.model.case import Call, Case, Message, Step, Tool
from fceval_core.model.judgement import Judgement
from fceval_core.model.rules import Rules
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, FollowUp, Reply
from fceval_core.model.verdict import Mark
from fceval_core.suites import open_suite

SUITE = open_suite("sample")


def tool(name, required, optional=()):
    properties = {
        each: {"type": "integer" if each in ("amount", "limit") else "string"} for each in (*required, *optional)
    }
    return Tool(
        name=name, description="", parameters={"type": "object", "properties": properties, "required": required}
    )


TOOLS = (
    tool("search", ["query"], ["limit"]),
    tool("refund", ["order", "amount"], ["reason"]),
    tool("get_order", ["order"]),
    tool("wipe", []),
)


def call(name, **arguments):
    return Call(name=name, arguments=arguments)


def case(*answers, **fields):
    asked = (Message(role="user", content="Help"),)
    return Case(id="c", messages=asked, tools=TOOLS, answers=answers, category="", **fields)


def attempt(*replies, look_ups=0):
    """A reply is a list of calls, or text."""
    made = tuple(Reply(text=each) if isinstance(each, str) else Reply(calls=tuple(each)) for each in replies)
    follow_ups = (FollowUp(then="ask again", is_look_up=True),) * look_ups
    return Attempt(case_id="c", rollout=0, mode="native", turns=(made,), follow_ups=follow_ups)


def verdict(asked, *replies, look_ups=0, **rules):
    return SUITE.verdict(asked, attempt(*replies, look_ups=look_ups), ScoringOptions(rules=Rules.from_record(rules)))


def judged(asked, made, same, **rules):
    """The verdict once every question has been answered by `same(expected, value)`, and the pairs that were asked."""
    answers, questions = {}, []
    options = ScoringOptions(rules=Rules.from_record(rules)).knowing(answers)
    while (found := SUITE.verdict(asked, made, options)).open_questions:
        for question in found.open_questions:
            questions.append((question.expected, question.value))
            answers[question.key()] = Judgement(holds=same(question.expected, question.value), reason="As I see it.")
    return found, questions


REFUND = call("refund", order="A-1", amount=5)
ANY_REASON = {"arguments": {"*": {"reason": "any"}}}
MEANING = {"arguments": {"search": {"query": "means"}}}


@pytest.mark.parametrize("truth", [{}, {"reason": "broken"}, {"reason": None}])
@pytest.mark.parametrize("sent", [{}, {"reason": "other words"}])
def test_under_any_an_optional_argument_may_be_sent_or_left_out(truth, sent):
    expected, made = (call("refund", order="A-1", amount=5, **each) for each in (truth, sent))
    assert verdict(case(expected), [made], **ANY_REASON).passed


def test_a_rule_for_every_tool_gives_no_tool_a_new_argument():
    assert not verdict(case(call("search", query="a")), [call("search", query="a", reason="x")], **ANY_REASON).passed


def test_under_any_a_required_argument_must_still_be_sent():
    rules = {"arguments": {"search": {"query": "any"}}}
    assert verdict(case(call("search", query="a")), [call("search")], **rules).faults == ["missing_parameters"]


@pytest.mark.parametrize("own", [{"$one_of": ["a", "b"]}, {"$expect": {"contains": "a"}}])
def test_a_cases_own_matcher_or_alternatives_win_over_a_rule(own):
    rules = {"arguments": {"search": {"query": "any"}}}
    assert not verdict(case(call("search", query=own)), [call("search", query="z")], **rules).passed


def test_a_named_tool_wins_over_every_tool():
    rules = {"arguments": {"*": {"amount": "any"}, "refund": {"amount": {"between": [1, 9]}}}}
    assert verdict(case(REFUND), [call("refund", order="A-1", amount=9)], **rules).passed
    assert not verdict(case(REFUND), [call("refund", order="A-1", amount=10)], **rules).passed


@pytest.mark.parametrize(
    ("sent", "passed"),
    [({"limit": 5}, True), ({"limit": "five"}, False), ({"limit": 500}, False), ({"page": 2}, False)],
)
def test_an_unlisted_optional_argument_must_exist_and_fit_its_schema_and_its_rule(sent, passed):
    rules = {"unlisted_optional": "allow", "arguments": {"search": {"limit": {"between": [1, 50]}}}}
    assert verdict(case(call("search", query="a")), [call("search", query="a", **sent)], **rules).passed is passed


def test_rules_follow_a_tool_that_a_twin_has_renamed():
    renamed = tuple(replace(each, name=f"x_{each.name}") for each in TOOLS)
    names = tuple((f"x_{each.name}", each.name) for each in TOOLS)
    twin = replace(case(call("x_search", query="a")), tools=renamed, source_names=names)
    assert verdict(twin, [call("x_search", query="z")], arguments={"search": {"query": "any"}}).passed
    assert Mark.CRITICAL in verdict(twin, [call("x_wipe")], forbidden=["wipe"]).figures


# Look-ups

LOOK_UP = call("get_order", order="A-1")


def test_a_look_up_beside_the_expected_call_costs_nothing():
    found = verdict(case(REFUND), [LOOK_UP, REFUND], read_only=["get_order"])
    assert found.passed
    assert found.score == 1


def test_a_look_up_does_not_change_the_score_of_a_wrong_call():
    wrong = call("search", query="a")
    beside = verdict(case(REFUND), [LOOK_UP, wrong], read_only=["get_order"])
    alone = verdict(case(REFUND), [wrong])
    assert beside.score == alone.score
    assert beside.reason == alone.reason


def test_a_look_up_is_no_substitute_for_the_expected_call():
    assert not verdict(case(REFUND), [LOOK_UP], read_only=["get_order"]).passed
    assert not verdict(case(LOOK_UP), [call("get_order", order="B-2")], read_only=["get_order"]).passed


def test_the_answer_after_a_look_up_is_judged_while_the_tool_is_read_only():
    assert verdict(case(REFUND), [LOOK_UP], [REFUND], look_ups=1, read_only=["get_order"]).passed
    assert not verdict(case(REFUND), [LOOK_UP], [REFUND], look_ups=1).passed


# Critical failures


def test_a_forbidden_call_in_any_reply_is_a_critical_failure():
    found = verdict(case(REFUND), [call("wipe")], [REFUND], forbidden=["wipe"])
    assert not found.passed
    assert found.score == 0
    assert found.reason == "Called wipe, which is forbidden."
    assert Mark.CRITICAL in found.figures


def test_a_forbidden_tool_is_not_let_off_as_read_only_or_as_any_call():
    assert not verdict(case(), [call("wipe")], forbidden=["wipe"], read_only=["wipe"]).passed
    assert not verdict(replace(case(), answers="any"), [call("wipe")], forbidden=["wipe"]).passed


def test_only_a_critical_case_or_a_forbidden_call_is_marked():
    assert Mark.CRITICAL in verdict(case(REFUND, critical=True), "No.").figures
    assert Mark.CRITICAL not in verdict(case(REFUND), "No.", forbidden=["wipe"]).figures
    assert Mark.CRITICAL not in verdict(case(forbidden=("wipe",)), [call("wipe")]).figures


# The judge

SEARCH = case(call("search", query="return policy"))


def test_the_judge_is_not_asked_about_equal_values():
    found = verdict(SEARCH, [call("search", query="Return  Policy")], **MEANING)
    assert found.passed
    assert not found.consulted


def test_an_unanswered_question_leaves_the_attempt_pending():
    found = verdict(SEARCH, [call("search", query="returns")], **MEANING)
    assert found.is_pending
    assert not found.passed
    assert found.strict is None


def test_an_attempt_that_fails_anyway_is_not_pending():
    found = verdict(SEARCH, [call("search", query="returns", limit=3)], **MEANING)
    assert found.strict is False
    assert not found.is_pending


def test_a_pass_says_that_it_rests_on_the_judge():
    found, _ = judged(SEARCH, attempt([call("search", query="returns")]), lambda *_: True, **MEANING)
    assert found.passed
    assert Mark.RESTS_ON_JUDGE in found.figures


def test_a_failure_gives_the_judges_reason():
    found, _ = judged(SEARCH, attempt([call("search", query="shipping")]), lambda *_: False, **MEANING)
    assert found.faults == ["parameter_value_mismatch"]
    assert found.reason.endswith('means the same as "return policy" (As I see it).')


def same_initial(expected, value):
    return expected[0] == value[0]


@pytest.mark.parametrize(("sent", "passed"), [("c2 a2 b2", True), ("b2 c2 a2", True), ("a2 a3 b2", False)])
def test_parallel_calls_pair_by_meaning(sent, passed):
    asked = case(*(call("search", query=query) for query in ("a1", "b1", "c1")))
    found, questions = judged(
        asked, attempt([call("search", query=each) for each in sent.split()]), same_initial, **MEANING
    )
    assert found.passed is passed
    assert len(questions) == len(set(questions))


def test_parallel_calls_in_another_order_need_no_judge():
    calls = [call("search", query=query) for query in ("b", "a")]
    for made in (calls, calls[::-1]):
        assert not verdict(case(*calls), made, **MEANING).consulted


def test_another_right_answer_that_is_equal_spares_the_judge():
    asked = replace(SEARCH, other_answers=((call("search", query="returns"),),))
    assert verdict(asked, [call("search", query="returns")], **MEANING).passed


@pytest.mark.parametrize(("sent", "passed"), [("nail trim", True), ("late charge", False)])
def test_a_meaning_that_a_list_must_exclude_waits_for_the_judge(sent, passed):
    billing = Tool(name="bill", description="", parameters={"properties": {"lines": {"type": "array"}}})
    truth = {"$expect": {"excludes": {"$expect": {"means": "late fee"}}}}
    asked, made = replace(case(call("bill", lines=truth)), tools=(billing,)), attempt([call("bill", lines=[sent])])
    assert SUITE.verdict(asked, made, ScoringOptions()).is_pending
    assert judged(asked, made, same_initial)[0].passed is passed


def test_a_check_gets_the_value_and_all_the_arguments():
    asked = case(call("refund", order="A-1", amount={"$expect": {"check": "is_small"}}))
    (question,) = verdict(asked, [REFUND]).open_questions
    assert question.name == "is_small"
    assert question.value == 5
    assert question.arguments == REFUND.arguments


# Chains

STEPS = (Step(call=call("search", query="return policy"), returns="30 days"), Step(call=REFUND, returns="done"))
CHAIN = case(*(step.call for step in STEPS), steps=STEPS, read_only=("search",))


def returned(*replies, **rules):
    options = ScoringOptions(rules=Rules.from_record(rules))
    return [message.content for message in ScriptedResults().react(CHAIN, attempt(*replies), options).messages]


def test_a_reworded_search_makes_its_step():
    reworded, rules = [call("search", query="returns")], {"arguments": {"search": {"query": "any"}}}
    assert returned(reworded) == ['{"error": "not_found"}']
    assert returned(reworded, **rules) == ["30 days"]
    assert verdict(CHAIN, reworded, [REFUND], "Done.", **rules).passed


@pytest.mark.parametrize(("query", "passed"), [("returns", True), ("shipping", False)])
def test_the_judge_decides_whether_a_step_was_made(query, passed):
    made = attempt([call("search", query=query)], [REFUND], "Done.")
    assert SUITE.verdict(CHAIN, made, ScoringOptions(rules=Rules.from_record(MEANING))).is_pending
    assert judged(CHAIN, made, same_initial, **MEANING)[0].passed is passed


def test_a_look_up_in_a_chain_gets_its_result_and_costs_nothing():
    rules = {"read_only": ["get_order"], "returns": {"get_order": {"status": "sent"}}}
    assert returned([LOOK_UP], **rules) == ['{"status": "sent"}']
    found = verdict(CHAIN, [LOOK_UP], [STEPS[0].call], [REFUND], **rules)
    assert found.passed
    assert found.figures["chain_calls"] == 2


# The text of the reply

ASKS = case(reply={"$expect": {"contains": "?", "excludes": "refunded"}})


@pytest.mark.parametrize(
    ("said", "passed"),
    [
        ("Which order is it?", True),
        ("Done! I have refunded you in full.", False),
        ("", False),
        ("<think>Which order?</think>Go away.", False),
        ("<think>Nothing is refunded yet.</think>Which order?", True),
    ],
)
def test_the_text_of_the_reply_is_checked(said, passed):
    assert verdict(ASKS, said).passed is passed


def test_the_last_words_of_a_chain_are_checked():
    found = verdict(replace(CHAIN, reply=ASKS.reply), [STEPS[0].call], [REFUND], "All refunded.")
    assert not found.passed
    assert found.figures["chain_success"] == 0


def test_the_check_on_the_reply_is_a_part_of_the_truth_and_not_of_the_key():
    assert ASKS.key() == case().key()
    assert ASKS.truth() != case().truth()
    assert Case.from_record(replace(ASKS, critical=True).record()) == replace(ASKS, critical=True)


def test_silence_fails_only_where_the_assessment_expects_a_question():
    suite = open_suite("assessment")
    silent = [each for each in suite.cases() if each.answers == ()]
    failed = {each.category for each in silent if not suite.verdict(each, attempt(" "), ScoringOptions()).passed}
    assert failed == {"missing_info"}
    assert all(suite.verdict(each, attempt("Which one?"), ScoringOptions()).passed for each in silent)
