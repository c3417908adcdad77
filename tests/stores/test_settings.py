"""Settings are checked when they are made, and run.json and progress.json when they are read."""

import json
import math
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import pytest

from fceval_core import FcevalError
from fceval_core.model.spec import ModelSpec, Rewording, RunSpec, ScoringOptions, Selection, Treatment
from fceval_core.store import folder
from fceval_core.store.folder import Progress, Run
from fceval_core.suites import open_suite

MODEL = ModelSpec(name="openai:m")
SPEC = RunSpec(selection=Selection(suite="sample"), model=MODEL)


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        (MODEL, {"temperature": 2.5}, "The temperature must be a number from 0 to 2, not 2.5."),
        (MODEL, {"temperature": math.nan}, "The temperature must be a number from 0 to 2, not nan."),
        (MODEL, {"temperature": True}, "The temperature must be a number from 0 to 2, not True."),
        (MODEL, {"temperature": Decimal(1)}, "The temperature must be a number from 0 to 2, not Decimal('1')."),
        (MODEL, {"timeout": None}, "The time-out must be a number from 0.01 to 86400, not None."),
        (MODEL, {"max_tokens": "5"}, "The token limit must be a whole number of at least 1, not '5'."),
        (MODEL, {"max_retries": -1}, "The number of retries must be a whole number of at least 0, not -1."),
        (SPEC, {"rollouts": 1.0}, "The number of rollouts must be a whole number of at least 1, not 1.0."),
        (SPEC, {"concurrency": True}, "The concurrency must be a whole number of at least 1, not True."),
        (SPEC, {"max_cost": -1}, "The cost cap must be a number of at least 0, not -1."),
        (SPEC, {"max_cost": math.nan}, "The cost cap must be a number of at least 0, not nan."),
        (SPEC.selection, {"size": 0}, "The number of cases must be a whole number of at least 1, not 0."),
        (Treatment(), {"max_turns": 11}, "The number of turns can be 10 at most, not 11."),
        (ScoringOptions(), {"tolerance": 2}, "The tolerance must be a number from 0 to 1, not 2."),
    ],
)
def test_a_bad_setting_is_named(settings, change, message):
    with pytest.raises(FcevalError) as refusal:
        replace(settings, **change)
    assert str(refusal.value) == message


def test_every_setting_reads_back():
    odd = "half a pair \ud83d"
    rewording = Rewording(tool="t", argument=None, before=odd, after="b")
    spec = RunSpec(
        selection=Selection(suite="sample", arguments={"seed": 2**70}, categories=(odd,), size="all"),
        model=replace(MODEL, temperature=0, mode="generated"),
        treatment=Treatment(system_prompt=odd, writer=MODEL, rewordings=(rewording,)),
        max_cost=math.inf,
    )
    run = folder.create(spec, open_suite("sample"), [], pool={odd: 3}, notes=[odd])
    assert Run.load(run.path) == run
    assert run.progress().notes == [odd]


def test_none_for_an_option_of_evaluate_reads_back_as_its_default():
    spec = replace(
        SPEC,
        model=replace(MODEL, cache=None),
        scoring=ScoringOptions(exact_strings=None),
        treatment=Treatment(system_prompt=None),
    )
    assert Run.load(folder.create(spec, open_suite("sample"), []).path).spec == SPEC


@pytest.mark.parametrize("damage", [{"cases": "many"}, {"origin": "?"}, {"created": "2027-01-01"}, {"spec": {}}])
def test_a_value_of_the_wrong_kind_marks_the_run_as_damaged(damage):
    path = folder.create(SPEC, open_suite("sample"), []).path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(FcevalError, match=r"run\.json is damaged"):
        Run.load(path.parent)


@pytest.mark.parametrize("text", ['{"done": null}', '{"notes": [1]}', '{"status": "?"}', "[]"])
def test_progress_of_the_wrong_kind_counts_as_interrupted(text):
    run = folder.create(SPEC, open_suite("sample"), [])
    (run.path / "progress.json").write_text(text)
    assert run.progress() == Progress(status="interrupted")


def test_help_does_without_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "fceval_core.cli", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "fceval_core.model.spec" in imported
    assert "pydantic" not in imported
