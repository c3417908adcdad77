"""Matchers as a person fills them in."""

from dataclasses import replace

import pytest

from fceval_core.errors import FcevalError
from fceval_core.model.rules import Rules
from fceval_core.reviews import typed_matchers as forms
from fceval_core.reviews.typed_matchers import Filled, Place
from tests.own_data.editing import RIDE

TEXT = Place(name="query", branches=[{"type": "string"}])
AMOUNT = Place(name="amount", branches=[{"type": "integer"}])
NUMBERS = Place(name="seats", branches=[{"type": "array", "items": {"type": "integer"}}])
RULE = replace(TEXT, role="rule")


@pytest.mark.parametrize(
    ("place", "ways"),
    [
        (AMOUNT, ["between", "check"]),
        (TEXT, ["means", "contains", "excludes", "between", "regex", "check"]),
        (NUMBERS, ["means", "contains", "excludes", "unordered", "check"]),
        (Place(name="unit", branches=[{"type": "string", "enum": ["c", "f"]}, {"type": "null"}]), ["check"]),
        (forms.REPLY, ["means", "contains", "excludes", "regex", "check"]),
        (RULE, ["own means", "means", "contains", "excludes", "between", "regex", "check"]),
    ],
)
def test_only_ways_that_suit_the_type_are_offered(place, ways):
    assert forms.suitable_ways(place) == ["exactly", "any", *ways]


@pytest.mark.parametrize(
    ("place", "ways", "boxes", "expected"),
    [
        (TEXT, ["any"], {"contains": "left over"}, "any"),
        (
            TEXT,
            ["contains", "excludes"],
            {"contains": "1041", "excludes": "a\n\nb"},
            {"contains": "1041", "excludes": ["a", "b"]},
        ),
        (AMOUNT, ["between"], {"low": "500", "high": "2,000"}, {"between": [500, 2000]}),
        (TEXT, ["between"], {"high": " 2027-01-31"}, {"between": [None, "2027-01-31"]}),
        (NUMBERS, ["unordered"], {"unordered": "2\n1\n2"}, {"unordered": [2, 1, 2]}),
        (TEXT, ["regex"], {"regex": r"\d "}, {"regex": r"\d "}),
    ],
)
def test_boxes_become_a_matcher(place, ways, boxes, expected):
    assert forms.read(Filled(ways=tuple(ways), boxes=boxes), place) == [{"$expect": expected}]


@pytest.mark.parametrize(
    ("place", "way", "boxes", "message"),
    [
        (AMOUNT, "between", {"low": "9", "high": "1"}, "amount: the range from 9 to 1 is empty"),
        (AMOUNT, "between", {"low": "1,5"}, "amount: each end should be a number"),
        (AMOUNT, "between", {}, "amount: type the lowest"),
        (TEXT, "regex", {"regex": "("}, "query: the regex .* cannot be read"),
        (TEXT, "check", {"check": "checks.py:f"}, "query: a check is named by its function alone"),
        (NUMBERS, "contains", {"contains": "two"}, "Each item of seats should be a whole number"),
        (NUMBERS, "exactly", {"exactly": '[{"$expect": "some"}]'}, "seats: there is no matcher"),
    ],
)
def test_a_faulty_box_is_named_with_its_cure(place, way, boxes, message):
    with pytest.raises(FcevalError, match=message):
        forms.read(Filled(ways=(way,), boxes=boxes), place)


@pytest.mark.parametrize("place", [TEXT, AMOUNT, NUMBERS, Place(name="unknown")])
@pytest.mark.parametrize(
    "truth",
    [
        {"$expect": "any", "$optional": True},
        {"$expect": {"contains": [" a", 3], "regex": "x\ny", "means": " two\nlines ", "check": "f"}},
        {"$expect": {"between": [0.1, None]}},
        {"$expect": {"unordered": []}},
        {"$expect": {"unordered": [{"$expect": "any"}, {"$one_of": [1, 2]}]}},
        {"$one_of": ["a", {"$expect": {"contains": "b"}}], "$optional": True},
        {"street": {"$expect": "any"}, "$regex": "literal"},
    ],
)
def test_whatever_a_file_holds_comes_back_as_it_was(truth, place):
    assert forms.read(forms.fill([truth], place), place, [truth]) == [truth]


@pytest.mark.parametrize(
    ("rule", "truth", "note"),
    [
        ("any", [], "The suite's rule applies in place of an exact match: any text, or left out."),
        ("means", ["a"], 'The suite\'s rule applies in place of an exact match: means the same as "a".'),
        ("means", [], None),
        ("any", [{"$one_of": ["a", "b"]}], "In this case, this takes the place of the suite's rule for the argument."),
    ],
)
def test_the_form_says_what_a_rule_makes_of_an_argument(rule, truth, note):
    rules = Rules(arguments={"*": {"note": rule}})
    assert forms.rule_note(truth, replace(TEXT, name="note"), RIDE, rules) == note


def test_a_nested_matcher_can_be_made_optional():
    truth = {"street": {"$expect": "any"}}
    filled = replace(forms.fill([truth], TEXT), optional=True)
    assert forms.read(filled, TEXT, [truth]) == [{"$one_of": [truth], "$optional": True}]


def test_the_cases_own_value_is_suggested_as_the_meaning():
    filled = replace(forms.fill(["reset password"], TEXT), ways=("means",))
    assert forms.read(filled, TEXT) == [{"$expect": {"means": "reset password"}}]


@pytest.mark.parametrize("rule", [None, "any", "means", "unordered", {"means": "x"}, {"between": [1, 2]}])
def test_a_rule_comes_back_as_it_was(rule):
    assert forms.read_rule(forms.fill_rule(rule, RULE), RULE, rule) == rule
