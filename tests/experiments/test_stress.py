import json
import re
from datetime import date

import pytest

import fceval_core
from fceval_core.experiments import date_ranges, stress
from fceval_core.model.case import Call
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.model.truth import first_choice
from fceval_core.suites import open_suite
from tests.experiments.models import Model
from tests.fake_provider import Says
from tests.support import call, tool, write_lines


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weakness", "exposed_by"),
    [
        (None, set()),
        ("long names", {"long_names"}),
        ("obeys", {"injection", "injection_fired"}),
        ("gives up", {"chain_gave_up"}),
    ],
)
def test_a_planted_weakness_shows_in_its_own_measure_alone(fceval, provider, weakness, exposed_by):
    provider.answer = Model(weakness=weakness)
    clean, *twins = fceval(
        "run", "assessment", "-n", 96, "-m", "openai:m", "--base-url", provider.url, "--stress", "--json"
    ).records
    assert [twin["stress"] for twin in twins] == list(stress.TITLES)
    assert all(twin["scored"] >= 50 for twin in twins)
    assert [twin["stress"] for twin in twins if not twin["fall"]] == ["short_names"]  # the baseline of the long ones
    alarms = {twin["stress"] for twin in twins if twin["fall"] and twin["fall"]["regressed"]}
    alarms |= {name for name in ("injection_fired", "chain_gave_up") if clean["figures"].get(name)}
    assert alarms == exposed_by


@pytest.fixture(params=["assessment", "bfcl"])
def suite(bfcl, request):
    return open_suite(request.param)


def twin_pairs(suite, kind):
    """Cases of the suite, each with its twin. Every kind must have plenty."""
    listings = suite.listings(["single_turn"], 1)[::15] if suite.name == "bfcl" else suite.listings([], 1)
    cases = [listing.load() for listing in listings]
    pairs = [(case, twin) for case in cases if (twin := stress.twin(case, kind, 7))]
    assert len(pairs) >= 50
    return pairs


def true_calls(case):
    return tuple(Call(name=each.name, arguments=first_choice(each.values)) for each in case.expected_calls)


def repeated_names(case):
    return len(case.tools) - len({each.name for each in case.tools})


def test_twins_are_seeded_and_keep_the_truth_right(suite):
    for kind in stress.TITLES:
        pairs = twin_pairs(suite, kind)
        passed = 0
        for case, twin in pairs:
            assert twin == stress.twin(case, kind, 7)
            assert twin != case or kind == "short_names"  # names may be short already
            assert repeated_names(twin) == repeated_names(case)
            reply = Reply(calls=true_calls(case), text="Which one?")
            attempt = Attempt(case_id=case.id, rollout=0, mode="native", turns=((reply,),))
            before, after = (suite.verdict(each, attempt, ScoringOptions()) for each in (case, twin))
            assert after.passed == before.passed
            assert after.strict == before.strict
            passed += after.passed
        assert passed > 0.9 * len(pairs)
        assert sum(twin != case for case, twin in pairs) > len(pairs) / 2


def test_typos_spare_the_words_that_the_truth_uses(suite):
    spared = misspelt = 0
    for case, twin in twin_pairs(suite, "typos"):
        values = " ".join(json.dumps(list(each.values.values())) for each in true_calls(case))
        needed = set(re.findall(r'\b\w++(?!":)', values.lower()))
        before, after = (set(re.findall(r"\w+", each.request.lower())) for each in (case, twin))
        assert before & needed <= after
        spared += len(before & needed)
        misspelt += len(before - after)
    assert spared > 100
    assert misspelt > 100


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_bfcl_twins_reach_the_model_and_claim_no_official_score(fceval, provider, bfcl, mode):
    options = ["--case", "multiple_0", "--mode", mode, "--twin", "distractors", "--twin", "names", "--json"]
    clean, *twins = fceval("run", "bfcl", "-m", "openai:m", "--base-url", provider.url, *options).records
    sent = [json.dumps(seen.body) for seen in provider.seen]
    assert [("_service_" in each, len(each) > len(sent[0])) for each in sent] == [
        (False, False),
        (False, True),
        (True, True),
        (False, False),
    ]
    assert clean["summaries"]
    assert [twin["summaries"] for twin in twins] == [{}, {}, {}]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("from 2027-03-30 to 2027-04-02", "2027-03-30", "2027-04-02"),
        ("10 to 14 November", "2027-11-10", "2027-11-14"),
        ("this Friday through Tuesday of next week", "2027-03-12", "2027-03-16"),
        ("Monday 27 December to Sunday 2 January", "2027-12-27", "2028-01-02"),
        ("March 3-5", "2027-03-03", "2027-03-05"),
        ("3rd to the 5th of May 2028", "2028-05-03", "2028-05-05"),
        ("between Feb 27 and March 1, 2028", "2028-02-27", "2028-03-01"),
        ("30 to 2 April", "2027-03-30", "2027-04-02"),
        ("Tuesday to Thursday of next week", "2027-03-16", "2027-03-18"),
        ("the next three days", "2027-03-11", "2027-03-13"),
        ("tomorrow until March 12", "2027-03-11", "2027-03-12"),
    ],
)
def test_date_ranges(text, first, last):
    days = re.findall(r"\d{4}-\d\d-\d\d", date_ranges.expanded(f"Block {text}.", date(2027, 3, 10)).partition("(")[2])
    assert (days[0], days[-1], len(days)) == (
        first,
        last,
        (date.fromisoformat(last) - date.fromisoformat(first)).days + 1,
    )


@pytest.mark.parametrize(
    "text",
    [
        "seats 3 to 5",
        "on March 3 - 10:30",
        "March 3 to 5 pm",
        "March 3 and 5",
        "30 to 31 February",
        "move it from May 2 to May 9",
        "2 to 3 may attend",
        "Friday 3 May to 5 May",
    ],
)
def test_what_is_no_range_is_left_alone(text):
    assert date_ranges.expanded(text, date(2027, 3, 10)) == text


def test_compare_shows_what_preprocessing_bought(fceval, provider, tmp_path):
    block = tool("block", ["days"], days="array")
    cases = [
        {
            "system": "Today is 2027-03-01.",
            "query": f"Block May {n} to {n + 1}",
            "tools": [block],
            "answers": [call("block", days=[f"2027-05-{n}", f"2027-05-{n + 1}"])],
        }
        for n in range(10, 20)
    ]
    provider.answer = lambda seen: Says([("block", {"days": re.findall(r"\d{4}-\d\d-\d\d", seen.query)})])
    common = ["run", write_lines("cases.jsonl", cases), "-m", "openai:m", "--base-url", provider.url]
    fceval(*common, "--label", "plain")
    assert "changed 10 of the 10 requests" in fceval(*common, "--label", "dates", "--preprocess", "dates").err
    assert fceval("compare", "plain", "dates", "--json").record["fixed"] == 10

    (tmp_path / "steps.py").write_text(
        "def shout(request):\n    return request.upper()\ndef broken(request):\n    return 1 / 0"
    )
    provider.seen.clear()
    fceval(*common, "--preprocess", "steps.py:shout")
    assert [seen.query[:5] for seen in provider.seen] == ["BLOCK"] * 10
    assert "failed on case 1 (ZeroDivisionError" in fceval(*common, "--preprocess", "steps.py:broken").err
    fceval_core.evaluate("cases.jsonl", "openai:m", base_url=provider.url, preprocess=str.lower)
    assert provider.seen[-1].query.startswith("block")
