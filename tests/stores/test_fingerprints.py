"""Stored runs and reviews find each other by these fingerprints, so no release may change one.

Every value here was worked out by the first release. A test that fails is mended in the code, never here.
"""

import pytest

from fceval_core.jsontext import digest
from fceval_core.model.case import Case, with_repeats_counted
from fceval_core.model.transcript import Attempt
from fceval_core.store import prompt_book
from fceval_core.suites import open_suite
from tests.support import call, tool

RIDE = tool("get_ride", ["seats"], seats="integer", note="string")
PLAIN = {
    "id": "plain",
    "query": "A ride for 2",
    "tools": [RIDE],
    "answers": [call("get_ride", seats=2)],
    "category": "rides",
}
HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "A ride for 1"},
    {"role": "assistant", "content": "", "calls": [call("get_ride", seats=1) | {"id": "call_1"}]},
    {"role": "tool", "content": "booked", "call_id": "call_1"},
    {"role": "user", "content": "And one for 2"},
]
TURN = {"messages": HISTORY[1:2], "answers": [call("get_ride", seats=1)], "new_tools": [tool("pay")]}
CASES = {
    "plain": PLAIN,
    "not ascii": PLAIN | {"query": "Für 2, 東京 \ud83d", "answers": [call("get_ride", seats=2.0, note="é")]},
    "history": PLAIN | {"messages": HISTORY},
    "extra tool fields": PLAIN | {"tools": [RIDE | {"response": {"type": "string"}}]},
    "inferred tools": PLAIN | {"inferred": True},
    "variant": PLAIN | {"variant": "xml"},
    "conversation": PLAIN | {"turns": [TURN]},
    "chain": PLAIN | {"steps": [{"call": call("get_ride", seats=2), "returns": {"id": 7}}], "read_only": []},
    "no call": PLAIN | {"answers": []},
    "any call": PLAIN | {"answers": "any"},
    "alternatives": PLAIN | {"answers": [call("get_ride", seats={"$one_of": [2, 3], "$optional": True})]},
    "other answers": PLAIN | {"other_answers": [[], [call("get_ride", seats=3)]]},
    "renamed twin": PLAIN | {"source_names": {"get_ride": "book_ride"}},
}
RIGHT = {"calls": [call("get_ride", seats=2) | {"id": "call_9"}], "text": ""}
REPLIES = {
    "call": ("native", [[RIGHT]]),
    "call with its costs": ("native", [[RIGHT | {"usage": [9, 3, 0, 0, 0], "cost": 0.1, "raw": {"id": "x"}}]]),
    "unreadable call": ("native", [[{"calls": [{"name": "get_ride", "arguments": '{"seats":'}], "text": ""}]]),
    "text": ("native", [[{"calls": [], "text": "Für 2?"}]]),
    "text in prompt mode": ("prompt", [[{"calls": [], "text": "Für 2?"}]]),
    "conversation": ("native", [[RIGHT, {"calls": [], "text": "Done."}], [RIGHT]]),
}


def attempt(name):
    mode, turns = REPLIES[name]
    return Attempt.from_record({"case_id": "plain", "rollout": 0, "mode": mode, "turns": turns})


def keys_and_truths(suite_name, categories=()):
    """One fingerprint over the key and the truth of every case in a suite."""
    suite = open_suite(suite_name)
    cases = [listing.load() for listing in suite.listings(categories, 42)]
    return digest(sorted([case.id, suite.key(case), digest(case.truth())] for case in cases))


@pytest.mark.parametrize(
    ("name", "key", "truth"),
    [
        ("plain", "ea78d54aa940845032aa", "a7ab9f17faf0e0adb8e2"),
        ("not ascii", "274fbf6a56c58394edb2", "a24130cdcc85f8f236fe"),
        ("history", "a7fd4a7fad5040db7608", "a7ab9f17faf0e0adb8e2"),
        ("extra tool fields", "5471444433691651f53f", "a7ab9f17faf0e0adb8e2"),
        ("inferred tools", "a8fb4e74868dd6c628f1", "a7ab9f17faf0e0adb8e2"),
        ("variant", "f5079e943f0e1973b3a1", "a7ab9f17faf0e0adb8e2"),
        ("conversation", "4cde68a4673d3fd661bb", "a7ab9f17faf0e0adb8e2"),
        ("chain", "91204f02e421f67efbfd", "a7ab9f17faf0e0adb8e2"),
        ("no call", "ea78d54aa940845032aa", "34d0057515cec3098ed9"),
        ("any call", "ea78d54aa940845032aa", "d5dae4a7686c3dfdf986"),
        ("alternatives", "ea78d54aa940845032aa", "4ad7dd6e7d9898e00320"),
        ("other answers", "ea78d54aa940845032aa", "4faaf04b8da1c18c6391"),
        ("renamed twin", "ea78d54aa940845032aa", "56ab6bb286e455295152"),
    ],
)
def test_a_case_keeps_its_key_and_its_truth_key(name, key, truth):
    case = Case.from_record(CASES[name])
    assert case.key() == key
    assert digest(case.truth()) == truth


def test_a_repeated_case_keeps_its_key():
    cases = with_repeats_counted([Case.from_record(PLAIN | {"id": name}) for name in "abc"])
    assert [case.key() for case in cases] == [
        "ea78d54aa940845032aa",
        "ea78d54aa940845032aa-2",
        "ea78d54aa940845032aa-3",
    ]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("call", "b703084b9843463ead0f"),
        ("call with its costs", "b703084b9843463ead0f"),
        ("unreadable call", "412b0d1888badf4321c7"),
        ("text", "5d50c53021db3ee7084d"),
        ("text in prompt mode", "77fb7eba67ba63ba2f03"),
        ("conversation", "cd2fa72223dbc393ac07"),
    ],
)
def test_a_reply_keeps_its_key(name, key):
    assert attempt(name).fingerprint() == key


def test_a_written_prompt_keeps_its_key():
    assert prompt_book.key_of(Case.from_record(PLAIN).tools) == "6f2cd4bf679dc4150098"


@pytest.mark.parametrize(
    ("suite", "key"),
    [("sample", "112657f0d4cd215876ba"), ("assessment", "17bdbb739ee91622eb78"), ("tool-test", "543fe845bf0d62ae66cb")],
)
def test_a_built_in_suite_keeps_its_keys(suite, key):
    assert keys_and_truths(suite) == key


@pytest.mark.parametrize(
    ("category", "key"),
    [
        ("simple_java", "c5b6cf9abf5d63d7dc8b"),
        ("parallel", "53d2ad6d7096f0712f3c"),
        ("live_irrelevance", "69b6e4dfda2529972fe4"),
        ("multi_turn_miss_func", "453e7afdcfdb67de2bad"),
    ],
)
def test_bfcl_keeps_its_keys(bfcl, category, key):
    assert keys_and_truths("bfcl", [category]) == key
