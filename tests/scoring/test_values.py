import pytest

from fceval_core.model.case import Call, Case, Message, Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.scoring import judge, truth_conflicts

ABSENT = object()
STRING, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
VALUE, TYPE = "parameter_value_mismatch", "type_mismatch"
MISSING, EXTRA = "missing_parameters", "extra_parameters"


def case_for(schema, truth, required=True):
    root = {"type": "object", "properties": {"x": schema}, "required": ["x"] * required}
    root["$defs"] = {
        "Unit": {"type": "string", "enum": ["kg", "lb"], "default": "kg"},
        "Node": {"type": "object", "properties": {"name": STRING, "next": {"$ref": "#/$defs/Node"}}},
    }
    answer = Call(name="f", arguments={} if truth is ABSENT else {"x": truth})
    return Case(
        id="c",
        messages=(Message(role="user", content="q"),),
        tools=(Tool(name="f", description="", parameters=root),),
        answers=(answer,),
        category="",
    )


def faults(schema, truth, sent, required=True, **options):
    made = [Call(name="f", arguments={} if sent is ABSENT else {"x": sent})]
    verdict = judge(case_for(schema, truth, required), made, ScoringOptions(**options))
    assert (verdict.score == 1) == verdict.strict
    return verdict.faults


@pytest.mark.parametrize(
    ("schema", "truth", "sent", "fault"),
    [
        (INTEGER, 5, 5.0, None),
        (INTEGER, 5, "5", TYPE),
        ({"type": "object", "patternProperties": {"^k": {"enum": ["a", "b"]}}}, {"k": "a"}, {"k": "A"}, VALUE),
        ({"type": "string", "enum": ["Horror", "Drama"]}, "horror", "Horror", None),
        ({"type": "string", "enum": ["Horror", "Drama"]}, "horror", "Drama", VALUE),
        (INTEGER, 1, True, TYPE),
        (INTEGER, 5, 5.5, TYPE),
        ({"type": "boolean"}, False, 0, TYPE),
        ({}, 1, True, TYPE),
        ({}, [1], [True], TYPE),
        (INTEGER, 9_007_199_254_740_993, 9_007_199_254_740_992, VALUE),
        (INTEGER, 9_007_199_254_740_993, 9_007_199_254_740_992.0, VALUE),
        (NUMBER, 1e12, 1e12 + 1, VALUE),
        (INTEGER, 10**400, 10**400 + 1, VALUE),
        (NUMBER, 0.5, 10**400, VALUE),
        (NUMBER, 602 * 10**21, 6.02e23, None),
        (NUMBER, 0.3, 0.1 + 0.2, None),
        (NUMBER, 0.3, 0.3001, VALUE),
        (NUMBER, 0, 1e-12, VALUE),
        (NUMBER, -2.5, 2.5, VALUE),
        (STRING, "Große  Straße", " GROSSE\tSTRASSE\n", None),
        (STRING, "Zo\u00eb", "zoe\u0308", None),
        (STRING, "Zoë", "Zoe", VALUE),
        (STRING, "x²", "x2", VALUE),
        (STRING, "5.5", "55", VALUE),
        (STRING, "New York, NY", "New York NY", VALUE),
        (STRING | {"pattern": "^[A-Z]{3}$"}, "USD", "usd", VALUE),
        ({"const": "on"}, "on", "On", VALUE),
        ({"$ref": "#/$defs/Unit"}, "lb", "LB", VALUE),
        ({"anyOf": [{"$ref": "#/$defs/Unit"}, {"type": "null"}]}, "lb", "LB", VALUE),
        ({"anyOf": [{"$ref": "#/$defs/Unit"}, STRING]}, "stone", "Stone", None),
        ({"anyOf": [INTEGER, STRING]}, 5, "5", TYPE),
        ({"type": "array", "items": {"enum": ["a", "b"]}}, ["a"], ["A"], VALUE),
        ({"type": "array"}, ["a", "b"], ["A", "B"], None),
        ({"type": "array"}, [1, 2], [2, 1], VALUE),
        ({"type": "array"}, [1, 2], [1, 2, 2], VALUE),
        ({"type": "array", "uniqueItems": True}, ["a", "b"], ["B", "a"], None),
        ({"type": "array", "uniqueItems": True}, ["a", "b"], ["a", "a"], VALUE),
        ({"type": "array", "uniqueItems": True}, list(range(9)), list(range(9))[::-1], None),
        ({"$ref": "#/$defs/Node"}, {"next": {"name": "A"}}, {"next": {"name": "a", "next": None}}, None),
        ({"$ref": "#/$defs/Node"}, {"next": {"name": "A"}}, {"next": {"name": 1}}, TYPE),
        ({"$ref": "#/$defs/Node"}, {"next": {"name": "A"}}, {"next": {}}, MISSING),
        ({"type": "object"}, {"a": 1}, {"a": 1, "b": None}, EXTRA),
        (STRING, {"$one_of": ["NYC", "New York"]}, "new york", None),
        (STRING, {"$one_of": ["NYC", "New York"]}, "Boston", VALUE),
        ({}, {"$one_of": ["five", 5]}, 6, VALUE),
        ({"type": "array"}, [{"k": {"$one_of": [1, 2]}}], [{"k": 2}], None),
        (STRING, "a", None, MISSING),
        (STRING, None, None, None),
        (STRING | {"default": "a"}, "a", ABSENT, MISSING),
        (INTEGER, 48.85, 48.85, None),
        (INTEGER, 48.85, 49, VALUE),
    ],
)
def test_required_argument(schema, truth, sent, fault):
    assert faults(schema, truth, sent) == ([fault] if fault else [])


@pytest.mark.parametrize(
    ("schema", "truth", "sent", "fault"),
    [
        (INTEGER, ABSENT, None, None),
        (INTEGER, None, ABSENT, None),
        (INTEGER, 3, None, MISSING),
        (INTEGER, ABSENT, 3, EXTRA),
        (INTEGER | {"default": 10}, ABSENT, 10.0, None),
        (INTEGER | {"default": 10}, 10, ABSENT, None),
        (INTEGER | {"default": 10}, 10, None, None),
        (INTEGER | {"default": 10}, None, 10, None),
        (INTEGER | {"default": 10}, ABSENT, 11, EXTRA),
        (INTEGER | {"default": "10"}, 10, ABSENT, MISSING),
        (INTEGER | {"default": "10"}, ABSENT, "10", EXTRA),
        (INTEGER | {"default": True}, 1, ABSENT, MISSING),
        ({"type": "array", "items": INTEGER, "default": ["a"]}, ["a"], ABSENT, MISSING),
        ({"$ref": "#/$defs/Unit"}, ABSENT, "kg", None),
        (INTEGER, {"$one_of": [1], "$optional": True}, ABSENT, None),
        (INTEGER, {"$one_of": [1], "$optional": True}, 2, VALUE),
        (INTEGER | {"default": 2}, {"$one_of": [1], "$optional": True}, 2, None),
    ],
)
def test_optional_argument(schema, truth, sent, fault):
    assert faults(schema, truth, sent, required=False) == ([fault] if fault else [])


@pytest.mark.parametrize(
    ("rules", "truth", "sent", "same"),
    [
        *(({}, "2027-04-23", s, True) for s in ("23 April 2027", "Apr. 23rd, 2027", "2027/4/23", "23.04.2027")),
        *(({}, "2027-04-23", s, True) for s in ("04/23/2027", "Friday, April 23, 2027", "23rd of April 2027")),
        *(({}, "2027-04-23", s, False) for s in ("April 24, 2027", "April 23", "Monday, April 23, 2027", "4/23/27")),
        *(({}, "03/04/2027", s, False) for s in ("2027-03-04", "2027-04-03", "3/4/2027")),
        ({}, "2027-04-04", "04/04/2027", True),
        ({}, "2027-02-30", "30 February 2027", False),
        ({}, "2027-04-23", "2027-04-23T09:00", False),
        ({}, "2027-04-23T15:00:00", "April 23, 2027 at 3 pm", True),
        ({}, "2027-04-23T15:00:00Z", "2027-04-23T15:00:00+00:00", True),
        ({}, "2027-04-23T15:00:00Z", "2027-04-23T15:00:00+02:00", False),
        ({"format": "date"}, "2027-04-23", "2027/04/23", False),
        ({"format": "date-time"}, "2027-04-23T15:00:00Z", "23 April 2027 15:00 UTC", False),
        ({"pattern": r"^\d{4}-"}, "2027-04-23", "23 April 2027", False),
        ({"description": "As YYYY-MM-DD."}, "2027-04-23", "2027-4-23", False),
        ({"description": "In ISO 8601."}, "2027-04-23", "23 April 2027", False),
        ({"description": "Format: %d/%m/%Y"}, "23/04/2027", "04/23/2027", False),
        ({"description": "As yyyy-mm-dd or mm/dd/yyyy."}, "2027-04-23", "04/23/2027", True),
        ({"description": "The day, month and year of travel."}, "2027-04-23", "April 23, 2027", True),
    ],
)
def test_dates(rules, truth, sent, same):
    assert faults(STRING | rules, truth, sent) == ([] if same else [VALUE])


def test_a_format_spelled_out_on_a_list_binds_its_items():
    schema = {"type": "array", "items": STRING, "description": "Days, each YYYY-MM-DD."}
    assert faults(schema, ["2027-04-23"], ["23 April 2027"]) == [VALUE]


def test_options():
    assert faults(STRING, "Oslo", "oslo", exact_strings=True) == [VALUE]
    assert faults(NUMBER, 1.5, 1.501, tolerance=0.01) == []
    assert faults(INTEGER, 1000, 1001, tolerance=0.01) == [VALUE]


def test_the_branch_that_applies_decides_what_is_an_enum():
    card = {"type": "object", "properties": {"brand": {"enum": ["visa"]}}, "required": ["brand"]}
    bank = {"type": "object", "properties": {"iban": STRING}, "required": ["iban"]}
    assert faults({"oneOf": [bank, card]}, {"brand": "visa"}, {"brand": "Visa"}) == [VALUE]
    assert faults({"oneOf": [card, bank]}, {"iban": "no93"}, {"iban": "NO93"}) == []


def test_a_truth_that_breaks_its_schema_is_suspect():
    assert truth_conflicts(case_for(INTEGER, 48.85)) == ["f: x: 48.85 is not of type 'integer'"]
    assert truth_conflicts(case_for(INTEGER, {"$one_of": [1, "two"]}))
    assert truth_conflicts(case_for(INTEGER, {"$one_of": [1], "$optional": True}))
    assert truth_conflicts(case_for(INTEGER, {"$one_of": [1, None]}, required=False)) == []


def test_a_remote_reference_is_never_fetched(provider):
    asked = []
    provider.respond = lambda *request: asked.append(request)
    assert faults({"$ref": f"{provider.url}/schema.json"}, "a", "b") == [VALUE]
    assert asked == []


def test_a_pattern_that_backtracks_without_end_is_cut_off():
    assert faults(STRING | {"pattern": "^(a|aa)+$"}, "a", "a" * 80 + "!") == [VALUE]
