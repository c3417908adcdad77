"""A gate does not pass on what it did not see."""

import os
import subprocess

import pytest

import fceval_core
from tests.fake_provider import Says
from tests.support import COMMAND, reviewing, ride_cases, rides, right_ride, scored, seats, write_lines


@pytest.fixture
def run(fceval, provider):
    provider.answer = right_ride

    def run(label, *options):
        return fceval("run", "cases.jsonl", "-m", "openai:m", "--base-url", provider.url, "--label", label, *options)

    return run


def gate(fceval, *options):
    return fceval("compare", "before", "after", "--fail-on-regression", "--json", *options)


def with_other_requests(cases, count):
    return [case | {"query": f"Please, {case['query']}"} for case in cases[:count]] + cases[count:]


def test_missing_replies_hold_the_gate_back(fceval):
    write_lines("cases.jsonl", ride_cases(500))
    scored(fceval, "before", rides(count=500))
    scored(fceval, "after", rides(count=300))
    finished = gate(fceval)
    assert finished.code == 3
    assert finished.record["unpaired"] == {"baseline": 200, "candidate": 0}
    assert "200 of the baseline's 500 cases have no partner" in finished.err
    assert gate(fceval, "--allow-unpaired").code == 0
    assert fceval("compare", "before", "after").code == 0


def test_a_reworded_tool_does_not_let_its_failures_through(fceval):
    cases = ride_cases(100)
    write_lines("cases.jsonl", cases)
    scored(fceval, "before", rides(count=100))
    reworded = [cases[0]["tools"][0] | {"description": "Books a ride."}]
    write_lines("cases.jsonl", [case | {"tools": reworded} for case in cases[:90]] + cases[90:])
    scored(fceval, "after", rides(wrong=range(90), count=100))
    assert gate(fceval).code == 1


@pytest.mark.parametrize(("replies", "status"), [(90, 0), (89, 3)])
def test_a_tenth_may_be_unpaired(fceval, replies, status):
    write_lines("cases.jsonl", ride_cases(100))
    scored(fceval, "before", rides(count=100))
    scored(fceval, "after", rides(count=replies))
    assert gate(fceval).code == status


def test_new_cases_are_counted_and_hold_nothing_back(fceval):
    write_lines("cases.jsonl", ride_cases(40))
    scored(fceval, "before", rides(count=20))
    scored(fceval, "after", rides(count=40))
    assert gate(fceval).record["unpaired"] == {"baseline": 0, "candidate": 20}
    assert gate(fceval).code == 0
    assert "20 cases of after" in fceval("compare", "before", "after").out


def test_a_fall_fails_the_gate_however_many_are_unpaired(fceval):
    write_lines("cases.jsonl", ride_cases(100))
    scored(fceval, "before", rides(count=100))
    scored(fceval, "after", rides(wrong=range(20), count=20))
    assert gate(fceval).code == 1


def test_an_excluded_case_needs_no_partner(fceval):
    write_lines("cases.jsonl", ride_cases(10))
    before = scored(fceval, "before", rides())
    scored(fceval, "after", rides(count=8))
    for case_id in ("c8", "c9"):
        reviewing(before, case_id)[0].exclude()
    assert gate(fceval).record["unpaired"] == {"baseline": 0, "candidate": 0}


@pytest.mark.parametrize(
    "options", [["-n", 5], ["--category", "odd"], ["--case", "c1"], ["-a", '{"num_examples": 5}']], ids=str
)
def test_a_candidate_may_be_narrowed_on_purpose(fceval, run, options):
    write_lines("cases.jsonl", ride_cases(20))
    run("before")
    run("after", *options)
    assert gate(fceval).record["unpaired"]["baseline"] >= 10
    assert gate(fceval).code == 0


def test_the_default_sample_is_not_on_purpose(fceval, run):
    write_lines("cases.jsonl", ride_cases(130))
    run("before", "-n", "all")
    run("after")
    assert gate(fceval).code == 3


@pytest.mark.parametrize("options", [["-n", 10], ["-n", 20], ["-n", 500], ["--category", "odd"]], ids=str)
def test_a_sample_or_filter_does_not_excuse_cases_that_changed(fceval, run, options):
    write_lines("cases.jsonl", ride_cases(20))
    run("before", *options)
    write_lines("cases.jsonl", with_other_requests(ride_cases(20), 12))
    run("after", *options)
    assert gate(fceval).code == 3


@pytest.fixture
def lopsided(provider, run):
    """One category of 400, half of which fail, and ten of 10 that pass: 60% in all."""
    cases = [case | {"category": "big" if n < 400 else f"small{n % 10}"} for n, case in enumerate(ride_cases(500))]
    write_lines("cases.jsonl", cases)
    provider.answer = lambda seen: Says(text="No.") if seats(seen) < 400 and seats(seen) % 2 else right_ride(seen)


def test_the_floor_holds_for_the_pool_when_nobody_asked_for_a_sample(run, lopsided):
    finished = run("a", "--fail-under", 0.9, "--json")
    record, big = finished.record, finished.record["categories"]["big"]
    assert record["pass_rate"] >= 0.9
    assert record["pool_rate"] == pytest.approx(0.2 + 0.8 * big["passed"] / big["scored"])
    assert finished.code == 1
    assert "weighted as in all 500 cases" in finished.err


def test_a_chosen_sample_reports_the_pool_rate_and_is_gated_on_its_own(run, lopsided, provider):
    finished = run("a", "-n", 100, "--fail-under", 0.9)
    assert finished.code == 0
    assert "Weighted as all 500 cases" in finished.out
    result = fceval_core.evaluate("cases.jsonl", "openai:m", base_url=provider.url, num_examples=100)
    assert result.pool_rate < 0.9 <= result.pass_rate


@pytest.mark.parametrize("options", [["-n", "all"], ["-n", 10], ["--case", "c1"]], ids=str)
def test_there_is_no_pool_rate_where_the_mix_is_the_pools(run, options):
    write_lines("cases.jsonl", ride_cases(20))
    assert run("a", *options, "--json").record["pool_rate"] is None


def test_the_floor_cannot_pass_on_a_sample_that_missed_a_large_category(run):
    cases = [case | {"category": "big" if n < 400 else f"own{n}"} for n, case in enumerate(ride_cases(1400))]
    write_lines("cases.jsonl", cases)
    finished = run("a", "--fail-under", 0.9, "--json")
    assert "big" not in finished.record["categories"]
    assert finished.record["pool_rate"] is None
    assert finished.code == 3
    assert run("b", "--fail-under", 0.7).code == 0  # it would hold if all of them failed


def into_a_closed_pipe(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    try:
        return subprocess.run([*COMMAND, *map(str, arguments)], stdout=writer, stderr=writer).returncode
    finally:
        os.close(writer)


def test_a_closed_pipe_changes_no_exit_status(fceval, provider):
    write_lines("cases.jsonl", ride_cases(20))
    scored(fceval, "good", rides(count=20))
    scored(fceval, "bad", rides(wrong=range(20), count=20))
    assert into_a_closed_pipe("compare", "good", "bad", "--fail-on-regression") == 1
    assert into_a_closed_pipe("compare", "bad", "good", "--fail-on-regression", "--json") == 0
    assert into_a_closed_pipe("export", "good") == 0
    provider.answer = right_ride
    model = ["-m", "openai:m", "--base-url", provider.url]
    assert into_a_closed_pipe("run", "cases.jsonl", *model, "--fail-under", 0.9) == 0
    assert len(provider.seen) == 20


@pytest.mark.parametrize("options", [["-n", 20], ["--category", "odd", "--category", "even"]], ids=str)
def test_a_size_or_filter_that_leaves_nothing_out_excuses_nothing(fceval, run, options):
    write_lines("cases.jsonl", ride_cases(20))
    run("before")
    changed = [case | {"id": f"new {case['id']}"} for case in with_other_requests(ride_cases(20), 18)]
    write_lines("cases.jsonl", changed)
    run("after", *options)
    assert gate(fceval).code == 3


def test_a_floor_that_may_have_passed_by_luck_says_so(run, lopsided, provider):
    provider.answer = right_ride
    finished = run("a", "--fail-under", 0.9)
    assert finished.code == 0
    assert "On all 500 cases its pass rate may be anywhere from 78" in finished.err


def test_a_closed_standard_output_changes_no_exit_status(fceval):
    write_lines("cases.jsonl", ride_cases(2))
    scored(fceval, "a", rides(count=2))
    command = [*COMMAND, "compare", "a", "a", "--fail-on-regression"]
    assert subprocess.run(command, preexec_fn=lambda: os.close(1)).returncode == 0


def test_a_comparison_of_few_of_the_cases_calls_nothing_level(fceval):
    write_lines("cases.jsonl", ride_cases(100))
    scored(fceval, "before", rides(count=100))
    scored(fceval, "after", rides(count=10))
    assert gate(fceval).record["verdict"].startswith("No verdict: only 10 of the 100 cases of before")


def test_a_comparison_says_when_the_pool_turns_the_order_round(fceval, run, lopsided, provider):
    provider.answer = lambda seen: Says(text="No.") if seats(seen) < 400 else right_ride(seen)
    run("before")
    provider.answer = lambda seen: Says(text="No.") if seats(seen) >= 400 and seats(seen) % 10 < 3 else right_ride(seen)
    run("after")
    finished = gate(fceval)
    assert finished.record["difference"] < 0
    assert "before passes about 20.0%, and after about 94.0%" in finished.err
