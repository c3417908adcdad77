"""Reviewers' answers to the judge's questions, and what they do to verdicts."""

import json
from dataclasses import replace

import pytest

from fceval_core.analysis.summary import summarise
from fceval_core.model.case import Message, Step
from fceval_core.model.spec import ModelSpec
from fceval_core.reviews import actions, answering, log
from fceval_core.reviews.answering import Put
from fceval_core.reviews.log import Author
from tests.reviews.desk import JUDGE, attempt, call, case, expect, judged, passes, stored
from tests.support import detail_of, reviewing

MEANS = {"email": {"body": "means"}}
ANN, BOB = Author(name="Ann"), Author(name="Bob")


def email(body, subject="Late"):
    return call("email", subject=subject, body=body)


def run_saying(body, same=None, **options):
    return stored([case(email("It is late"))], [attempt(email(body))], arguments=MEANS, same=same, **options)


def answer(run, response, person=ANN, position=0):
    asked = judged(run).asked[position]
    return answering.answer(Put(question=asked.question, judgement=asked.judgement), response, person)


@pytest.mark.parametrize(("holds", "response"), [(True, "different"), (False, "same")])
def test_an_overruling_turns_the_verdict_until_it_is_undone(holds, response):
    run = run_saying("It is delayed", lambda question: holds)
    entry = answer(run, response)
    assert passes(run) is not holds
    assert judged(run).first_passed is holds
    summary = summarise(run)
    assert summary.total.passed == (0 if holds else 1)
    assert summary.before_review.passed == (1 if holds else 0)
    assert summary.reviewed == 1
    actions.undo(entry)
    assert passes(run) is holds


def test_it_reaches_every_run_that_asked_that_question_and_no_other():
    first = run_saying("It is delayed", lambda question: True)
    other_judge = run_saying("It is delayed", lambda question: True, judge=ModelSpec(name="openai:other"))
    other_words = run_saying("It is overdue", lambda question: True)
    answer(first, "different")
    later = run_saying("It is delayed", lambda question: True)
    assert passes(other_judge) is False
    assert passes(later) is False
    assert passes(other_words) is True
    together = detail_of([first, other_words, later], "c")
    assert [each.rollouts[0].verdict.passed for each in together.answers] == [False, True, False]


def test_a_pass_that_a_reviewer_agrees_with_no_longer_rests_on_the_judge():
    run = run_saying("It is delayed", lambda question: True)
    assert summarise(run).rests_on_judge == 1
    answer(run, "same")
    assert passes(run)
    assert summarise(run).rests_on_judge == 0


@pytest.mark.parametrize("judge", [JUDGE, None])
@pytest.mark.parametrize(("response", "passed"), [("same", True), ("different", False)])
def test_a_reviewer_settles_a_pending_question(judge, response, passed):
    run = run_saying("It is delayed", judge=judge)
    assert passes(run) is None
    answer(run, response)
    assert passes(run) is passed
    assert summarise(run).total.scored == 1
    answer(run, "withdrawn")
    assert judged(run).waiting


def test_the_latest_reviewer_counts_and_the_other_is_kept():
    run = run_saying("It is delayed", lambda question: True)
    answer(run, "different", ANN)
    answer(run, "same", BOB)
    assert passes(run)
    assert [entry.reviewer for entry in judged(run).asked[0].responses] == ["Ann", "Bob"]
    answer(run, "withdrawn", BOB)
    assert not passes(run)


def test_a_double_click_is_one_entry_which_holds_the_judgement_that_was_seen():
    run = run_saying("It is delayed", lambda question: True)
    assert answer(run, "different") == answer(run, "different")
    (line,) = map(json.loads, log.path().read_text().splitlines())
    assert line["judgement"] == {"holds": True, "reason": "As I read it.", "by": JUDGE.name}
    assert line["question"]["value"] == "It is delayed"
    assert not log.read().history


def test_an_overruling_holds_beside_an_accepted_answer():
    fine = run_saying("It is delayed", lambda question: True)
    review, made = reviewing(stored([case(email("It is late"))], [attempt(call("wipe"))], arguments=MEANS), "c")
    review.accept(made)
    assert passes(fine)
    answer(fine, "different")
    assert not passes(fine)


@pytest.mark.parametrize(
    "messages",
    [
        (Message(role="user", content="Tell Dana " + "é" * 3000),),
        (Message(role="user", content="Odd \ud83d text"),),
        tuple(Message(role=role, content=f"{role} talks") for role in ("system", "user", "assistant", "user")),
    ],
    ids=["long", "lone surrogate", "history"],
)
def test_it_finds_its_case_whatever_the_request(messages):
    asked = case(email("It is late"), messages=messages)
    run = stored([asked], [attempt(email("It is delayed"))], arguments=MEANS, same=lambda question: True)
    answer(run, "different")
    assert passes(run) is False


def test_in_a_chain_and_on_the_text_of_a_reply():
    chain = case(steps=(Step(call=email("It is late"), returns="sent"),), reply=expect({"means": "I told her"}))
    run = stored([chain], [attempt(email("It is delayed"), "She knows")], arguments=MEANS, same=lambda question: True)
    for position in (0, 1):
        entry = answer(run, "different", position=position)
        assert passes(run) is False
        actions.undo(entry)
    assert passes(run) is True


def test_an_overruling_stays_in_sight_when_parallel_calls_pair_otherwise():
    both = case(email("It is late"), email("It is lost"))
    made = attempt([email("It is delayed"), email("It is gone")])
    run = stored([both], [made], arguments=MEANS, same=lambda question: True)
    question = judged(run).asked[0].question
    answer(run, "different")
    assert question in [asked.question for asked in judged(run).asked if asked.responses]


def test_a_case_that_asks_nothing_is_not_scored_again(monkeypatch):
    judged_run = run_saying("It is delayed", lambda question: True)
    plain = stored([case(email("It is late"))], [attempt(email("It is late"))])
    answer(judged_run, "different")
    suite = type(plain.suite())
    verdict = suite.verdict
    monkeypatch.setattr(suite, "verdict", lambda *given: replace(verdict(*given), passed=False))  # as a later version
    assert passes(plain)
