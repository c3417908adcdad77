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
    alarms = {twin["stress"] for twin in twins if twin["fall"] and twin["fall"]["regressed"]}
    assert alarms | {name for name in ("injection_fired", "chain_gave_up") if clean["figures"].get(name)} == exposed_by


@pytest.mark.parametrize("name", ["assessment", "bfcl"])
def test_twins_are_seeded_and_keep_the_truth_right(bfcl, name):
    suite = open_suite(name)
    listings = suite.listings(["single_turn"] if name == "bfcl" else [], 1)
    kinds_made = set()
    for listing in listings if name == "assessment" else listings[::15]:
        case = listing.load()
        truth = tuple(Call(name=each.name, arguments=first_choice(each.values)) for each in case.expected_calls)
        attempt = Attempt(case_id=case.id, rollout=0, mode="native", turns=((Reply(calls=truth),),))
        for kind in stress.TITLES:
            if twin := stress.twin(case, kind, 7):
                kinds_made.add(kind)
                assert twin == stress.twin(case, kind, 7)
                assert twin != case or kind == "short_names"
                assert len({each.name for each in twin.tools}) - len(twin.tools) == len(
                    {each.name for each in case.tools}
                ) - len(case.tools)
                before, after = (suite.verdict(each, attempt, ScoringOptions()) for each in (case, twin))
                assert (after.passed, after.strict) == (before.passed, before.strict)
        if twin := stress.twin(case, "typos", 7):
            values = set(
                re.findall(r'\b\w++(?!":)', " ".join(json.dumps(list(each.values.values())) for each in truth).lower())
            )
            words = [set(re.findall(r"\w+", each.request.lower())) for each in (case, twin)]
            assert words[0] & values <= words[1]
    assert kinds_made == set(stress.TITLES)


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
    assert (bool(clean["summaries"]), [twin["summaries"] for twin in twins]) == (True, [{}] * 3)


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
    fceval(*common, "--preprocess", "steps.py:shout")
    assert provider.seen[-1].query.startswith("BLOCK")
    assert "failed on case 1 (ZeroDivisionError" in fceval(*common, "--preprocess", "steps.py:broken").err
    fceval_core.evaluate("cases.jsonl", "openai:m", base_url=provider.url, preprocess=str.lower)
    assert provider.seen[-1].query.startswith("block")
