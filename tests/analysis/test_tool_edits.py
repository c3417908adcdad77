"""Runs pair across an edit of their tools, and reviews follow the case."""

import json
import shutil

import pytest

from fceval_core.analysis import choice, comparison, overlap, search
from fceval_core.analysis.search import Filter
from fceval_core.analysis.summary import summarise
from fceval_core.experiments import launch
from fceval_core.model.case import Call
from fceval_core.query import following, live
from fceval_core.reports.views import case_sheet
from fceval_core.reviews import log
from fceval_core.reviews.actions import Review
from fceval_core.runs import control
from fceval_core.store import folder, snapshot
from tests.analysis.test_remembering import as_a_new_process
from tests.fake_provider import Says
from tests.support import call, detail_of, reviewing, ride_cases, rides, right_ride, scored, tool, write_lines

RIDE = ride_cases(1)[0]["tools"][0]
REWORDED = tool("get_ride", ["seats"], seats={"type": "integer", "description": "People"}) | {"description": "Books."}
WITH_BAGS = tool("get_ride", ["seats"], seats="integer", bags="integer")
OTHER = tool("get_bus", line="string")


def offering(*tools, count=6):
    return [case | {"tools": list(tools)} for case in ride_cases(count)]


def renamed(records):
    return json.loads(json.dumps(records).replace("get_ride", "book_ride"))


@pytest.fixture
def score(fceval):
    def score(label, cases, replies):
        return scored(fceval, label, replies, write_lines("cases.jsonl", cases))

    return score


@pytest.fixture
def before(score):
    return score("before", ride_cases(6), rides([1, 2, 3], 6))


def tally(run):
    total = summarise(run).total
    return f"{total.passed} of {total.scored}"


def listed(runs, show):
    return [row.id for row in search.list_cases(runs, Filter(show=show), 10).rows]


@pytest.mark.parametrize("tools", [[REWORDED], [RIDE, OTHER], [WITH_BAGS]], ids=["reworded", "added", "parameter"])
def test_runs_pair_across_an_edit(fceval, score, before, tools):
    after = score("after", offering(*tools)[:4] + ride_cases(6)[4:], rides([0, 3], 6))
    record = fceval("compare", "before", "after", "--json").record
    assert {name: record[name] for name in ("cases", "broke", "fixed", "tools_changed", "unpaired")} == {
        "cases": 6,
        "broke": 1,
        "fixed": 2,
        "tools_changed": 4,
        "unpaired": {"baseline": 0, "candidate": 0},
    }
    edits = comparison.compare(before, after).tool_edits()
    assert [(old.id, new.id) for old, new in edits] == [(f"c{n}", f"c{n}") for n in range(4)]
    assert [each.record() for each in edits[0][0].tools] == [RIDE]
    assert [each.record() for each in edits[0][1].tools] == tools


def test_they_pair_wherever_runs_meet(fceval, score, before):
    runs = [before, after := score("after", offering(REWORDED), rides([0, 3], 6))]
    with live.held({}):
        assert listed(runs, "broke") == ["c0"]
        assert listed(runs, "fixed") == ["c1", "c2"]
        assert [answer.pick().verdict.passed for answer in detail_of(runs, "c0").answers] == [True, False]
        assert search.key_of(runs, search.key_of([before], "c0")) == search.key_of([after], "c0")
        assert overlap.is_complete(runs)
        assert [each.total.passed for each in overlap.summaries(runs)] == [3, 4]
        assert choice.comparable(runs, after, 3) == [after, before]
    assert "The tools changed in 6 compared cases" in fceval("compare", "before", "after", "--html", "r.html").out


def test_three_versions_of_the_tools_pair(score, before):
    runs = [before, score("b", offering(REWORDED), rides(count=6)), score("c", offering(WITH_BAGS), rides(count=5))]
    assert comparison.share(runs).cases == 5


def test_each_side_is_judged_with_its_own_tools(fceval, score, before):
    after = score("after", renamed(ride_cases(6)), renamed(rides([1], 6)))
    total = comparison.compare(before, after).total
    assert total.baseline_rate == 3 / 6
    assert total.candidate_rate == 5 / 6
    assert [run for run, _ in detail_of([before, after], "c0").judged_by_own_truth()] == [before]
    assert fceval("compare", "before", "after", "--html", "r.html").code == 0


def test_a_newer_truth_crosses_a_rewording(score, before):
    cases = offering(REWORDED)
    cases[1]["answers"] = [call("get_ride", seats=-1)]
    assert comparison.compare(before, score("after", cases, rides([1, 2, 3], 6))).total.baseline_rate == 4 / 6


def test_a_request_pairs_alone_only_where_it_is_unique(score):
    cases = [*ride_cases(3), offering(RIDE, OTHER)[0] | {"id": "again"}]
    replies = [{"id": case["id"], "calls": []} for case in cases]
    first = score("a", cases, replies)
    cases = [case | {"id": f"new {case['id']}", "tools": [REWORDED, *case["tools"][1:]]} for case in cases]
    second = score("b", cases, [reply | {"id": f"new {reply['id']}"} for reply in replies])
    assert [old.id for old, _ in comparison.compare(first, second).tool_edits()] == ["c1", "c2"]


def test_another_system_prompt_is_another_request(score, before):
    cases = offering(REWORDED)
    said = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": cases[0].pop("query")}]
    cases[0]["messages"] = said
    assert comparison.compare(before, score("after", cases, rides(count=6))).unpaired.baseline == 1


def test_chains_of_other_lengths_keep_their_own_steps(fceval, provider):
    provider.answer = lambda seen: Says([("get_ride", {"seats": 9})]) if len(seen.history) == 1 else Says(text="Done.")
    step, (case,) = {"call": call("get_ride", seats=9), "returns": 1}, ride_cases(1)
    del case["answers"]
    for label, steps in (("short", [step]), ("long", [step, step]), ("short again", [step | {"returns": 2}])):
        write_lines("cases.jsonl", [case | {"steps": steps}])
        fceval("run", "cases.jsonl", "-m", "openai:m", "--base-url", provider.url, "--label", label)
    for labels, passes in ((["short", "long"], [True, False]), (["long", "short again"], [False, True])):
        detail = detail_of([folder.find(label) for label in labels], "c0")
        assert [answer.pick().verdict.passed for answer in detail.answers] == passes
        assert "Step 1" in case_sheet.table(detail, labels)


def test_no_snapshot_is_read_when_the_keys_pair(score, before, monkeypatch):
    after = score("after", ride_cases(6), rides(count=4))
    for name in ("read", "read_at"):
        monkeypatch.setattr(snapshot, name, lambda *asked: pytest.fail("a snapshot was read"))
    assert comparison.compare(before, after).tools_changed == 0


def test_a_stress_twin_is_no_tool_edit(fceval, provider):
    provider.answer = right_ride
    fceval(
        "run", write_lines("cases.jsonl", ride_cases(2)), "-m", "openai:m", "--base-url", provider.url, "--label", "a"
    )
    control.execute(twin := launch.create_twin(folder.find("a"), "distractors"))
    assert comparison.compare(folder.find("a"), twin).tools_changed == 0


@pytest.fixture
def reviewed(before):
    """Its three failures are found fine, made the truth, and excluded."""
    review, attempt = reviewing(before, "c1")
    review.label(attempt, "fine")
    reviewing(before, "c2")[0].edit((Call(name="get_ride", arguments={"seats": -1}),), (), None)
    reviewing(before, "c3")[0].exclude()
    return before


@pytest.mark.parametrize(
    ("cases", "replies", "expected"),
    [
        pytest.param(offering(REWORDED, OTHER), rides([1, 2, 3], 6), "5 of 5", id="reworded"),
        pytest.param(offering(WITH_BAGS), rides([1, 2, 3], 6), "3 of 5", id="parameter"),
        pytest.param(renamed(ride_cases(6)), renamed(rides([1, 2, 3], 6)), "3 of 5", id="renamed"),
    ],
)
def test_reviews_follow_while_their_tools_stay(fceval, score, reviewed, cases, replies, expected):
    after = score("after", cases, replies)
    assert tally(after) == expected
    assert tally(reviewed) == "5 of 5"
    total = comparison.compare(reviewed, after).total
    assert total.baseline_rate == 1
    assert total.candidate_rate == summarise(after).total.rate
    corrected = {case["id"]: case for case in fceval("cases", "cases.jsonl", "--corrected", "--json").records}
    assert "c3" not in corrected
    assert corrected["c2"]["answers"][0]["arguments"] == {"seats": -1 if expected == "5 of 5" else 2}


def test_reviews_of_format_1_follow_and_outlast_their_run(score, reviewed):
    log.path().write_text(log.path().read_text().replace('"format":2', '"format":1'))
    assert {entry.format for history in log.read().history.values() for entry in history} == {1}
    following.keep_reviewed_cases()
    shutil.rmtree(reviewed.path)
    as_a_new_process()
    assert tally(score("after", offering(REWORDED), rides([1, 2, 3], 6))) == "5 of 5"


def test_a_review_that_has_followed_can_be_taken_back_or_built_on(score, reviewed):
    after = score("after", offering(REWORDED), rides([1, 3], 6))
    reviewing(after, "c3")[0].restore()
    review, attempt = reviewing(after, "c2")
    review.accept(attempt)
    assert tally(after) == tally(reviewed) == "5 of 6"


def test_a_label_given_side_by_side_holds_for_the_run_with_the_old_name(score, before):
    detail = detail_of([before, score("after", renamed(ride_cases(6)), renamed(rides([1], 6)))], "c1")
    judged = detail.answers[0].pick()
    own = detail.for_reviewing(judged)
    Review(run=own.run, stored=own.stored, edits=own.reviews.edits).label(judged.attempt, "fine")
    assert tally(before) == "4 of 6"


def test_a_review_does_not_pass_to_another_case_with_the_same_request(score):
    cases = [*ride_cases(1), offering(RIDE, OTHER)[0] | {"id": "c1"}]
    reviewing(score("both", cases, rides(count=2)), "c0")[0].exclude()
    assert tally(score("one", [cases[1] | {"id": "c0"}], rides(count=1))) == "1 of 1"


def test_accepting_keeps_a_case_excluded_and_restoring_keeps_its_correction(before):
    review, attempt = reviewing(before, "c1")
    review.exclude()
    review.accept(attempt)
    assert tally(before) == "3 of 5"
    review.restore()
    assert tally(before) == "4 of 6"


def failures_among(fceval, cases):
    printed = fceval("cases", write_lines("cases.jsonl", cases), "--failed-in", "before", "--json").out
    return [json.loads(line) for line in printed.splitlines()]


@pytest.mark.parametrize(
    "cases",
    [offering(REWORDED), renamed(ride_cases(6)), ride_cases(2) + offering(WITH_BAGS)[2:]],
    ids=["reworded", "renamed", "some edited"],
)
def test_a_runs_failures_are_found_with_their_present_tools(fceval, before, cases):
    found = failures_among(fceval, cases)
    assert [case["id"] for case in found] == ["c1", "c2", "c3"]
    assert [case["tools"] for case in found] == [case["tools"] for case in cases[1:4]]


def test_failures_that_are_found_across_an_edit_go_by_the_reviews(fceval, before):
    review, attempt = reviewing(before, "c1")
    review.label(attempt, "fine")
    reviewing(before, "c2")[0].exclude()
    reviewing(before, "c3")[0].edit((Call(name="get_ride", arguments={"seats": 70}),), [], None)
    (found,) = failures_among(fceval, offering(REWORDED))
    assert found["answers"] == [call("get_ride", seats=70)]


def test_a_failure_is_not_taken_for_another_case_with_its_request(fceval, before):
    namesake = offering(RIDE, OTHER)[1] | {"id": "other"}
    assert [case["id"] for case in failures_among(fceval, [namesake, *ride_cases(2)])] == ["c1"]
