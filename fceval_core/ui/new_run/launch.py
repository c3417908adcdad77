"""New run: what it will take, and the button."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from fceval_core.analysis import figures
from fceval_core.analysis.estimate import Estimate
from fceval_core.errors import FcevalError
from fceval_core.experiments import cautions, experiment, launch, preprocessing, stress
from fceval_core.experiments.experiment import ChosenCases, Experiment, Plan, Variant
from fceval_core.providers import keys
from fceval_core.store.folder import Run
from fceval_core.ui.new_run.scoring_choice import ScoringChoice
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets.connections import typed_keys
from fceval_core.ui.widgets.model_picker import Calling, download_notice


class LaunchOnce:
    """A double click runs the page twice, and the second run may begin before the first has ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._launched: Experiment | None = None

    def launch(self, plan: Plan, typed: keys.Typed) -> None:
        with self._lock:
            if plan.experiment != self._launched:
                launch.start_detached(plan, typed)
                self._launched = plan.experiment

    def allow_again(self) -> None:
        """The form has been drawn without a click, so the next click is meant."""
        self._launched = None


def launch_bar(cases: ChosenCases | None, calling: Calling, scoring: ScoringChoice, earlier: Sequence[Run]) -> None:
    summary, button = st.columns([5, 1])
    typed = typed_keys()
    plan = None
    with summary:
        if cases is None or not calling.models:
            text.lead("Choose cases and at least one model.")
        elif scoring.obstacle:
            text.verbatim_notice("warning", scoring.obstacle)
        else:
            try:
                checked = experiment.check(_experiment(cases, calling, scoring), typed)
                _describe(checked, cases, earlier)
                plan = checked
            except FcevalError as error:
                text.notice("error", str(error))
    once = st.session_state.setdefault("launch once", LaunchOnce())
    pressed = button.button("Launch", type="primary", icon=":material/play_arrow:", disabled=not plan, width="stretch")
    if pressed and plan:
        with st.spinner("Launching…"):
            once.launch(plan, typed)
        frame.go("runs")
    once.allow_again()


def _experiment(cases: ChosenCases, calling: Calling, scoring: ScoringChoice) -> Experiment:
    return Experiment(
        cases=cases,
        variants=[Variant(model=model, treatment=calling.treatment, writer=calling.writer) for model in calling.models],
        twins=list(stress.TITLES) if calling.stress else (),
        preprocessor=preprocessing.BUILT_IN if calling.expand_dates else None,
        rollouts=calling.rollouts,
        scoring=replace(calling.scoring, judge=scoring.judge),
        rules=scoring.rules,
        concurrency=calling.concurrency,
        max_cost=calling.max_cost,
    )


def _describe(plan: Plan, cases: ChosenCases, earlier: Sequence[Run]) -> None:
    estimates = plan.estimates(earlier)
    listings = cases.sampled.listings
    request_count = sum(each.requests for each in estimates)
    requests = figures.counted(request_count, "request")
    if request_count != len(plan.specs) * len(listings) * plan.experiment.rollouts:
        requests = f"about {requests}"
    text.draw_template(
        "new_run/estimate.html",
        models=len(plan.specs),
        cases=len(listings),
        suite=cases.suite.title,
        requests=requests,
        details=_details(plan, estimates),
    )
    warnings = [each for spec in plan.specs for each in cautions.authorship_warnings(spec, cases.suite)]
    for warning in dict.fromkeys(warnings):
        text.notice("warning", warning)
    if slow := cautions.slowness_warning(plan.specs, listings):
        text.notice("warning", slow)
    called = [model.name for spec in plan.specs for model in (spec.model, spec.scoring.judge) if model]
    for name in dict.fromkeys(called):
        if notice := download_notice(name):
            text.notice("info", notice)


def _details(plan: Plan, estimates: Sequence[Estimate]) -> list[str]:
    lines = [f"{spec.model.name}: {_cost(each.cost)}" for spec, each in zip(plan.specs, estimates, strict=True)]
    # The models share the requests in flight and end together, so only the sum of their times means anything.
    if all(each.seconds for each in estimates):
        time = figures.duration(sum(each.seconds or 0 for each in estimates))
        if len(estimates) == 1:
            lines[0] += f"; about {time}, going by an earlier run"
        else:
            lines.append(f"Together they take about {time}, going by earlier runs.")
    extras = []
    if plan.experiment.twins:
        extras.append("up to six times as much again for the stress twins")
    if any(spec.treatment.writer for spec in plan.specs):
        extras.append("a request to the writer for each set of tools")
    if any(spec.treatment.max_turns > 1 for spec in plan.specs):
        extras.append("one for each invalid call that is sent back")
    if any(spec.scoring.rules.read_only for spec in plan.specs):
        extras.append("up to three more requests for a case in which a model first looks something up")
    if judge := plan.experiment.scoring.judge:
        extras.append(f"a short request to the judge, {judge.name}, for each new wording that it has to compare")
    if extras:
        lines.append(f"On top of that: {'; '.join(extras)}.")
    return lines


def _cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return f"about {figures.dollars(dollars)}, more if it reasons" if dollars else figures.dollars(dollars)
