"""What pages remember must equal what a fresh reading gives."""

import random
import shutil
from dataclasses import replace

import pytest

from fceval_core.analysis import case_detail, overlap, search
from fceval_core.analysis.search import Filter
from fceval_core.analysis.summary import summarise
from fceval_core.model.case import Call
from fceval_core.query import cache, live, tables
from fceval_core.reviews import log
from fceval_core.runs import control
from fceval_core.store import database, ledger, snapshot
from fceval_core.store.folder import Run
from tests.support import reviewing, ride_cases, rides, scored, write_lines

EVERYTHING = "SELECT * FROM attempts JOIN cases USING (run, case_key) ORDER BY case_key, rollout"


@pytest.fixture
def run(fceval):
    write_lines("cases.jsonl", ride_cases(10))
    return scored(fceval, "a", rides([1, 2]))


@pytest.fixture
def lines(run, monkeypatch):
    """The run's verdicts, of which none has been written yet."""
    monkeypatch.setattr(Run, "has_just_reported", lambda run: True)
    with ledger.open_ledger(run):
        pass
    written = run.verdicts_file.read_bytes().splitlines(keepends=True)
    run.verdicts_file.write_bytes(b"")
    return written


def append(run, data):
    with run.verdicts_file.open("ab") as file:
        file.write(data)


def as_a_new_process():
    cache._recent.clear()


def test_a_live_run_reads_the_same_in_a_page_however_it_is_written(run, lines):
    again = lines[1].replace(b'"passed":false', b'"passed":true').replace(b'"journal_offset":', b'"journal_offset":9')
    rng, whole = random.Random(0), b"".join([*lines[:5], b"not JSON\n", again, *lines[5:]])
    while whole:
        size = rng.randint(1, 900)
        append(run, whole[:size])
        whole = whole[size:]
        if whole[:1] != b"\n":  # a line that lacks only its end is not yet shown in a page
            with live.held({}):
                shown = tables.query([run], EVERYTHING)
            assert shown == tables.query([run], EVERYTHING)
    assert [row["passed"] for row in shown].count(True) == 9


def test_a_moment_holds_while_the_run_goes_on_and_gives_way_when_it_ends(run, lines):
    def cases(moment):
        with live.held(moment):
            return search.list_cases([run], Filter(show="all"), 5).total, summarise(run).cases

    append(run, b"".join(lines[:3]))
    assert cases(early := {}) == (3, 3)
    append(run, b"".join(lines[3:]))
    assert (cases({}), cases(early)) == ((10, 10), (3, 3))
    run.verdicts_file.write_bytes(b"".join(reversed(lines[1:])) * 2)  # written anew, under the same inode
    assert cases({}) == (9, 9)
    control.rescore(run)
    assert cases(early) == (10, 10)
    assert not database.execute("FROM duckdb_tables() WHERE table_name = $name", {"name": early.popitem()[1].table})


def test_a_summary_outlives_the_process(run, monkeypatch):
    action, attempt = reviewing(run, "c1")
    action.label(attempt, "fine")
    before = summarise(run)
    copy = Run.load(shutil.copytree(run.path, run.path.with_name("copy")))
    as_a_new_process()
    monkeypatch.setattr(tables, "_ask", lambda *asked, **more: pytest.fail("it was worked out again"))
    assert summarise(run) == summarise(copy) == before
    assert before.total.passed == 9


def test_a_summary_follows_new_rules_and_survives_a_damaged_memo(run):
    assert summarise(run).total.passed == 8
    for damage in (b"", b"[]", b'{"other": 1}', b"\xff"):
        for name in ("summary", "facts"):
            (path := run.memo_folder / f"{name}.json").read_bytes()
            path.write_bytes(damage)
        as_a_new_process()
        assert summarise(run).total.passed == 8
    stored = [each.case for each in snapshot.read(run.cases_file)]
    snapshot.write(run.cases_file, [replace(case, answers="any") for case in stored], run.suite())
    control.rescore(run)
    assert summarise(run).total.passed == 10


def test_pages_follow_every_review(fceval, run):
    runs, rng = [run, scored(fceval, "b", rides([2, 3], value=-2))], random.Random(1)

    def everything(case_id):
        figures = [*map(summarise, runs), *overlap.summaries(runs)]
        page = search.list_cases(runs, Filter(), 2, case_id)
        (found,) = case_detail.load(runs, [page.order[page.current]], page.nearby)
        return figures, page, found.answers, search.models_against_truth(runs, found.stored.key, page.nearby)

    seen = []
    for step in range(8):
        case_id = f"c{rng.randint(1, 3)}"
        action, attempt = reviewing(rng.choice(runs), case_id)
        if step % 4 == 0:
            action.edit(
                (Call(name="get_ride", arguments={"seats": -1 - step // 4}),), (), action.correction(log.read())
            )
        elif step % 4 == 3:
            action.exclude()
        else:
            action.label(attempt, rng.choice(["fine", "wrong"]))
        with live.held({}):
            seen.append(everything(case_id))
        as_a_new_process()
        for each in runs:
            shutil.rmtree(each.memo_folder)
        assert seen[-1] == everything(case_id)
    assert len({figures[0].total for figures, *_ in seen}) > 2
