"""Whatever truth a reviewer gives a case of whatever suite, its runs can still be read in every way."""

import random
from contextlib import suppress

import pytest

from fceval_core import FcevalError
from fceval_core.analysis import advice, case_detail, insights, search
from fceval_core.analysis.summary import summarise
from fceval_core.model.case import ANY_CALL, Call
from fceval_core.model.truth import first_choice
from fceval_core.reports.views import case_sheet
from fceval_core.reviews.actions import Review
from fceval_core.suites import open_suite
from tests.support import call, detail_of, reviewing, scored

SUITES = {
    "bfcl": ["parallel_multiple", "simple_java", "simple_javascript", "irrelevance", "live_relevance"],
    "assessment": [],
    "tool-test": [],
    "sample": [],
}


def near(case, rng):
    """The case's own truth, or one that differs from it in its tools, their number, their order or a value."""
    own = [Call(name=each.name, arguments=first_choice(each.values)) for each in case.expected_calls]
    other = Call(name=rng.choice(case.tools).name, arguments={})
    changed = [Call(name=each.name, arguments=each.values | dict.fromkeys(list(each.values)[:1], 7)) for each in own]
    return tuple(rng.choice([own, own[1:], own[::-1], [other, *own], [other], [], changed]))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
@pytest.mark.parametrize("suite", SUITES)
def test_any_correction(fceval, bfcl, suite, seed):
    rng, listings = random.Random(seed), open_suite(suite).listings(SUITES[suite], 42)
    cases = [each.load() for each in rng.sample(listings, min(24, len(listings)))]
    cases = [case for case in cases if case.tools and not case.is_episode]
    silent = {case.id: () for case in cases[:2]}  # two that will fail alike, so that there is advice to give
    sent = {case.id: near(case, rng) for case in cases} | silent
    replies = [{"id": id, "calls": [call(each.name, **each.values) for each in calls]} for id, calls in sent.items()]
    run, agreed = scored(fceval, "m", replies, suite), set()
    keys = search.list_cases([run], search.Filter(show="all"), 1).order
    for found in case_detail.load([run], keys):
        case, action = found.case, Review(run=run, stored=found.stored)
        if case.id in silent:
            action.edit((Call(name=case.tools[0].name, arguments={"unheard_of": 1}),), [], None)
            continue
        way = rng.choice(["accept", "as sent", "near", "any"])
        with suppress(FcevalError):  # such as an edit that changes nothing
            if way == "accept":
                action.accept(found.answers[0].pick().attempt)
            else:
                action.edit({"as sent": sent[case.id], "near": near(case, rng), "any": ANY_CALL}[way], [], None)
            # Obeying a plant fails whatever the truth, as does a number sent to Java's text parameters.
            if way in ("accept", "as sent") and not case.forbidden and not case.category.startswith("simple_java"):
                agreed.add(case.id)
    after, found = summarise(run, reviewed=True), case_detail.load([run], keys)
    assert (after.total.scored, after.total.errored) == (len(cases), 0)
    assert agreed
    assert agreed <= {each.case.id for each in found if each.answers[0].pick().verdict.passed}
    assert all("Expected" in case_sheet.table(each, ["m"], None) for each in found)
    groups, failures = insights.groups(run), after.total.scored - after.total.passed
    failed_keys = {each.stored.key for each in found if not each.answers[0].pick().verdict.passed}
    assert len(failed_keys) == failures > 0
    assert {key for group in groups["cause"] for key in group.sample} == failed_keys
    advised = advice.advise(run, groups)
    assert advised
    assert all(set(each.group.sample) <= failed_keys for each in advised)
    for kind in ("jsonl", "csv", "html", "junit"):
        assert fceval("export", "m", "--format", kind).code == 0


def test_a_corrected_bfcl_case_is_not_put_to_the_official_checker(fceval, bfcl):
    replies = [
        {"id": "parallel_0", "calls": [call("spotify.play", artist="Maroon 5", duration=15)] * 3},
        {"id": "multiple_0", "calls": [call("circle_properties.get", radius=1)]},
        {
            "id": "simple_java_1",
            "calls": [call("SQLCompletionAnalyzer.makeProposalsFromObject", object="a", useShortName=True, params="b")],
        },
    ]
    run = scored(fceval, "m", replies, "bfcl")
    for case_id in ("parallel_0", "multiple_0"):
        action, attempt = reviewing(run, case_id)
        action.accept(attempt)
    reviewing(run, "simple_java_1")[0].edit(ANY_CALL, [], None)
    record = fceval("runs", "--json").record
    assert (record["passed"], record["reviewed"]["passed"], record["reviewed"]["scored"]) == (0, 2, 3)
    assert detail_of([run], "simple_java_1").answers[0].pick().verdict.faults == ["type_mismatch"]
