"""Users' checks, through real runs."""

import json
import subprocess
from pathlib import Path

import pytest

from fceval_core import FcevalError, evaluate
from fceval_core.judging import checks
from fceval_core.runs import control
from fceval_core.store import folder, judgements
from tests.fake_provider import error
from tests.judging.support import note_cases, reworded, reworded_replies, running
from tests.support import COMMAND, read_lines, wait_until

RIGHT = "def known(value, arguments):\n    return '999' not in value\n"
COUNTING = "open('loaded', 'a').write('x')\n" + RIGHT


@pytest.fixture
def model(provider):
    provider.answer = reworded
    note_cases(truth=lambda n: {"$expect": {"check": "known"}})
    return provider


def with_checks(source):
    Path("checks.py").write_text(source)
    return ["--checks", "checks.py"]


def failing_on_the_first(statement):
    body = f"    if value.endswith(' 0'):\n        {statement}\n    return True"
    return f"import os, sys\ndef known(value, arguments):\n{body}"


def test_a_check_decides_and_is_recorded(fceval, model):
    done = fceval(*running(model, *with_checks(RIGHT)))
    assert done.code == 0
    assert done.record["passed"] == 2
    assert {line["by"] for line in read_lines(judgements.path())} == {"known"}


def test_score_and_evaluate_take_checks(fceval, model):
    assert fceval("score", "cases.jsonl", reworded_replies(), *with_checks(RIGHT), "--json").record["passed"] == 2
    assert evaluate("cases.jsonl", "openai:m", base_url=model.url, checks=Path("checks.py")).passed == 2


def test_a_check_gets_copies_of_the_value_and_the_arguments(fceval, model):
    source = "def known(value, arguments):\n    return arguments.pop('text') == value"
    done = fceval(*running(model, *with_checks(source)))
    assert done.record["passed"] == 4
    assert "Please refund" in fceval("export", done.record["run_id"], "--format", "jsonl").out


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("raise KeyError('order')", "raised KeyError"),
        ("sys.exit(0)", "raised SystemExit"),
        ("os._exit(0)", "ended its process"),
        ("input()", "raised EOFError"),
        ("while True: pass", "ran for over 2 s"),
        ("return None", "returned None"),
        ("return 'False'", "the type str"),
        ("return (False, 'why')", "the type tuple"),
        ("return 1", "the type int"),
    ],
)
def test_a_check_that_misbehaves_leaves_only_its_attempt_pending(fceval, model, monkeypatch, statement, cause):
    monkeypatch.setattr(checks, "CHECK_SECONDS", 2)
    done = fceval(*running(model, "-c", 1, *with_checks(failing_on_the_first(statement))))
    progress = folder.find(done.record["run_id"]).progress()
    assert done.code == 3
    assert progress.pending == 1
    assert progress.passed == 3
    assert "case c0" in done.err
    assert cause in done.err
    assert "returns True or False" in done.err


def test_a_check_that_always_hangs_is_not_waited_for_every_time(fceval, model, monkeypatch):
    monkeypatch.setattr(checks, "CHECK_SECONDS", 0.3)
    note_cases(12, truth=lambda n: {"$expect": {"check": "known"}})
    done = fceval(*running(model, *with_checks("import time\ndef known(value, arguments):\n    time.sleep(60)")))
    assert done.record["scored"] == 0
    assert "was not called again after it had hung 3 times" in done.err


@pytest.mark.slow
def test_what_a_check_prints_stays_out_of_the_results(model):
    source = (
        "import os\nprint('loading')\ndef known(v, a):\n    print('said')\n    os.write(1, b'raw')\n    return True"
    )
    done = subprocess.run([*COMMAND, *running(model, *with_checks(source))], capture_output=True, check=True)
    assert json.loads(done.stdout)["passed"] == 4
    assert b"said" in done.stderr


def test_resume_takes_up_a_check_that_has_been_mended(fceval, model):
    run_id = fceval(*running(model, *with_checks(failing_on_the_first("1 / 0")))).record["run_id"]
    with_checks(RIGHT)
    done = fceval("resume", run_id, "--json")
    assert done.code == 0
    assert done.record["passed"] == 2
    assert len(model.seen) == 4


def test_each_run_and_rescore_sees_the_code_that_a_check_imports_as_it_is_now(fceval, model):
    Path("limits.py").write_text("ANSWER = 1 > 0")
    arguments = with_checks("import limits\ndef known(value, arguments):\n    return limits.ANSWER")
    first = fceval(*running(model, *arguments)).record
    Path("limits.py").write_text("ANSWER = 1 < 0")
    assert fceval(*running(model, *arguments)).record["passed"] == 0
    assert control.rescore(folder.find(first["run_id"])).progress().passed == 4
    assert fceval("rescore", first["run_id"], "--json").record["passed"] == 0


def test_an_earlier_answer_does_not_stand_in_for_a_check_that_now_fails(fceval, model):
    Path("limits.py").write_text("ANSWER = True")
    arguments = with_checks("import limits\ndef known(value, arguments):\n    return limits.ANSWER")
    run_id = fceval(*running(model, *arguments)).record["run_id"]
    Path("limits.py").write_text("")
    done = fceval("rescore", run_id, "--json")
    assert done.code == 3
    assert done.record["passed"] == 0


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, "Case c0 names the check known"),
        ("def other(value, arguments): ...", "Case c0 names the check known, but checks.py has other"),
        ("known = 3", "has no function"),
        ("def known(:", "SyntaxError"),
        ("import sys; sys.exit()", "SystemExit"),
    ],
)
def test_a_check_that_is_lacking_stops_the_command_before_it_sends_or_stores(fceval, model, source, words):
    arguments = with_checks(source) if source else []
    for command in (running(model), ["score", "cases.jsonl", reworded_replies()]):
        done = fceval(*command, *arguments)
        assert done.code == 2
        assert words in done.err
    assert not model.seen
    assert folder.list_runs() == ([], [])


def test_a_file_of_checks_that_has_gone_leaves_the_run_as_it_was(fceval, model):
    run_id = fceval(*running(model, *with_checks(RIGHT))).record["run_id"]
    Path("checks.py").rename("moved.py")
    done = fceval("rescore", run_id)
    assert done.code == 2
    assert "--checks" in done.err
    assert folder.find(run_id).progress().passed == 2
    assert fceval("rescore", run_id, "--checks", "moved.py").code == 0


def test_reading_or_repairing_a_run_loads_no_checks(fceval, model):
    run = folder.find(fceval(*running(model, *with_checks(COUNTING))).record["run_id"])
    Path("loaded").unlink()
    run.database_file.write_bytes(b"damaged")
    assert sum(each["passed"] for each in fceval("export", run.id, "--format", "jsonl").records) == 2
    assert not Path("loaded").exists()


@pytest.mark.slow
def test_the_dashboards_worker_never_loads_checks_and_names_the_command(fceval, model):
    model.answer = lambda seen: error(400, "No.")
    run = folder.find(fceval(*running(model, *with_checks(COUNTING))).record["run_id"])
    Path("loaded").unlink()
    model.answer = reworded
    control.prepare_to_resume(run)
    control.detach([run])
    wait_until(lambda: not run.progress().active)
    assert run.progress().pending == 4
    assert f"fceval resume {run.id}" in run.progress().notes[0]
    with pytest.raises(FcevalError, match=f"fceval resume {run.id}"):
        control.prepare_to_resume(run)
    assert control.ask_in_background([run]) == []
    assert not Path("loaded").exists()
    assert fceval("resume", run.id, "--json").record["passed"] == 2


def test_a_check_that_says_no_spares_the_judge(fceval, model, judge):
    note_cases(truth=lambda n: {"$expect": {"check": "known", "means": f"refund order {n}"}})
    assert fceval(*running(model, *with_checks(RIGHT), "--judge", judge.model)).record["passed"] == 2
    assert len(judge.seen) == 2
