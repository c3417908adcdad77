"""Stored runs of a small help desk, under any rules, with the judge's answers written by the test."""

from dataclasses import replace

from fceval_core.model.case import Call, Case, Message, Tool
from fceval_core.model.judgement import Judgement
from fceval_core.model.rules import Rules
from fceval_core.model.spec import ModelSpec, RunSpec, ScoringOptions, Selection
from fceval_core.model.transcript import Attempt, FollowUp, Reply
from fceval_core.runs import control, imported
from fceval_core.store import judgements, ledger
from fceval_core.suites import open_suite
from fceval_core.suites.base import Listing
from tests.support import detail_of, tool

JUDGE = ModelSpec(name="openai:judge")
TOOLS = tuple(
    map(
        Tool.from_record,
        [
            tool("email", ["subject", "body"], subject="string", body="string", cc="string"),
            tool("credit", ["cents"], cents="integer", reason="string"),
            tool("find", ["filter"], filter="object"),
            tool("get_order", ["order"], order="string"),
            tool("wipe"),
        ],
    )
)


def call(name, /, **arguments):
    return Call(name=name, arguments=arguments)


def expect(matcher):
    return {"$expect": matcher}


def case(*answers, id="c", **fields):
    if "steps" in fields:
        answers = tuple(step.call for step in fields["steps"])
    asked = fields.pop("messages", (Message(role="user", content=f"Help with {id}"),))
    return Case(id=id, messages=asked, tools=TOOLS, answers=answers, category="desk", **fields)


def attempt(*replies, id="c", looked_up=()):
    """A reply is a call, a list of calls, or text. The first ones were look-ups that got the results `looked_up`."""
    made = tuple(
        Reply(text=each) if isinstance(each, str) else Reply(calls=tuple(each) if isinstance(each, list) else (each,))
        for each in replies
    )
    follow_ups = tuple(
        FollowUp(results=(Message(role="tool", content=result),), then="ask again", is_look_up=True)
        for result in looked_up
    )
    return Attempt(case_id=id, rollout=0, mode="native", turns=(made,), follow_ups=follow_ups)


def stored(cases, attempts, *, judge=None, same=None, label="m", checks=None, **rules):
    """`same(question)` is what the judge has answered; without it, every question is still open."""
    options = ScoringOptions(rules=Rules.from_record(rules), judge=judge or (same and JUDGE), checks=checks)
    spec = RunSpec(selection=Selection(suite="sample"), model=ModelSpec(name="openai:m"), scoring=options)
    suite, by_id = open_suite("sample"), {each.id: each for each in cases}
    for each in attempts if same else ():
        while questions := ledger.outcome_of(suite, spec, by_id[each.case_id], each).open_questions:
            said = Judgement(holds=same(questions[0]), reason="As I read it.", by=options.judge.name, cost=0.0012)
            judgements.append(questions[0], said, asked=options.judge, run_id="r")
    return imported.store(spec, suite, list(map(Listing.of, cases)), attempts, label=label)


def with_rules(run, **rules):
    scoring = replace(run.spec.scoring, rules=Rules.from_record(rules))
    return control.rescore(run, lambda run: replace(run, spec=replace(run.spec, scoring=scoring)))


def judged(run, id="c"):
    return detail_of([run], id).answers[0].rollouts[0]


def passes(run, id="c"):
    """None if it has no verdict."""
    verdict = judged(run, id).verdict
    return verdict.passed if verdict else None
