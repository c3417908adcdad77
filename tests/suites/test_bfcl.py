import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from fceval_core.suites import open_suite
from fceval_core.suites.bfcl import decoding, literals, wheel
from tests.fake_provider import Http, Says
from tests.suites.bfcl_support import score
from tests.support import call, read_lines

pytestmark = pytest.mark.usefixtures("bfcl")


@pytest.mark.parametrize(
    ("group", "count"),
    [
        ("all_scoring", 4441),
        ("all", 9641),
        ("single_turn", 3641),
        ("multi_turn", 800),
        ("live", 2251),
        ("non_live", 1390),
        ("python", 3491),
        ("non_python", 150),
    ],
)
def test_groups(group, count):
    assert len(open_suite("bfcl", {"test_categories": [group]}).listings((), 42)) == count
    assert not any(name.startswith("bfcl_eval") for name in sys.modules)


def test_arguments(fceval):
    arguments = '{"test_categories": ["live", "multi_turn_base"], "examples_per_category": 20}'
    counts = Counter(case["category"] for case in fceval("cases", "bfcl", "-a", arguments, "--json").records)
    assert (len(counts), counts["live_parallel"], counts["multi_turn_base"]) == (7, 16, 20)
    assert len(open_suite("bfcl", {"examples_per_category": -1}).listings((), 42)) == 4441
    for name in ("memory_kv", "web_search", "agentic"):
        refused = fceval("cases", "bfcl", "--category", name)
        assert (refused.code, "not supported" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("reply", "passed", "strict"),
    [
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=5)]}, True, True),
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=5.0)]}, False, True),
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=6)]}, False, False),
        ({"id": "simple_python_1", "text": "[math.factorial(number=2+3)]"}, True, True),
        ({"id": "simple_python_1", "text": "Here: [math.factorial(number=5)]"}, False, True),
        ({"id": "simple_python_1", "text": "[math.factorial(number=+5)]"}, False, True),
        ({"id": "simple_python_1", "text": "[math.factorial(number=9**9**9)]"}, False, False),
        ({"id": "simple_python_1", "text": "[math.factorial(number=5)]", "mode": "native"}, False, False),
        ({"id": "irrelevance_0", "text": "None of these fits."}, True, True),
        ({"id": "irrelevance_0", "calls": [{"name": "f", "arguments": "{"}]}, True, False),
        ({"id": "live_relevance_0-0-0", "calls": [call("no_such_tool")]}, True, False),
    ],
)
def test_both_verdicts(fceval, reply, passed, strict):
    (attempt,) = score(fceval, [reply])
    assert (attempt["passed"], attempt["strict"]) == (passed, strict)
    assert ("official checker" in attempt["reason"]) == (passed != strict)


def test_model_output_is_never_evaluated(fceval):
    (attempt,) = score(
        fceval, [{"id": "simple_python_1", "text": "[math.factorial(number=4+open('hit','w').write('x'))]"}]
    )
    assert (attempt["passed"], Path("hit").exists()) == (False, False)


def test_without_the_wheel_the_error_says_how_to_get_it(fceval, monkeypatch, tmp_path):
    monkeypatch.setenv("FCEVAL_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(wheel, "_installer", lambda: [sys.executable, "-c", "raise SystemExit(1)"])
    with pytest.raises(wheel.FcevalError, match="set FCEVAL_BFCL_WHEEL"):
        wheel.ensure()
    Path("other.whl").write_bytes(b"PK")
    monkeypatch.setenv("FCEVAL_BFCL_WHEEL", "other.whl")
    with pytest.raises(wheel.FcevalError, match=r"other\.whl is not"):
        wheel.ensure()
    assert not wheel.location().exists()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            {
                "id": "simple_python_13",
                "calls": [call("calculate_area_under_curve", function="x-2", interval=[1.0, 3.0])],
            },
            "ignores the * sign",
        ),
        (
            {
                "id": "simple_python_13",
                "calls": [call("calculate_area_under_curve", function="-x**2", interval=[1.0, 3.0])],
            },
            "ignores the minus sign",
        ),
        (
            {"id": "simple_python_13", "calls": [call("calculate_area_under_curve", function="x**2", interval=[1, 3])]},
            "1 is not 1.0",
        ),
        ({"id": "simple_python_1", "text": "```json\n[math.factorial(number=5)]\n```"}, "exactly as its prompt asks"),
        ({"id": "live_multiple_198-90-0", "calls": [call("adriel_contact", format="json")]}, "own default"),
        (
            {
                "id": "simple_java_86",
                "text": '[argumenttypes001.runThis(argv=new String[]{"-v", "--no-strict"}, out=debugOutput)]',
            },
            "Java value",
        ),
    ],
)
def test_a_difference_says_why(fceval, reply, words):
    (attempt,) = score(fceval, [reply])
    assert attempt["passed"] != attempt["strict"]
    assert words in attempt["reason"]


@pytest.mark.parametrize(
    ("source", "kind", "value"),
    [
        ("5L", "integer", 5),
        ("-2.5f", "number", -2.5),
        ("true", "boolean", True),
        ('"a, b"', "string", "a, b"),
        ("007", "string", "007"),
        ("someVariable", "array", "someVariable"),
        ('new String[]{"a,b", "c"}', "array", ["a,b", "c"]),
        ("new ArrayList<Integer>(Arrays.asList(1, 2))", "array", [1, 2]),
        ('new ArrayList<>() {{ add("x"); add("y"); }}', "array", ["x", "y"]),
        ("new Array('a', 2)", "array", ["a", 2]),
        ('new HashMap<String, Object>() {{ put("n", 50); put("s", "t"); }}', "object", {"n": 50, "s": "t"}),
        ('Map.of("n", 1)', "object", {"n": 1}),
        ("{n: 1, 'list': [run(1, 2), false]}", "object", {"n": 1, "list": ["run(1, 2)", False]}),
    ],
)
def test_java_and_javascript_literals(source, kind, value):
    assert literals.read(source, {"type": kind}, ["the truth"]) == value


def test_java_arguments_must_be_strings_in_native_mode(fceval):
    replies = [
        {
            "id": "simple_java_6",
            "calls": [
                call("SpreadsheetPresentation.refreshData", refreshMetadata="true", append="true", keepState=last)
            ],
        }
        for last in ("true", True, "false")
    ]
    found = [(attempt["passed"], attempt["errors"]) for attempt in score(fceval, replies)]
    assert found == [(True, []), (False, ["type_mismatch"]), (False, ["parameter_value_mismatch"])]


def test_a_live_reply_must_use_the_name_it_was_offered(fceval, provider):
    verdicts = []
    for name in ("math_factorial", "math.factorial"):
        provider.answer = lambda seen, name=name: Says([(name, {"number": 5})])
        run = fceval("run", "bfcl", "--case", "simple_python_1", "-m", "openai:m", "--base-url", provider.url, "--json")
        verdicts.append((run.record["pass_rate"], run.record["strict_rate"]))
    assert verdicts == [(1, 1), (0, 1)]


def test_format_sensitivity(fceval, provider):
    command = (
        "run",
        "bfcl",
        "--category",
        "format_sensitivity",
        "-n",
        52,
        "-m",
        "openai:m",
        "--base-url",
        provider.url,
    )
    assert "only in prompt mode" in fceval(*command).err
    run = fceval(*command, "--mode", "prompt", "--json").record
    assert len(run["figures"]) == 26
    assert sorted(Counter(seen.query for seen in provider.seen).values()) == [26, 26]
    assert len({seen.history[0]["content"] for seen in provider.seen}) == 52


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("python", "[f(n=1)]"),
        ("json", '```json\n[{"function": "f", "parameters": {"n": 1}}]\n```'),
        (
            "verbose_xml",
            '<functions><function name="f"><params>'
            '<param name="n" value="1" type="integer"/></params></function></functions>',
        ),
        (
            "concise_xml",
            '<functions><function name="f"><param name="n" type="integer">1</param></function></functions>',
        ),
    ],
)
def test_each_return_format_is_decoded(syntax, text, tagged):
    assert decoding.decode(f"<TOOLCALL>{text}</TOOLCALL>" if tagged else text, syntax, tagged) == [{"f": {"n": 1}}]
    assert decoding.decode(text, syntax, tagged=True) is None


def test_a_long_unfinished_json_list_is_no_trouble():
    assert decoding.decode('[{"a": 1}, ' + '{"a": 1}, ' * 500 + '"]x', "json") == []


def test_conflicts_in_the_truth_are_found_by_a_general_check(shared):
    defects = json.loads((shared / "bfcl/truth_defects.json").read_text())
    # Null for an optional parameter is no conflict under fceval's rules.
    known = {
        case
        for kind, cases in defects["schema"].items()
        if "null" not in kind and "empty" not in kind
        for case in cases
    }
    suite = open_suite("bfcl")
    flagged = {listing.id for listing in suite.listings((), 42) if suite.doubts(listing.load())}
    assert known | {"multi_turn_miss_func_49"} <= flagged
    assert len(flagged) < 200


def test_the_shared_replies_get_the_official_verdicts(shared, fceval):
    rows = read_lines(shared / "bfcl/verdicts.jsonl.gz")
    assert len(rows) == 25_666
    attempts = score(fceval, rows)
    assert [row for row, got in zip(rows, attempts, strict=True) if got["passed"] != row["official"]["valid"]] == []


def test_requests_equal_the_official_ones(shared, fceval, provider):
    def as_captured(seen):
        """One call in each turn, then a word."""
        if seen.history[-1]["role"] == "tool" or seen.query.startswith("[{'role'"):
            return Says(text="Done.")
        made = {"id": "c1", "type": "function", "function": {"name": "authenticate_twitter", "arguments": "{}"}}
        message = {"role": "assistant", "content": None, "tool_calls": [made]}
        return Http(200, {"choices": [{"message": message}]}) if seen.tools else Says(text="[pwd()]")

    provider.answer = as_captured
    captured = json.loads((shared / "bfcl/official_requests.json").read_text())
    assert len(captured) == 20
    for name, wanted in captured.items():
        mode, case = name.split(":")
        provider.seen.clear()
        finished = fceval("run", "bfcl", "--case", case, "--mode", mode, "-m", "openai:m", "--base-url", provider.url)
        assert finished.code == 0, finished.err
        assert provider.seen[-1].body == wanted, name
