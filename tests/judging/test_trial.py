"""`fceval judge`."""

import time
from collections import Counter
from pathlib import Path

import pytest

from fceval_core import storage
from fceval_core.judging import pairs
from tests.fake_provider import Says
from tests.support import write_lines


def pair(got, same, kind="plain", expected="e"):
    return {"kind": kind, "expected": expected, "got": got, "same": same}


@pytest.fixture
def labelled(judge):
    """The judge says what the value begins with."""
    judge.decide = lambda asked: {"y": True, "n": False}.get(asked.actual[0], Says(text="Hmm."))
    right = [pair("y1", True), pair("y2", True), pair("y3", True), pair("n1", False)]
    wrong = [pair("y4", False, "id"), pair("y5", False, "id"), pair("n2", True)]
    return write_lines("pairs.jsonl", [*right, *wrong, pair("?", True, "id")])


def test_the_two_kinds_of_mistake_and_failures_are_counted_apart(fceval, judge, labelled):
    (storage.home() / "prices.toml").write_text('["bench:arbiter"]\ninput = 0\noutput = 50000\n')
    done = fceval("judge", judge.model, labelled, "--json")
    record = done.record
    assert done.code == 3
    assert record["agreed"]["rate"] == 4 / 7
    assert record["agreed"]["interval"] == pytest.approx([0.2505, 0.8418], abs=1e-4)
    assert record["wrongly_accepted"]["rate"] == 2 / 3
    assert record["wrongly_refused"]["rate"] == 1 / 4
    assert record["unanswered"] == 1
    assert record["kinds"]["id"]["wrongly_accepted"]["rate"] == 1
    assert record["cost"] == pytest.approx(8)
    assert [each["got"] for each in record["wrong"]] == ["y4", "y5", "n2"]
    assert "did not call verdict" in record["failures"][0]["reason"]


def test_the_table_shows_what_it_got_wrong(fceval, judge, labelled):
    out = fceval("judge", judge.model, labelled).out
    assert "4 of 7" in out
    assert 'Wrongly accepted (id)\n  Expected  "e"\n  Got       "y4"' in out


def test_a_slow_judge_is_no_answer_after_the_time_out(fceval, judge):
    judge.decide = lambda asked: time.sleep(1) or True
    done = fceval("judge", judge.model, write_lines("pairs.jsonl", [pair("y", True)]), "--timeout", 0.1, "--json")
    assert done.record["agreed"]["rate"] is None
    assert "time-out of 0.1 s" in done.err


def test_a_second_trial_asks_only_what_had_no_answer(fceval, judge, labelled):
    fceval("judge", judge.model, labelled)
    assert fceval("judge", judge.model, labelled, "--json").record["replies"] == 1


def test_a_value_is_the_same_if_it_is_the_same_as_any_expected_one(fceval, judge):
    write_lines("pairs.jsonl", [pair("a red car", True, expected=["bike", "car", "van"]), pair(" E ", True)])
    assert fceval("judge", judge.model, "pairs.jsonl", "--json").record["agreed"]["count"] == 2
    assert [asked.expected for asked in judge.asked] == ["bike", "car"]


def test_a_judge_that_always_says_same_agrees_with_half_of_the_built_in_set(fceval, judge):
    judge.decide = lambda asked: True
    done = fceval("judge", judge.model, "--json")
    assert done.code == 0
    assert done.record["agreed"]["rate"] == 0.5
    assert len(judge.seen) == 48


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no pairs"),
        ('{"expected": "a", "got": "b"}', "line 1: a pair needs"),
        ('{"expected": "a", "got": "b", "same": "no"}', "true or false"),
        ('{"expected": [], "got": "b", "same": true}', "'expected' should be text"),
        ('{"expected": "a", "got": 3, "same": true}', "'got' should be text"),
    ],
)
def test_bad_pairs_are_refused_before_any_is_asked(fceval, judge, text, words):
    Path("pairs.jsonl").write_text(text)
    done = fceval("judge", judge.model, "pairs.jsonl")
    assert done.code == 2
    assert words in done.err


def test_the_outside_pairs_are_read_as_they_are(shared):
    assert Counter(each.same for each in pairs.read(shared / "paraphrases.jsonl")) == {True: 87, False: 73}
