import json
from dataclasses import replace
from pathlib import Path

import pytest

import fceval_core
from fceval_core.analysis.record import run_record
from fceval_core.model.rules import NO_RULES, Rules
from fceval_core.readers import rules
from fceval_core.store import folder, snapshot
from fceval_core.suites import open_suite, saved
from tests.fake_provider import Says
from tests.support import call, ride_cases, rides, scored, tool, write_lines

ANY_SEATS = {"arguments": {"get_ride": {"seats": "any"}}}


def rules_file(content):
    Path("rules.yaml").write_text(content if isinstance(content, str) else json.dumps(content))
    return "--rules", "rules.yaml"


@pytest.mark.parametrize(
    "written",
    [
        "arguments: {f: {a: means, b: unordered}}\nforbidden: [g]",
        "```yaml\narguments: {f: {a: means, b: unordered}}\nforbidden: [g]\n```\n",
        "rules:\n  arguments:\n    f:\n      a: means\n      b: unordered\n  forbidden: g\n  read_only:\n",
        '{\n\t"arguments": {"f": {"a": "means", "b": "unordered"}},\n\t"forbidden": ["g", "g"]\n}',
    ],
)
def test_rules_are_read_from_yaml_or_json(written):
    assert rules.read_text(written) == Rules(arguments={"f": {"a": "means", "b": "unordered"}}, forbidden=("g",))


@pytest.mark.parametrize(
    ("written", "cure"),
    [
        ("forbiden: [f]", "did you mean 'forbidden'"),
        ("send_email: {body: any}", "put it under 'arguments'"),
        ("- forbidden: [f]", "rules are a mapping"),
        ("rules: {}\nforbidden: [f]", "indent it"),
        ("arguments: {f: any}", "go by the argument's name"),
        ("arguments: {f: {a: meens}}", "in the rule for f's a, there is no matcher \"meens\" (did you mean 'means'?)"),
        ("arguments: {f: {a: {between: [2, 1]}}}", "put its low end first"),
        ("arguments: {f: {a: {$one_of: [1]}}}", "what '$expect' would hold"),
        ("arguments:\n  *: {a: any}", 'write a star in quotes, as "*"'),
        ('arguments: {f: {a: {regex: "\\d"}}}', "put the text in single quotes"),
        ("arguments:\n\tf: {a: any}", "indent with spaces"),
        ("unlisted_optional: true", "allow or fail"),
        ("read_only: {f: 1}", "a list of tools' names"),
        ('forbidden: ["*"]', "name each tool"),
        ("returns: [f]", "goes by the tool's name"),
    ],
)
def test_bad_rules_name_the_file_and_the_cure(fceval, written, cure):
    finished = fceval("cases", "sample", *rules_file(written))
    assert finished.code == 2
    assert "Error: rules.yaml" in finished.err
    assert cure in finished.err


TEXTS = [
    "1e5",
    "007",
    "no",
    "NULL",
    "~",
    "",
    "*",
    "2027-01-01",
    "12:30",
    "a: b",
    "#",
    " é\n\x85\u2028 ",
    "\\d'\"",
    "😀",
]


@pytest.mark.parametrize(
    "value", [TEXTS, dict.fromkeys(TEXTS, 1), [None, True, 1.0, 1e-9, 1e15, 10**30, [], {}], "a " * 99]
)
def test_rules_read_back_the_same_from_their_yaml(value):
    written = Rules(arguments={"*": {"a": "any"}}, returns={"f": value})
    assert json.dumps(rules.read_text(rules.as_yaml(written)).record()) == json.dumps(written.record())


def test_a_case_file_holds_its_rules_and_the_option_takes_their_place(fceval):
    Path("cases.json").write_text(json.dumps({"rules": ANY_SEATS, "cases": ride_cases(3)}, indent=1))
    replies = write_lines("r.jsonl", rides(wrong=[0], count=3))
    assert fceval("score", "cases.json", replies, "--json").record["passed"] == 3
    finished = fceval("score", "cases.json", replies, "--json", *rules_file("{}"))
    assert finished.record["passed"] == 2
    assert "take the place of those of cases.json" in finished.err
    assert "rules.yaml holds no rules" in finished.err
    assert "get_ride(seats=any whole number)" in fceval("cases", "cases.json").out


def test_a_teams_own_rules_in_words_are_ignored(fceval):
    Path("cases.json").write_text(json.dumps({"rules": ["Be polite"], "cases": ride_cases(1)}))
    finished = fceval("cases", "cases.json", "--json")
    assert finished.record["id"] == "c0"
    assert "it is ignored" in finished.err


def test_rows_must_agree_on_their_rules(fceval):
    first, second = ride_cases(2)
    write_lines("cases.jsonl", [first | {"suite_rules": ANY_SEATS}, second | {"suite_rules": {"forbidden": ["f"]}}])
    assert "line 2: these rules differ" in fceval("cases", "cases.jsonl").err


def test_rescore_takes_rules_and_keeps_the_earlier_figure(fceval):
    write_lines("cases.jsonl", ride_cases(10))
    scored(fceval, "a", rides(wrong=[1, 2]))
    assert fceval("rescore", "a", "--json", *rules_file(ANY_SEATS)).record["passed"] == 10
    assert [each.passed for each in folder.find("a").earlier_scorings] == [8]


def test_evaluate_takes_a_mapping_or_a_path(provider):
    provider.answer = lambda seen: Says([("get_ride", {"seats": 99})])
    rules_file(ANY_SEATS)
    for given_rules, passed in [(None, 0), (ANY_SEATS, 2), (Path("rules.yaml"), 2)]:
        cases = write_lines("cases.jsonl", ride_cases(2))
        assert fceval_core.evaluate(cases, "openai:m", base_url=provider.url, rules=given_rules).passed == passed


@pytest.mark.parametrize(
    ("written", "rule", "told"),
    [
        ("forbidden: [get_rid]", "forbidden.get_rid", "nothing is forbidden by this rule. Did you mean get_ride?"),
        ("read_only: [zzz]", "read_only.zzz", "Correct the name"),
        ("arguments: {GetRide: {seats: any}}", "arguments.GetRide", "Did you mean get_ride?"),
        ("arguments: {get_ride: {seat: any}}", "arguments.get_ride.seat", "Did you mean seats?"),
        ("arguments: {'*': {note: any}}", "arguments.*.note", "No tool has an argument note"),
        ("arguments: {'*': {seats: {contains: a}}}", "arguments.*.seats", "cannot hold for a value of type integer"),
        ("arguments: {get_ride: {seats: unordered}}", "arguments.get_ride.seats", "'unordered' cannot hold"),
        ("returns: {get_ride: 1}", "returns.get_ride", "Add it to read_only"),
    ],
)
def test_a_rule_that_cannot_work_is_reported(fceval, written, rule, told):
    write_lines("cases.jsonl", ride_cases(2))
    finished = fceval("cases", "cases.jsonl", "--check", "--json", *rules_file(written))
    assert finished.code == 1
    assert finished.record["rule"] == rule
    assert told in finished.record["reason"]
    assert told in fceval("score", "cases.jsonl", write_lines("r.jsonl", rides(count=2)), *rules_file(written)).err


def test_rules_are_checked_against_the_whole_suite(fceval):
    first, second = ride_cases(2)
    write_lines("cases.jsonl", [first, second | {"tools": [*second["tools"], tool("wipe")]}])
    assert fceval("cases", "cases.jsonl", "--case", "c0", "--check", *rules_file("forbidden: [wipe]")).code == 0


def test_a_forbidden_tool_that_a_truth_expects_is_reported(fceval):
    finished = fceval("cases", write_lines("c.jsonl", ride_cases(1)), "--check", *rules_file("forbidden: [get_ride]"))
    assert "c0: It expects get_ride, which the rules forbid" in finished.out


RULES = Rules(
    arguments={"get_ride": {"seats": {"between": [1, 9]}}, "*": {"note": "any"}},
    read_only=("get_ride",),
    returns={"get_ride": 1},
    forbidden=("wipe",),
)


@pytest.fixture
def data_set(fceval):
    tools = [tool("get_ride", seats={"type": "integer", "description": "How many."}, note="string"), tool("wipe")]
    write_lines("cases.jsonl", [case | {"tools": tools} for case in ride_cases(2)])
    fceval("cases", "cases.jsonl", "--save-as", "mine")
    saved.set_rules("mine", RULES, saved.newest("mine"))
    return saved.newest_cases("mine")


def test_changing_only_the_rules_makes_a_version(data_set):
    assert saved.versions("mine") == [1, 2]
    assert open_suite("saved:mine", {"version": 1}).rules() == NO_RULES
    assert open_suite("saved:mine").rules() == RULES


def test_rules_are_not_saved_over_someone_elses_change(data_set):
    seen = saved.newest("mine")
    saved.set_rules("mine", NO_RULES, seen)
    assert saved.set_rules("mine", NO_RULES, seen) == 3
    with pytest.raises(saved.DataSetChangedError):
        saved.set_rules("mine", RULES, seen)


def test_other_edits_carry_the_rules_on(fceval, data_set):
    saved.update("mine", data_set[0], replace(data_set[0], critical=True))
    saved.update("mine", data_set[1], None)
    saved.insert("mine", data_set[1])
    assert "keeps the rules that it had" in fceval("cases", "cases.jsonl", "--save-as", "mine").err
    assert [saved.rules_of("mine", version) for version in range(3, 7)] == [RULES] * 4


def test_a_version_without_rules_does_not_find_those_of_a_deleted_one(data_set):
    (Path("home") / "datasets" / "mine" / "v2.jsonl").unlink()
    saved.update("mine", data_set[0], None)
    assert saved.newest_rules("mine") == NO_RULES


def with_tools(case, *tools):
    return replace(case, tools=tools)


def test_rules_follow_renamed_tools_and_arguments(data_set):
    ride, wipe = data_set[0].tools
    parts = ride.parameters["properties"]
    ride = replace(
        ride, name="book", parameters=ride.parameters | {"properties": {"n": parts["seats"], "memo": parts["note"]}}
    )
    saved.update("mine", data_set[0], with_tools(data_set[0], ride, replace(wipe, name="erase")), share_tools=True)
    assert saved.newest_rules("mine") == Rules(
        arguments={"book": {"n": {"between": [1, 9]}, "memo": "any"}},
        read_only=("book",),
        returns={"book": 1},
        forbidden=("erase",),
    )


def test_a_tool_renamed_in_one_case_is_forbidden_under_both_names(data_set):
    ride, wipe = data_set[0].tools
    saved.update("mine", data_set[0], with_tools(data_set[0], ride, replace(wipe, name="erase")))
    assert saved.newest_rules("mine") == replace(RULES, forbidden=("erase", "wipe"))


@pytest.mark.parametrize(("everywhere", "forbidden"), [(True, ()), (False, ("wipe",))])
def test_a_rule_goes_with_the_last_copy_of_its_tool(data_set, everywhere, forbidden):
    saved.update("mine", data_set[0], with_tools(data_set[0], data_set[0].tools[0]), share_tools=everywhere)
    assert saved.newest_rules("mine") == replace(RULES, forbidden=forbidden)


def test_added_cases_bring_their_rules_but_saved_ones_win(data_set):
    theirs = Rules(arguments={"get_ride": {"seats": "any"}}, forbidden=("drop",))
    saved.extend("mine", [data_set[0].asking("Another")], rules=theirs)
    assert saved.newest_rules("mine") == replace(RULES, forbidden=("drop", "wipe"))


def test_twins_keep_the_marks_and_a_renamed_tool_is_still_forbidden(fceval, provider):
    """The model calls whichever tool is not the right one, under the name that it is offered."""
    provider.answer = lambda seen: Says([(next(name for name, _ in seen.tools if name != "get_ride"), {})])
    (case,) = ride_cases(1)
    case |= {"tools": [*case["tools"], tool("wipe_account")], "reply": {"$expect": {"excludes": "wiped"}}}
    write_lines(
        "cases.jsonl",
        [case, case | {"id": "c1", "query": "Other", "answers": [call("get_ride", seats=1)], "critical": True}],
    )
    fceval(
        "run",
        "cases.jsonl",
        "-m",
        "openai:m",
        "--base-url",
        provider.url,
        "--twin",
        "names",
        *rules_file("forbidden: [wipe_account]"),
    )
    twins = [run for run in folder.list_runs()[0] if run.spec.treatment.stress]
    assert len(twins) == 2
    for twin in twins:
        cases = [stored.case for stored in snapshot.read(twin.cases_file)]
        assert cases[0].tools[1].name != "wipe_account"
        assert [each.reply for each in cases] == [case["reply"]] * 2
        assert [each.critical for each in cases] == [False, True]
        assert run_record(twin)["critical_failures"] == ["c0", "c1"]
