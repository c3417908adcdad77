"""The rules for several reviewers, on plain entries."""

from dataclasses import replace

import pytest

from fceval_core.reviews import conflicts, opinions
from fceval_core.reviews.log import NOBODY, Author, Entry
from fceval_core.reviews.resolve import Copy, resolve

COPY = Copy(key="case", truth_key="truth", case_id="c", read="2027")


def entry(action, reviewer="", note="", **more):
    truth = {"answers": note} if action in ("edited", "accepted") else None
    return Entry(
        action=action,
        case_key="case",
        case_id="c",
        reviewer=reviewer,
        note=note,
        reply_key="reply",
        source="truth",
        truth=truth,
        **more,
    )


def in_force(*history):
    return resolve(history, [COPY])[0]


def standing(*history):
    """The last has the label that counts."""
    found = in_force(*history).standings.get("reply")
    return found and [(each.author.name, each.label and each.label.action, each.note) for each in found.opinions]


def test_each_reviewer_has_one_label_and_the_latest_counts():
    history = [entry("wrong", "Ann"), entry("fine", "Bob"), entry("unclear", "Ann")]
    assert standing(*history) == [("Bob", "fine", ""), ("Ann", "unclear", "")]


def test_a_removal_takes_only_its_authors_label_and_leaves_their_note():
    history = [entry("wrong", "Ann"), entry("fine", "Bob", "Hm"), entry("cleared", "Bob", "Hm")]
    assert standing(*history) == [("Bob", None, "Hm"), ("Ann", "wrong", "")]


def test_a_note_does_not_make_its_authors_label_the_latest():
    history = [entry("wrong", "Ann"), entry("fine", "Bob"), entry("noted", "Ann", "See the log")]
    assert standing(*history) == [("Ann", "wrong", "See the log"), ("Bob", "fine", "")]


def test_an_emptied_note_leaves_nothing():
    assert standing(entry("noted", "Ann", "Hm"), entry("noted", "Ann")) is None


def test_in_format_1_a_removal_takes_every_label_and_note():
    history = [entry("wrong", "Ann", "Hm", format=1), entry("fine", "Cy", format=1), entry("cleared", "Bob", format=1)]
    assert standing(*history) is None
    assert standing(*history, entry("fine", "Bob")) == [("Bob", "fine", "")]


def test_a_label_given_without_a_name_takes_the_name_with_the_next_note():
    history = [entry("wrong", browser="one"), entry("noted", "Ann", "Mine", browser="one")]
    assert standing(*history) == [("Ann", "wrong", "Mine")]


@pytest.mark.parametrize(
    ("written_by", "person", "is_theirs"),
    [
        (Author(name="Ann", browser="one"), Author(name="ann", browser="two"), True),
        (Author(name="Ann", browser="one"), Author(name="Bob", browser="one"), False),
        (Author(name="Ann", browser="one"), Author(browser="one"), False),
        (Author(browser="one"), Author(browser="two"), False),
        (Author(browser="one"), Author(name="Ann", browser="one"), True),
        (Author(name="Sam", account="a"), Author(name="Sam", account="b"), False),
        (Author(name="Sam", account="a"), Author(name="Sam", browser="one"), False),
        (Author(name="Sam", account="a"), Author(name="Samuel", account="a"), True),
        (NOBODY, Author(browser="one"), False),
        (NOBODY, Author(name="Ann"), False),
        (NOBODY, NOBODY, True),
    ],
)
def test_whose_it_is(written_by, person, is_theirs):
    assert opinions.belongs_to(written_by, person) is is_theirs


def test_labels_given_under_another_truth_are_no_disagreement():
    earlier, later = entry("wrong", "Ann", "Too many"), entry("fine", "Bob")
    found = in_force(earlier, entry("edited"), later).standings["reply"]
    assert not opinions.disagree(found.opinions)
    assert [each.note for each in found.opinions] == ["Too many", ""]


def test_a_note_does_not_bring_a_void_label_into_force():
    found = in_force(entry("fine", "Ann"), entry("edited"), entry("noted", "Ann", "Still")).standings["reply"]
    assert found.is_void


def test_flags_stand_side_by_side_until_the_case_is_corrected():
    flags = [entry("flagged", "Ann"), entry("flagged", "Bob")]
    assert in_force(*flags, entry("noted", "Cy", "Hm"), entry("fine", "Cy")).flags == flags
    assert in_force(*flags, entry("excluded", "Cy")).flags == []


@pytest.mark.parametrize(
    ("meanwhile", "refused"),
    [
        ("fine", set()),
        ("noted", set()),
        ("flagged", {"restored"}),
        ("excluded", {"flagged", "edited", "accepted", "excluded", "restored"}),
        ("edited", {"wrong", "flagged", "edited", "accepted", "excluded", "restored"}),
        ("accepted", {"wrong", "flagged", "edited", "accepted", "excluded", "restored"}),
    ],
)
def test_what_an_unseen_entry_rules_out(meanwhile, refused):
    tried = ("wrong", "cleared", "noted", "flagged", "edited", "accepted", "excluded", "restored")
    history = [entry(meanwhile, "Ann")]

    def overtaken(seen):
        return {each for each in tried if conflicts.is_overtaken(each, now=in_force(*history), seen=in_force(*seen))}

    assert overtaken(seen=[]) == refused
    assert overtaken(seen=history) == set()


def test_a_reviewer_is_told_of_each_missed_label_once_and_only_on_their_reply():
    elsewhere = replace(entry("fine", "Cy"), reply_key="another")
    missed = [entry("noted", "Ann", "Hm"), entry("wrong", "Ann", "Hm"), entry("noted", "Ann", "Sure"), elsewhere]
    told = conflicts.worth_telling(entry("fine", "Bob"), missed)
    assert [(each.action, each.note) for each in told] == [("wrong", "Sure")]


def test_a_label_is_overtaken_when_the_edit_that_it_was_judged_by_is_undone():
    assert conflicts.is_overtaken("wrong", now=in_force(), seen=in_force(entry("edited", "Ann")))


@pytest.mark.parametrize(
    ("undone", "later", "rests_on_it"),
    [
        ("wrong", "fine", False),
        ("flagged", "edited", False),
        ("edited", "noted", False),
        ("edited", "wrong", True),
        ("restored", "fine", True),
        ("accepted", "fine", False),
        ("accepted", "accepted", True),
        ("excluded", "included", True),
        ("excluded", "accepted", False),
        ("edited", "excluded", False),
    ],
)
def test_what_keeps_an_entry_from_being_undone(undone, later, rests_on_it):
    history = [entry(undone, "Ann"), entry(later, "Bob")]
    assert conflicts.resting_on(history[0], history) == (history[1] if rests_on_it else None)
