"""Runs are compared under one set of rules, and keep their earlier figures."""

import itertools
from dataclasses import replace
from pathlib import Path

import pytest

from fceval_core import storage
from fceval_core.analysis.summary import summarise
from fceval_core.experiments import rescoring
from fceval_core.model.rules import Rules
from fceval_core.query import same_rules, tables
from fceval_core.store import folder
from tests.figures.support import (
    ANY_TEXT,
    MEANS,
    NO_WIPING,
    exact,
    gate,
    listed,
    record_of,
    reworded,
    rules_file,
    stored,
    wiping,
    write_cases,
    wrong,
)
from tests.support import call, reviewing

REWORDING = dict.fromkeys(range(8), reworded)


@pytest.fixture(autouse=True)
def cases():
    write_cases()


def test_a_newer_rule_reaches_the_baseline(fceval):
    old = stored(fceval, "old", REWORDING)
    stored(fceval, "new", REWORDING, rules=ANY_TEXT)
    kept = {path: path.read_bytes() for path in storage.home().rglob("*") if path.is_file()}
    done = fceval("compare", "old", "new", "--json")
    assert done.record["baseline_rate"] == 1
    assert done.record["fixed"] == 0
    assert done.record["rules"] == ANY_TEXT
    assert "both are judged by the rules of new" in done.err
    assert "different settings" not in done.err
    assert {path: path.read_bytes() for path in storage.home().rglob("*") if path.is_file()} == kept
    assert record_of(fceval, old)["passed"] == 2


def test_a_run_without_rules_does_not_lift_a_ban(fceval):
    runs = [stored(fceval, "old", rules=NO_WIPING), stored(fceval, "new", {4: wiping})]
    done = gate(fceval, "old", "new", "--json")
    assert done.code == 1
    assert done.record["critical_failures"] == ["c4"]
    assert listed(runs, "critical", of=1) == ["c4"]


def test_a_ban_holds_until_the_baseline_is_scored_without_it(fceval):
    stored(fceval, "old", rules=NO_WIPING)
    stored(fceval, "new", {4: wiping}, rules=ANY_TEXT)
    done = gate(fceval, "old", "new")
    assert done.code == 1
    assert "The rules of old also forbid wipe, and that holds here too." in done.err
    fceval("rescore", "old", *rules_file(ANY_TEXT))
    assert gate(fceval, "old", "new").code == 0


def test_a_newer_baseline_does_not_lift_the_candidates_ban(fceval):
    stored(fceval, "branch", {4: wiping}, rules=NO_WIPING)
    stored(fceval, "main", rules=ANY_TEXT)
    done = gate(fceval, "main", "branch", "--json")
    assert done.code == 1
    assert done.record["critical_failures"] == ["c4"]


def test_rules_count_from_when_they_were_given(fceval, judge):
    stored(fceval, "old")
    stored(fceval, "new", rules=ANY_TEXT)
    fceval("rescore", "old", *rules_file(NO_WIPING))
    assert fceval("compare", "old", "new", "--json").record["rules"] == NO_WIPING
    fceval("rescore", "new", "--judge", judge.model)
    assert fceval("compare", "old", "new", "--json").record["rules"] == NO_WIPING


def test_what_has_not_been_judged_is_pending_until_it_has(fceval, judge):
    old = stored(fceval, "old", {0: reworded, 1: reworded})
    stored(fceval, "new", {0: reworded}, rules=MEANS, options=["--judge", judge.model])
    done = gate(fceval, "old", "new", "--json")
    assert done.code == 3
    assert done.record["pending"] == {"baseline": 1, "candidate": 0}
    assert f"fceval rescore {old.id} --judge {judge.model} --rules FILE" in done.err
    assert len(judge.seen) == 1
    stored(fceval, "third", {1: reworded}, rules=MEANS, options=["--judge", judge.model])
    done = gate(fceval, "old", "new", "--json")
    assert done.code == 0
    assert done.record["rests_on_judge"] == {"baseline": 2, "candidate": 1}


def test_runs_with_one_file_of_checks_keep_their_own_answers(fceval):
    checked = {"arguments": {"add_note": {"text": {"check": "mentions_a_box"}}}}
    Path("checks.py").write_text("def mentions_a_box(value, arguments):\n    return 'box' in value\n")
    stored(fceval, "old", {0: reworded}, rules=checked, options=["--checks", "checks.py"])
    stored(fceval, "new", rules=checked | NO_WIPING, options=["--checks", "checks.py"])
    assert gate(fceval, "old", "new").code == 0
    Path("checks.py").write_text("def mentions_a_box(value, arguments):\n    return value.startswith('box')\n")
    stored(fceval, "newer", rules=checked, options=["--checks", "checks.py"])
    done = gate(fceval, "old", "newer", "--json")
    assert done.code == 3
    assert done.record["pending"] == {"baseline": 1, "candidate": 0}
    fceval("rescore", "old", "--checks", "checks.py")
    assert gate(fceval, "old", "newer", "--json").record["fixed"] == 1


def test_reviews_are_laid_over_the_common_rules(fceval):
    old = stored(fceval, "old", {0: reworded, 1: wrong, 2: reworded})
    review, attempt = reviewing(old, "c1")
    review.accept(attempt)
    review, attempt = reviewing(old, "c2")
    review.label(attempt, "wrong")
    aligned, _ = same_rules.align([old, stored(fceval, "new", rules=ANY_TEXT)])
    assert summarise(aligned).total.passed == 9
    assert summarise(aligned).before_review.passed == 9
    assert listed([aligned], "failures", overturned=False) == ["c2"]
    assert summarise(old).total.passed == 8


def test_a_run_that_is_read_under_other_rules_is_never_saved_so(fceval):
    aligned, _ = same_rules.align([stored(fceval, "old"), stored(fceval, "new", rules=ANY_TEXT)])
    aligned.save()
    assert folder.find("old").scoring.rules == Rules()


RULE_SETS = [
    {},
    ANY_TEXT,
    NO_WIPING,
    {"read_only": ["peek"]},
    {"read_only": ["peek"], "forbidden": ["peek"]},
    {"arguments": {"*": {"order": "any"}}},
]


@pytest.mark.slow
def test_reading_under_other_rules_agrees_with_scoring_by_them(fceval):
    odd = {0: reworded, 1: wrong, 2: wiping, 3: lambda n: [call("peek"), *exact(n)], 4: lambda n: [call("peek")]}
    run = stored(fceval, "a", odd)
    options = [replace(run.spec.scoring, rules=Rules.from_record(rules)) for rules in RULE_SETS]
    sql = "SELECT case_id, passed, score, reason, faults, critical_failure FROM attempts ORDER BY case_id"
    scored, read = {}, {}
    for own, first in enumerate(options):
        run = rescoring.change_scoring(run, first)
        scored[own] = tables.query([run], sql)
        for other, second in enumerate(options):
            read[own, other] = tables.query([replace(run, read_under=second)], sql)
    for own, other in itertools.product(scored, scored):
        assert read[own, other] == scored[other], (RULE_SETS[own], RULE_SETS[other])


def test_the_earlier_figure_stays_visible(fceval):
    run = stored(fceval, "a", REWORDING)
    done = fceval("rescore", run.id, *rules_file(ANY_TEXT))
    assert "Under earlier rules 20.0% (2 of 10)" in " ".join(done.out.split())
    (earlier,) = record_of(fceval, run)["earlier_scorings"]
    assert earlier["pass_rate"] == 0.2
    assert earlier["rules"] == {}
    assert "the same replies passed 20.0% (2 of 10)" in fceval("export", run.id, "--format", "html").out
