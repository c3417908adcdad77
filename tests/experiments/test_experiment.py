"""An experiment is checked, priced and created as a whole."""

import subprocess
from dataclasses import replace

import pytest

from fceval_core import FcevalError
from fceval_core.experiments import experiment, launch
from fceval_core.experiments.experiment import Experiment, Variant
from fceval_core.model.spec import ModelSpec, Selection
from fceval_core.runs import control
from fceval_core.store import folder
from fceval_core.ui.new_run.launch import LaunchOnce
from tests.fake_provider import Says, error
from tests.support import ride_cases, wait_until, write_lines


@pytest.fixture
def two_models(provider):
    write_lines("cases.jsonl", ride_cases(4))
    return Experiment(
        cases=experiment.choose_cases(Selection(suite="cases.jsonl"), "native"),
        variants=[Variant(model=ModelSpec(name=f"openai:{name}", base_url=provider.url)) for name in "ab"],
        twins=["distractors"],
    )


@pytest.fixture
def detached(monkeypatch):
    """The runs of each process that would have been started."""
    started = []
    monkeypatch.setattr(control, "detach", lambda runs, typed: started.append(runs))
    return started


def test_checking_and_pricing_create_and_send_nothing(two_models, provider):
    plan = experiment.check(replace(two_models, rollouts=3))
    assert [estimate.requests for estimate in plan.estimates([])] == [12, 12]
    assert folder.list_runs()[0] == []
    assert provider.seen == []


def test_one_variant_that_cannot_be_called_fails_the_check(two_models):
    variants = [*two_models.variants, Variant(model=ModelSpec(name="anthropic:m"))]
    with pytest.raises(FcevalError, match="ANTHROPIC_API_KEY"):
        experiment.check(replace(two_models, variants=variants))


def test_no_run_is_left_if_a_later_one_cannot_be_created(two_models, monkeypatch, detached):
    create = folder.create

    def create_all_but_b(spec, *arguments, **options):
        if spec.model.name == "openai:b":
            assert len(folder.list_runs()[0]) == 2
            raise OSError("No space left on device")
        return create(spec, *arguments, **options)

    monkeypatch.setattr(folder, "create", create_all_but_b)
    with pytest.raises(OSError, match="No space"):
        launch.start_detached(experiment.check(two_models), None)
    assert list(folder.root().iterdir()) == []
    assert detached == []


def test_no_run_is_left_if_their_process_cannot_start(two_models, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("Too many processes")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(OSError, match="Too many"):
        launch.start_detached(experiment.check(two_models), None)
    assert list(folder.root().iterdir()) == []


def test_one_detached_process_works_on_all_the_runs(two_models, provider):
    provider.answer = lambda seen: error(402, "No credit") if seen.body["model"] == "a" else Says(text="No.")
    runs = launch.start_detached(experiment.check(replace(two_models, concurrency=1)), None).runs
    wait_until(lambda: not any(run.progress().active for run in runs))
    assert [run.progress().status for run in runs] == ["stopped", "stopped", "completed", "completed"]
    assert "It was not started, as openai:a did not finish" in runs[1].progress().message
    assert len(list(folder.root().glob("*/worker.log"))) == 1
    provider.answer = lambda seen: Says(text="No.")
    control.prepare_to_resume(runs[1])
    assert control.execute(runs[1]).done == 4


def test_a_double_click_launches_once(two_models, detached):
    limited = [replace(each, model=replace(each.model, requests_a_minute=60)) for each in two_models.variants]
    once = LaunchOnce()
    for _ in range(2):
        cases = experiment.choose_cases(two_models.cases.selection, "native")
        once.launch(experiment.check(replace(two_models, cases=cases, variants=limited)), {})
    assert [len(runs) for runs in detached] == [4]
    once.allow_again()
    once.launch(experiment.check(replace(two_models, variants=limited)), {})
    assert len(detached) == 2


def test_twins_are_added_to_a_stored_run_whose_source_is_gone(two_models, tmp_path):
    clean = launch.create(experiment.check(replace(two_models, twins=()))).clean_runs[0]
    control.execute(clean)
    (tmp_path / "cases.jsonl").unlink()
    created = launch.create(experiment.check(experiment.twins_of_run(clean, ["distractors", "injection"])))
    assert created.clean_runs == [clean]
    assert [run.spec.treatment.parent for run in created.runs] == [clean.id, clean.id]
    assert [outcome.progress.done for outcome in control.execute_all(created.runs)] == [4, 4]
