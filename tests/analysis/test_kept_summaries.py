"""Summaries that are kept must equal those counted from the attempts."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from statistics import mean

import pytest

from fceval_core.analysis import overlap, summary
from fceval_core.analysis.summary import summarise
from fceval_core.errors import FcevalError
from fceval_core.model.case import Call
from fceval_core.query import tables
from fceval_core.reviews import actions, log
from fceval_core.runs import control
from tests.analysis.test_remembering import as_a_new_process
from tests.support import call, reviewing, ride_cases, rides, scored, write_lines


@pytest.fixture
def runs(fceval):
    """With two rollouts; with fewer cases; and with another truth for c1."""
    cases = ride_cases(6)
    write_lines("cases.jsonl", cases)
    write_lines("fewer.jsonl", cases[:3])
    write_lines("moved.jsonl", [cases[0], cases[1] | {"answers": [call("get_ride", seats=-1)]}, *cases[2:]])
    return [
        scored(fceval, "a", rides([1, 2], 6) + rides([2, 3], 6, value="two")),
        scored(fceval, "b", rides([0, 1], 3, value=-2), "fewer.jsonl"),
        scored(fceval, "c", rides([2, 3], 6), "moved.jsonl"),
    ]


def label(run, case_id, verdict):
    action, attempt = reviewing(run, case_id)
    return action.label(attempt, verdict)


def edit(run, case_id, seats):
    action, _ = reviewing(run, case_id)
    action.edit((Call(name="get_ride", arguments={"seats": seats}),), (), action.correction(log.read()))


def review_at_random(rng, runs):
    run = rng.choice(runs)
    case_id = f"c{rng.randrange(min(4, run.cases))}"
    action, attempt = reviewing(run, case_id)
    entries = [entry for history in log.read().history.values() for entry in history]
    steps = [
        *[lambda: action.label(attempt, rng.choice([*log.LABELS, None]))] * 2,
        lambda: edit(run, case_id, rng.choice([-1, -2])),
        lambda: action.accept(attempt),
        lambda: entries and actions.undo(rng.choice(entries)),
        *(action.exclude, action.restore, action.restore_truth, action.flag),
    ]
    with suppress(FcevalError):  # such as an edit that changes nothing
        rng.choice(steps)()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_any_series_of_reviews(runs, seed):
    rng, seen = random.Random(seed), set()
    for _ in range(12):
        for _ in range(rng.randint(1, 3)):
            review_at_random(rng, runs)
        if rng.random() < 0.3:
            as_a_new_process()
        summary.prepare(asked := rng.sample(runs, rng.randint(2, 3)))  # so that runs fall behind by different amounts
        for run in asked:
            kept, rows = summarise(run), tables.query([run], "FROM attempts")
            assert kept == overlap.summaries([run])[0]
            assert (kept.total.passed, kept.total.scored) == (sum(row["passed"] for row in rows), len(rows))
            assert kept.score == (pytest.approx(mean(row["score"] for row in rows)) if rows else None)
            assert kept.faults == Counter(fault for row in rows if not row["passed"] for fault in row["faults"])
            seen.add((run.label, kept.total))
    assert len(seen) > 6


def test_shared_cases_are_counted_as_a_comparison_sees_them(runs):
    rng, seen = random.Random(0), set()
    moving = [lambda: label(runs[2], "c2", "fine"), reviewing(runs[1], "c0")[0].exclude]
    for step in [*moving, *[lambda: review_at_random(rng, runs)] * 6]:
        for reviewed in (False, True):
            rows = tables.query(runs, "FROM attempts WHERE case_id IN ('c0', 'c1', 'c2')", reviewed=reviewed)
            for position, shared in enumerate(overlap.summaries(runs, reviewed)):
                own = [row for row in rows if row["run"] == position]
                assert (shared.total.passed, shared.total.scored) == (sum(row["passed"] for row in own), len(own))
                assert shared.faults == Counter(fault for row in own if not row["passed"] for fault in row["faults"])
                assert shared.before_review == replace(overlap.summaries(runs, False)[position].total, cases=0)
                seen.add((position, shared.total))
        step()
    assert len(seen) > 6


def test_only_the_runs_that_a_review_touches_are_read_and_in_one_query(runs, monkeypatch):
    label(runs[0], "c1", "fine")
    summary.prepare(runs)
    label(runs[0], "c2", "fine")
    as_a_new_process()
    read, ask = [], tables._ask
    monkeypatch.setattr(tables, "_ask", lambda asked, *rest, **more: read.append(asked) or ask(asked, *rest, **more))
    summary.prepare(runs)
    assert [summarise(run).total.passed for run in runs] == [10, 1, 4]
    assert read == [[runs[0], runs[2]]]


def test_another_reply_at_the_same_place_in_the_journal_is_judged_anew(fceval):
    write_lines("cases.jsonl", ride_cases(1))
    run, other = (scored(fceval, name, rides([0], 1, value)) for name, value in (("a", -1), ("b", -2)))
    edit(run, "c0", -1)
    assert summarise(run).total.passed == 1
    run.journal_file.write_bytes(other.journal_file.read_bytes())
    control.rescore(run)
    assert summarise(run).total.passed == 0


def test_a_log_that_is_replaced_or_removed(runs):
    label(runs[0], "c1", "fine")
    assert summarise(runs[0]).total.passed == 9
    log.path().write_bytes(log.path().read_bytes().replace(b'"fine"', b'"wrong"') * 2)
    as_a_new_process()
    assert summarise(runs[0]).total.passed == 8
    log.path().unlink()
    label(runs[0], "c0", "wrong")
    assert summarise(runs[0]).total.passed == 6


def test_what_could_not_be_scored_again_is_not_kept(runs):
    run = runs[0]
    edit(run, "c2", -1)
    whole = run.journal_file.read_bytes()
    run.journal_file.write_bytes(b"?" * len(whole))
    assert summarise(run).total.errored == 2
    run.journal_file.write_bytes(whole)
    label(run, "c1", "fine")
    assert (summarise(run).total.passed, summarise(run).total.errored) == (10, 0)
