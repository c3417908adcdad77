"""The review rules, on plain entries and copies."""

from dataclasses import replace

import pytest

from fceval_core.jsontext import digest
from fceval_core.reviews.log import Entry
from fceval_core.reviews.resolve import Copy, ToolEdits, resolve
from fceval_core.reviews.tool_edits import Toolset

OLD = Copy(key="old", case_id="c", truth_key="first", read="2027-01")
TRUTH = {"answers": [{"name": "ride", "arguments": {"seats": 7}}]}


def entries(actions, on=OLD, **more):
    return [
        Entry(
            action=action,
            case_key=on.key,
            case_id=on.case_id,
            source=on.truth_key,
            cases_read=on.read,
            reply_key="reply" if action in ("fine", "wrong", "accepted") else "",
            truth=TRUTH if action in ("edited", "accepted") else None,
            widens=action == "accepted",
            **more,
        )
        for action in actions.split()
    ]


def rulings(in_force):
    return " ".join(entry.action for entry in (in_force.correction, in_force.exclusion) if entry)


def label(in_force):
    standing = in_force.standings.get("reply")
    return standing.leading.label.action if standing and not standing.is_void else None


@pytest.mark.parametrize(
    ("actions", "left"),
    [
        ("excluded accepted", "accepted excluded"),
        ("excluded edited", "edited excluded"),
        ("edited excluded", "edited excluded"),
        ("edited excluded included", "edited"),
        ("excluded accepted included", "accepted"),
        ("edited excluded restored", "excluded"),
        ("excluded excluded included", ""),
    ],
)
def test_exclusion_is_independent_of_the_truth(actions, left):
    assert rulings(resolve(entries(actions), [OLD])[0]) == left


@pytest.mark.parametrize(
    ("written_in_format_1", "written_since", "left"),
    [
        ("excluded accepted", "", "accepted"),
        ("excluded edited", "", "edited"),
        ("edited excluded", "", "excluded"),
        ("edited excluded restored", "", ""),
        ("edited excluded", "included", "edited"),
        ("excluded", "accepted", "accepted excluded"),
        ("excluded accepted", "restored", ""),
    ],
)
def test_format_1_keeps_its_meaning(written_in_format_1, written_since, left):
    history = entries(written_in_format_1, format=1) + entries(written_since)
    assert rulings(resolve(history, [OLD])[0]) == left


@pytest.mark.parametrize(
    ("actions", "counts"),
    [
        ("fine wrong", "wrong"),
        ("fine edited", None),
        ("fine edited wrong restored", "fine"),
        ("wrong accepted", None),
        ("edited fine excluded included", "fine"),
    ],
)
def test_a_label_counts_under_the_truth_that_it_was_given_under(actions, counts):
    assert label(resolve(entries(actions), [OLD])[0]) == counts


def test_a_review_reaches_older_truths_but_not_newer_ones():
    newer = replace(OLD, truth_key="second", read="2027-02")
    assert rulings(resolve(entries("edited", on=newer), [OLD])[0]) == "edited"
    assert rulings(resolve(entries("edited"), [newer])[0]) == ""


def test_copies_that_disagree_are_judged_by_the_newest():
    newer = replace(OLD, truth_key="second", read="2027-02")
    assert [each.newer_truth for each in resolve([], [OLD, newer])] == [newer, newer]


def test_bringing_a_correction_into_the_source_keeps_labels_and_the_exclusion():
    (in_force,) = resolve(entries("edited fine excluded"), [replace(OLD, truth_key=digest(TRUTH), read="2027-02")])
    assert label(in_force) == "fine"
    assert rulings(in_force) == "excluded"


NEW = replace(OLD, key="new", read="2027-02")


def edits(expected="ride", **parameters):
    old = Toolset(parameters={"ride": "seats", "cab": "seats"}, expected=["ride"])
    new = Toolset(parameters=parameters, expected=[expected])
    return ToolEdits(toolsets={"old": old, "new": new}, called={"reply": {"cab"}})


@pytest.mark.parametrize(
    ("now", "ruled", "labelled"),
    [
        ({"ride": "seats", "cab": "seats", "bus": "stop"}, "edited excluded", "fine"),
        ({"ride": "seats", "cab": "seats and bags"}, "edited excluded", None),
        ({"ride": "seats and bags", "cab": "seats"}, "excluded", None),
    ],
)
def test_reviews_follow_while_the_tools_that_they_mention_stay(now, ruled, labelled):
    (in_force,) = resolve(entries("edited fine excluded"), [NEW], edits(**now))
    assert rulings(in_force) == ruled
    assert label(in_force) == labelled


def test_a_correction_that_cannot_follow_leaves_the_other_sides_own_alone():
    history = entries("accepted") + entries("edited restored", on=NEW)
    assert rulings(resolve(history, [OLD], edits(ride="seats and bags", cab="seats"))[0]) == "accepted"


def test_no_truth_or_label_crosses_a_new_name():
    renamed = replace(NEW, truth_key="second")
    old, new = resolve(entries("wrong", on=renamed), [OLD, renamed], edits("book", book="seats", cab="seats"))
    assert old.newer_truth is None
    assert label(old) is None
    assert label(new) == "wrong"
