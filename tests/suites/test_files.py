import gzip
import json
from pathlib import Path

import pytest

from fceval_core.readers.python_types import schema_for
from fceval_core.scoring.validation import schema_problem
from tests.support import call, ride_cases, tool, write_lines

CASES = [case | {"query": f"Une course à {n} € \u2028"} for n, case in enumerate(ride_cases(2))]
TEXT = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in CASES)


def xlam_row(number, parameters, arguments, tools=1, calls=1):
    offered = [{"name": f"f{n}", "description": "", "parameters": parameters} for n in range(tools)]
    answers = [{"name": "f0", "arguments": arguments}] * calls
    return {"id": number, "query": "q", "tools": json.dumps(offered), "answers": json.dumps(answers)}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.replace("\u2028", "\\u2028").encode("cp1252"),
        ("\n" + TEXT.replace("\n", "\r\n\r\n")).encode(),
        gzip.compress(TEXT.encode()),
        json.dumps(CASES).encode(),
        json.dumps(CASES, indent=2).encode(),
        "\n".join(json.dumps(case, indent=2) for case in CASES).encode(),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_cases(fceval, content):
    Path("cases.jsonl").write_bytes(content)
    assert fceval("cases", "cases.jsonl", "--json").records == CASES


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"query": None}, "needs a 'query'"),
        ({"answers": None}, "'answers' is missing"),
        ({"answers": "[{"}, "'answers' is text but not valid JSON"),
        ({"answers": [{"arguments": {}}]}, "an answer has no 'name'"),
        ({"answers": [{"name": "f", "city": "Oslo"}]}, "'city' where 'arguments' should be"),
        ({"answers": [{"name": "f", "arguments": [1]}]}, "should be a JSON object"),
        ({"answers": [call("f", x={"$one_of": 1})]}, "alternatives are written"),
        ({"tools": [3]}, "'tools' should be a list of objects"),
        ({"tools": [tool("f", x="strnig")]}, "not a valid JSON Schema"),
        ({"tools": [tool("f", x={"$ref": "#/$defs/Gone"})]}, "does not point to a place"),
        ({"tools": [tool("f", x={"type": "string", "pattern": "("})]}, "not a regular expression"),
        ({"messages": [{"role": "robot", "content": "x"}]}, "role should be one of"),
        ({"messages": [{"role": "tool", "content": "x"}]}, "should answer a call"),
        ({"id": "c0"}, "is taken by line 1"),
        ({"id": [1]}, "'id' should be"),
    ],
)
def test_a_malformed_case_is_named_by_file_and_line(fceval, change, words):
    Path("cases.jsonl").write_text(f"{json.dumps(CASES[0])}\n\n{json.dumps(CASES[1] | change)}\n")
    finished = fceval("cases", "cases.jsonl", "-n", 1)
    assert (finished.code, finished.out, len(finished.err.splitlines())) == (2, "", 1)
    assert "cases.jsonl, line 3: " in finished.err
    assert words in finished.err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT.encode() + b'{"id": ', "line 3: not valid JSON"),
        (b'[\n{"a" 1}]', "line 2: not valid JSON"),
        (b"[3]\n", "expected a JSON object"),
        (b"", "holds no cases"),
        (b'{"a":' * 100_000, "line 1"),
        (gzip.compress(TEXT.encode())[:-9], "damaged"),
        (b"\x81\x8d\xff", "damaged or is not text"),
    ],
    ids=range(7),
)
def test_an_unreadable_file(fceval, content, words):
    Path("cases.jsonl").write_bytes(content)
    finished = fceval("cases", "cases.jsonl")
    assert (finished.code, words in finished.err) == (2, True)


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("str, optional, default 'London'", {"type": "string"}),
        ("list", {"type": "array", "items": {}}),
        ("set", {"type": "array", "items": {}, "uniqueItems": True}),
        ("List[Union[int, float]]", {"type": "array", "items": {"type": "number"}}),
        ("Tuple[int, int], optional", {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}),
        ("Tuple[str, ...]", {"type": "array", "items": {"type": "string"}}),
        ("Dict[str, int]", {"type": "object", "additionalProperties": {"type": "integer"}}),
        ("Callable[[float], float]", {"type": "string"}),
        ("Optional[bool]", {"type": "boolean"}),
        ("int or str", {"anyOf": [{"type": "integer"}, {"type": "string"}]}),
        ("np.ndarray", {}),
        ("some words [", {}),
    ],
)
def test_xlam_types_become_json_schema(written, schema):
    assert schema_for(written) == schema
    assert schema_problem(schema) is None


def test_xlam_parameters_may_be_named_like_schema_words(fceval):
    parameters = {"type": {"type": "str", "default": "a"}, "properties": {"type": "int, optional", "description": "d"}}
    write_lines("rows.jsonl", [xlam_row(7, parameters, {"type": "b"})])
    case = fceval("cases", "rows.jsonl", "--json").record
    assert case["id"] == "7"
    assert case["tools"][0]["parameters"] == {
        "type": "object",
        "properties": {
            "type": {"type": "string", "default": "a"},
            "properties": {"type": "integer", "description": "d"},
        },
        "required": ["type"],
    }


def test_xlam_through_datasets_with_its_arguments(fceval):
    rows = [xlam_row(n, {}, {}, tools=1 + n % 2, calls=1 + n // 2 % 2) for n in range(40)]
    Path("copy.json").write_text(json.dumps(rows))

    def cases(**arguments):
        return fceval("cases", "xlam", "-a", json.dumps({"dataset": "copy.json", **arguments}), "--json").records

    assert [case["category"] for case in cases()[:4]] == ["simple", "multiple", "parallel", "parallel_multiple"]
    parallel = cases(filter_complexity="parallel", num_examples=3, seed=1)
    assert [int(case["id"]) % 4 for case in parallel] == [2, 2, 2]
    assert parallel != cases(filter_complexity="parallel", num_examples=3, seed=2)


def test_a_data_set_keeps_every_digit_and_date(fceval):
    case = CASES[0] | {"query": "2027-04-23", "answers": [call("get_ride", seats=0.123456789012345, n=2**70)]}
    Path("owner/name").mkdir(parents=True)
    write_lines("owner/name/test.jsonl", [case, CASES[1] | {"query": "2027-04-24"}])
    assert fceval("cases", "hf:owner/name", "--json").records[0] == case


def test_a_parquet_data_set(fceval):
    import pyarrow
    import pyarrow.parquet

    cases = [CASES[0], CASES[1] | {"tools": [tool("f", x="string")], "answers": [call("f", x="a")]}]
    Path("owner/name").mkdir(parents=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(cases), "owner/name/train.parquet")
    assert fceval("cases", "hf:owner/name", "--json").records == cases


def test_xlam_out_of_reach_says_how_to_get_it(fceval):
    finished = fceval("cases", "xlam")
    assert (finished.code, len(finished.err.splitlines())) == (2, 1)
    assert all(words in finished.err for words in ("accept its terms", "HF_TOKEN", "suite 'sample'"))
