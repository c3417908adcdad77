from dataclasses import replace

import pytest

from fceval_core import FcevalError
from fceval_core.model.case import Call
from fceval_core.reports.exports import case_files
from fceval_core.suites import saved
from tests.support import call, read_lines, reviewing, ride_cases, rides, scored, tool, write_lines


def test_each_change_is_a_version_and_unchanged_cases_still_pair(fceval):
    for _ in range(2):
        assert "version 1" in fceval("cases", write_lines("cases.jsonl", ride_cases(10)), "--save-as", "mine").err
    scored(fceval, "before", rides([0]), "saved:mine")
    first, second, *_ = saved.cases_of("mine", 1)
    saved.update("mine", first, replace(first, answers=(Call(name="get_ride", arguments={"seats": -1}),)))
    assert saved.update("mine", second, second.asking("Something else")) == 3
    scored(fceval, "after", rides([0]), "saved:mine")
    assert [fceval("compare", "before", "after", "--json").record[name] for name in ("cases", "fixed")] == [9, 0]
    assert fceval("export", "before").records[0]["passed"] is False
    assert fceval("cases", "saved:mine", "-a", '{"version": 1}', "--json").records == ride_cases(10)
    with pytest.raises(FcevalError, match="Someone else"):
        saved.update("mine", first, None)
    assert "cannot name a data set" in fceval("cases", "cases.jsonl", "--save-as", "../up").err


def test_the_check(fceval):
    cases = ride_cases(4)
    cases[0]["answers"] = [call("get_ride", seats="one")]
    cases[1]["answers"] = [call("fly")]
    cases[2]["tools"] = [*cases[2]["tools"], tool("walk")]
    finished = fceval("cases", write_lines("cases.jsonl", [*cases, cases[3] | {"id": "twin"}]), "--check", "--json")
    assert finished.code == 1
    assert [(each["problem"], each.get("id", each.get("tool"))) for each in finished.records] == [
        ("schema", "c0"),
        ("unknown", "c1"),
        ("duplicate", "twin"),
        ("uncovered", "walk"),
    ]
    assert fceval("cases", write_lines("cases.jsonl", ride_cases(3)), "--check").code == 0


def test_failures_as_fine_tuning_examples(fceval, tmp_path):
    cases = ride_cases(4)
    cases[3] |= {"tools": [tool("ride.get", x="integer")], "answers": [call("ride.get", x={"$one_of": [1, 2]})]}
    write_lines("cases.jsonl", cases)
    run = scored(fceval, "a", rides([1], 4))
    reviewing(run, "c1")[0].edit((Call(name="get_ride", arguments={"seats": 7}),), [], None)
    fceval("cases", "cases.jsonl", "--failed-in", "a", "--format", "finetune", "-o", "tune.jsonl")
    examples = read_lines(tmp_path / "tune.jsonl")
    assert [each["messages"][-1]["tool_calls"][0]["function"] for each in examples] == [
        {"name": "get_ride", "arguments": '{"seats": 7}'},
        {"name": "ride_get", "arguments": '{"x": 1}'},
    ]
    assert examples[1]["tools"][0]["function"]["name"] == "ride_get"
    assert [case["query"] for case in fceval("cases", "tune.jsonl", "--json").records] == [
        "A ride for 1",
        "A ride for 3",
    ]


def test_the_template_loads_and_passes_the_check(fceval, tmp_path):
    with (tmp_path / "cases.csv").open("wb") as file:
        case_files.write_template(file)
    assert [len(case["answers"]) for case in fceval("cases", "cases.csv", "--json").records] == [1, 1, 2, 0]
    assert fceval("cases", "cases.csv", "--check").code == 0
