import json

import pytest

from fceval_core.model.case import Tool
from tests.parsing.support import glm, minimax_m2, qwen, read

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


@pytest.mark.parametrize("write", [qwen, glm, minimax_m2])
@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (STRING, "417", "417"),
        (STRING, "null", "null"),
        (STRING, '"quoted"', '"quoted"'),
        (INTEGER, " 14 ", 14),
        (INTEGER, "07", 7),
        (INTEGER, "None", None),
        (INTEGER, "14 days", "14 days"),
        (INTEGER, "1.5", "1.5"),
        (INTEGER, "true", "true"),
        (INTEGER, '"14"', '"14"'),
        ({"type": "number"}, "-1e3", -1000.0),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": "boolean"}, "True", True),
        ({"type": "boolean"}, "FALSE", False),
        ({"type": "boolean"}, "yes", "yes"),
        ({"type": "boolean"}, "1", "1"),
        ({"type": "array"}, "['a', None, True]", ["a", None, True]),
        ({"type": "array", "items": INTEGER}, '["1"]', ["1"]),
        ({"type": "array"}, "1, 2", "1, 2"),
        ({"type": "array"}, "[open('x')]", "[open('x')]"),
        ({"type": "object"}, "[1]", "[1]"),
        ({"$ref": "#/$defs/code"}, "417", "417"),
        ({"allOf": [{"$ref": "#/$defs/count"}]}, "417", 417),
        ({"anyOf": [STRING, NULL]}, "417", "417"),
        ({"anyOf": [STRING, NULL]}, "None", None),
        ({"type": "string", "nullable": True}, "null", None),
        ({"type": ["string", "null"], "enum": ["None", None]}, "None", "None"),
        ({"type": ["string", "integer"]}, "417", 417),
        ({"type": ["string", "integer"]}, "00417", "00417"),
        ({"oneOf": [STRING, {"const": 0}]}, "5", "5"),
        ({"enum": ["1", "2"]}, "3", "3"),
        ({"enum": [1, 2]}, "2", 2),
        ({}, '{"a": 1}', {"a": 1}),
        ({}, "00417", "00417"),
    ],
)
def test_the_schema_gives_text_its_type(write, schema, text, value):
    parameters = {"type": "object", "properties": {"x": schema}, "$defs": {"code": STRING, "count": INTEGER}}
    ((_, arguments),) = read(write("f", {"x": text}), [Tool(name="f", description="", parameters=parameters)])
    assert json.dumps(arguments) == json.dumps({"x": value})  # as text, so that 1 is neither true nor 1.0


def test_parameters_behind_a_reference_and_beyond_those_listed():
    inner = {"properties": {"count": INTEGER}, "additionalProperties": STRING}
    tools = [Tool(name="f", description="", parameters={"$ref": "#/$defs/inner", "$defs": {"inner": inner}})]
    assert read(qwen("f", {"count": "1", "other": "2"}), tools) == [("f", {"count": 1, "other": "2"})]
