"""Previewing, applying and undoing a change of a suite's rules."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from fceval_core import FcevalError, storage
from fceval_core.analysis import ruled_suites
from fceval_core.analysis.rule_preview import Count, preview
from fceval_core.analysis.ruled_suites import Edit
from fceval_core.experiments import launch
from fceval_core.experiments.rule_changes import RulesChangedError, apply, undo, undoable
from fceval_core.model.case import Call
from fceval_core.model.rules import NO_RULES, Rules
from fceval_core.model.spec import ModelSpec
from fceval_core.runs import control
from fceval_core.store import folder
from fceval_core.store.ledger import locked
from fceval_core.suites import open_suite, rule_book, saved
from tests.fake_provider import Says
from tests.rules.desk import figure, notes_run, rules_of, score, write_notes
from tests.support import call, reviewing, write_lines

ANY_TEXT = Rules(arguments={"add_note": {"text": "any"}})
BY_MEANING = Rules(arguments={"add_note": {"text": "means"}})
NO_WIPING = Rules(forbidden=("wipe",))


@pytest.fixture
def run(fceval):
    write_notes()
    return notes_run(fceval)


def change(run, rules, **more):
    return apply(ruled_suites.of_run(run), Edit(rules=rules, **more))


def previewed(run, rules, **more):
    return preview(ruled_suites.of_run(run), Edit(rules=rules, **more))


def stored_files():
    files = (path for path in storage.home().rglob("*") if path.is_file() and path.parent.name != "memo")
    return {path: path.read_bytes() for path in files}


def test_a_preview_names_the_replies_that_change_and_writes_nothing(run):
    before = stored_files()
    (found,) = previewed(run, ANY_TEXT).runs
    assert [(reply.case_id, reply.after) for reply in found.changed] == [("n1", "passes"), ("n2", "passes")]
    assert found.before == Count(passed=1, scored=4)
    assert found.after == Count(passed=3, scored=4)
    assert stored_files() == before


def test_a_preview_shows_what_would_fail_and_what_would_wait(run, provider):
    stricter = Rules(arguments={"add_note": {"text": {"contains": "crushed"}}})
    assert {reply.case_id: reply.after for reply in previewed(run, stricter).changed} == {"n0": "fails", "n2": "passes"}
    found = previewed(run, BY_MEANING, judge=ModelSpec(name="openai:judge", base_url=provider.url))
    assert found.runs[0].after == Count(passed=1, scored=2, waiting=2)
    assert not provider.seen


def test_a_preview_gives_the_figure_that_pages_show_afterwards_with_reviews(run):
    review, attempt = reviewing(run, "n1")
    review.label(attempt, "wrong")
    review, attempt = reviewing(run, "n3")
    review.label(attempt, "fine")
    (found,) = previewed(run, ANY_TEXT).runs
    assert (found.before.passed, found.before.scored) == figure(run)
    assert [reply.case_id for reply in found.changed] == ["n2"]
    change(run, ANY_TEXT)
    assert (found.after.passed, found.after.scored) == figure(run)


def test_a_preview_judges_by_a_corrected_truth(run):
    review, _ = reviewing(run, "n3")
    review.edit((Call(name="add_note", arguments={"order_id": "A-33", "text": "the box was damaged"}),), (), None)
    (found,) = previewed(run, ANY_TEXT).runs
    change(run, ANY_TEXT)
    assert (found.after.passed, found.after.scored) == figure(run) == (4, 4)


def test_a_preview_refuses_a_runaway_regex(fceval):
    replies = write_lines(
        "long.jsonl", [{"id": "n0", "calls": [call("add_note", order_id="A-0", text="a" * 60 + "!")]}]
    )
    run = score(fceval, write_notes(), replies)
    with pytest.raises(FcevalError, match="Case n0 cannot be scored"):
        previewed(run, Rules(arguments={"add_note": {"text": {"regex": "^(a|aa)+$"}}}))


def test_a_preview_that_is_cut_short_gives_no_new_figure(run):
    found = preview(ruled_suites.of_run(run), Edit(rules=ANY_TEXT), most_scanned=2)
    assert found.scanned == 2
    assert found.at_stake == 4
    assert found.runs[0].after is None


def test_a_preview_reads_only_the_replies_that_call_the_tool(run):
    (found,) = previewed(run, NO_WIPING).runs
    assert found.scanned == 0
    assert found.after == found.before


def test_applying_rescores_runs_and_twins_without_the_model(fceval, provider):
    write_notes()
    provider.answer = lambda seen: Says([("add_note", {"order_id": "A-1", "text": "a crushed box"})])
    record = fceval("run", "notes.json", "-m", "openai:m", "--base-url", provider.url, "--json").record
    run = folder.find(record["run_id"])
    twin = launch.create_twin(run, "typos")
    control.execute(twin)
    requests = len(provider.seen)
    assert len(change(run, ANY_TEXT).rescored) == 2
    assert figure(run) == figure(twin) == (1, 4)
    assert folder.find(run.id).earlier_scorings[0].passed == 0
    assert len(provider.seen) == requests


def test_later_runs_get_the_rules_until_the_file_has_others(run, fceval):
    change(run, ANY_TEXT)
    later = notes_run(fceval)
    assert figure(later) == (3, 4)
    assert rule_book.FROM_THE_BROWSER in later.progress().notes
    write_notes(rules=NO_WIPING.record())
    latest = notes_run(fceval)
    assert rules_of(latest) == NO_WIPING
    assert rule_book.GAVE_WAY in latest.progress().notes
    assert ruled_suites.of_run(run).rules == NO_WIPING
    assert undoable(ruled_suites.of_run(run)) is None


@pytest.mark.parametrize("is_old", [False, True])
def test_two_files_of_one_name_share_no_rules(fceval, monkeypatch, tmp_path, is_old):
    runs = []
    for name in ("ours", "theirs", "ours"):
        monkeypatch.chdir(tmp_path)
        write_notes(f"{name}/notes.json")
        monkeypatch.chdir(name)
        runs.append(notes_run(fceval))
    if is_old:
        for each in runs[:2]:
            replace(each, place="").save()
    monkeypatch.chdir(tmp_path)
    change(runs[0], ANY_TEXT)
    assert [figure(each) for each in runs] == [(3, 4), (1, 4), (3, 4)]
    assert rule_book.in_force(open_suite("ours/notes.json")) == ANY_TEXT
    assert rule_book.in_force(open_suite("theirs/notes.json")) == NO_RULES


def test_rules_can_be_changed_after_the_file_has_gone(run):
    Path("notes.json").unlink()
    change(run, ANY_TEXT)
    assert figure(run) == (3, 4)
    assert rule_book.in_force(open_suite(write_notes())) == ANY_TEXT


def test_a_data_set_keeps_its_rules_in_its_versions():
    saved.replace_all("notes", open_suite(write_notes()).cases())
    apply(ruled_suites.at("saved:notes"), Edit(rules=BY_MEANING))
    assert open_suite("saved:notes").rules() == BY_MEANING
    undo(ruled_suites.at("saved:notes"))
    assert [open_suite("saved:notes", {"version": n}).rules() for n in (1, 2, 3)] == [NO_RULES, BY_MEANING, NO_RULES]


def test_a_run_keeps_the_rules_that_it_was_given_unless_told_otherwise(run, fceval):
    Path("strict.json").write_text(json.dumps(NO_WIPING.record()))
    own = notes_run(fceval, "--rules", "strict.json")
    assert [subject.tool for subject in previewed(run, ANY_TEXT).runs[0].keeps] == ["wipe"]
    change(run, ANY_TEXT)
    assert rules_of(own) == replace(ANY_TEXT, forbidden=("wipe",))
    assert [subject.tool for subject in previewed(run, ANY_TEXT, drops_runs_own_rules=True).runs[0].loses] == ["wipe"]
    change(run, ANY_TEXT, drops_runs_own_rules=True)
    assert rules_of(own) == ANY_TEXT
    undo(ruled_suites.of_run(run))
    undo(ruled_suites.of_run(run))
    assert rules_of(own) == NO_WIPING
    assert rules_of(run) == NO_RULES


def test_undo_reaches_runs_that_were_made_since(run, fceval):
    change(run, ANY_TEXT)
    later, seen = notes_run(fceval), ruled_suites.of_run(run)
    undo(seen)
    assert figure(run) == figure(later) == (1, 4)
    assert rule_book.in_force(open_suite("notes.json")) == NO_RULES
    assert not undo(seen).rescored
    assert undoable(ruled_suites.of_run(run)) is None


def test_a_double_click_applies_once(run):
    seen = ruled_suites.of_run(run)
    apply(seen, Edit(rules=ANY_TEXT))
    assert not apply(seen, Edit(rules=ANY_TEXT)).rescored
    assert len(ruled_suites.of_run(run).book.changes) == 1
    assert len(folder.find(run.id).earlier_scorings) == 1


def test_a_colleagues_change_is_not_overwritten(run):
    change(run, ANY_TEXT)
    seen = ruled_suites.of_run(run)
    apply(seen, Edit(rules=NO_WIPING), by="Ada")
    with pytest.raises(RulesChangedError, match="Ada has just changed"):
        apply(seen, Edit(rules=NO_RULES))
    with pytest.raises(RulesChangedError):
        undo(seen)
    assert rules_of(run) == NO_WIPING


def test_a_live_run_is_named_and_catches_up_later(run):
    change(run, NO_WIPING)
    done = run.progress()
    with locked(run):
        run.report(replace(done, status="running"))
        assert "still running" in previewed(run, ANY_TEXT).runs[0].problem
        assert list(change(run, ANY_TEXT).left) == [run.id]
        run.report(done)
    change(run, ANY_TEXT)
    assert rules_of(run) == ANY_TEXT
    assert len(ruled_suites.of_run(run).book.changes) == 2


def test_a_damaged_run_is_named_and_the_others_are_rescored(run, fceval):
    damaged = notes_run(fceval)
    damaged.cases_file.write_bytes(b"torn")
    assert "damaged" in previewed(run, ANY_TEXT).runs[0].problem
    assert "damaged" in change(run, ANY_TEXT).left[damaged.id]
    assert rules_of(damaged) == NO_RULES
    assert figure(run) == (3, 4)


def test_rules_that_need_a_judge_are_not_saved_without_one(run):
    assert previewed(run, BY_MEANING).lacks_judge
    with pytest.raises(FcevalError, match="takes a judge"):
        change(run, BY_MEANING)
    assert ruled_suites.of_run(run).rules == NO_RULES


def test_a_read_only_store_takes_no_change(run, monkeypatch):
    monkeypatch.setenv("FCEVAL_READ_ONLY", "1")
    with pytest.raises(FcevalError, match="read-only"):
        change(run, ANY_TEXT)
    assert figure(run) == (1, 4)
