import pytest

from fceval_core.parsing.schemas import follow_reference

SEAT = {"$anchor": "seat", "type": "integer"}
ROOT = {"components": {"a/b": SEAT, "c d": SEAT}, "anyOf": [SEAT], "minimum": 1}


@pytest.mark.parametrize("reference", ["#/components/a~1b", "#/components/c%20d", "#/anyOf/0", "#seat"])
def test_a_local_reference_is_followed(reference):
    assert follow_reference(ROOT, reference) == SEAT


def test_a_bare_hash_names_the_whole_schema():
    assert follow_reference(ROOT, "#") == ROOT


@pytest.mark.parametrize("reference", ["#/nowhere", "#/anyOf/1", "#/anyOf/x", "#/minimum/x", "#row", "other.json#/a"])
def test_any_other_reference_names_nothing(reference):
    assert follow_reference(ROOT, reference) is None
