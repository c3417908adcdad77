import pytest

from fceval_core.analysis import advice, insights, search
from fceval_core.analysis.search import Filter
from tests.support import call, scored, tool, write_lines

RIDES = tool("get_rides", ["to"], to="string", max_cost={"type": "integer", "description": "The most to spend."})
FARES = tool("get_fares", ["to"], to="string")


def advise(run):
    return advice.advise(run, insights.groups(run))


def run_of(fceval, calls, rides=RIDES, truth=None):
    answer = call("get_rides", **(truth or {"to": "Oslo", "max_cost": 50}))
    cases = [{"id": f"c{n}", "query": f"q{n}", "tools": [rides, FARES], "answers": [answer]} for n in range(len(calls))]
    write_lines("cases.jsonl", cases)
    return scored(fceval, "m", [{"id": f"c{n}", "calls": made} for n, made in enumerate(calls)])


@pytest.fixture
def run(fceval):
    calls = [[call("get_rides", to="Oslo", max_cost="50")]] * 14 + [[call("get_fares", to="Oslo")]] * 4
    return run_of(fceval, [*calls, [call("get_rides", to="Oslo")], [call("get_rides", to="Oslo", max_cost=50)]])


def test_buckets_are_scored_apart(run):
    assert [(each.failed, each.checked) for each in insights.bucket_scores(run)] == [(4, 20), (14, 16), (1, 16)]


def test_every_group_opens_exactly_its_cases(run):
    causes = [(group.problem["cause"], group.failures) for group in insights.groups(run)["cause"]]
    assert causes == [("quoted", 14), ("function_name_mismatch", 4), ("optional_left_out", 1)]
    for groups in insights.groups(run).values():
        for group in groups:
            assert search.list_cases([run], Filter(problem=group.problem), 1).total == group.failures
    for score in insights.bucket_scores(run):
        assert search.list_cases([run], Filter(problem={"bucket": score.bucket}), 1).total == score.failed


def test_advice_names_its_evidence(run):
    assert [each.evidence for each in advise(run)] == [
        "14 of 19 failures sent a number, list or yes/no as text.",
        "14 of 19 failures of get_rides send max_cost as text; its description does not say that it is a number.",
        "4 of 19 failures of get_rides call get_fares instead; their descriptions have 67% of their words in common.",
    ]


@pytest.mark.parametrize(
    ("schema", "truth", "sent", "words"),
    [
        ({"type": "integer", "description": "A whole number."}, 5, "5", "although its description says that it is a"),
        ({"type": "array"}, ["a"], "a", "as a single value; its description does not say that it is a list"),
        ({"enum": ["kg", "lb"]}, "kg", "kilo", "does not list the values"),
        ({"type": "number"}, 0.05, 5, "names no unit"),
        ({"type": "number", "description": "As a fraction."}, 0.05, 5, "than its description gives"),
        ({"type": "string", "format": "date"}, "2027-03-04", "4 March 2027", "in the wrong format"),
        ({"type": "string"}, "2027-03-04", "2023-03-04", "send x in the wrong year"),
        (
            {"type": "string", "description": "The city."},
            "Oslo",
            "Oslo, Norway",
            "add words to x; its description gives no",
        ),
    ],
)
def test_advice_follows_the_tool_definition(fceval, schema, truth, sent, words):
    made = run_of(fceval, [[call("get_rides", x=sent)]] * 2, tool("get_rides", ["x"], x=schema), {"x": truth})
    assert any(words in each.evidence for each in advise(made))


def test_one_case_is_no_pattern(fceval):
    assert advise(run_of(fceval, [[call("get_rides", to="Oslo", max_cost="50")]])) == []
