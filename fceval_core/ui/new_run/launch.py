"""New run: what it will take, and the button."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from fceval_core.analysis import figures
from fceval_core.analysis.estimate import estimate
from fceval_core.errors import FcevalError
from fceval_core.experiments import launch, preprocessing
from fceval_core.model.spec import RunSpec
from fceval_core.reports.views.markup import tag
from fceval_core.runs import control
from fceval_core.store.folder import Run
from fceval_core.ui.new_run.case_picker import Picked
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets.connections import typed_keys
from fceval_core.ui.widgets.model_picker import Calling, download_notice


def launch_bar(picked: Picked | None, calling: Calling, earlier: Sequence[Run]) -> None:
    summary, button = st.columns([5, 1])
    specs: list[RunSpec] = []
    with summary:
        if picked is None or not calling.models:
            text.lead("Choose cases and at least one model.")
        else:
            try:
                specs = _plan(picked, calling, earlier)
            except FcevalError as error:
                text.notice("error", str(error))
    if button.button("Launch", type="primary", icon=":material/play_arrow:", disabled=not specs, width="stretch"):
        assert picked is not None
        with st.spinner("Launching…"):
            for spec in specs:
                runs = [
                    launch.create(
                        spec,
                        picked.suite,
                        picked.sampled,
                        None,
                        preprocessing.BUILT_IN if calling.expand_dates else None,
                    )
                ]
                for kind in launch.stress_kinds(()) if calling.stress else ():
                    runs += filter(None, [launch.create_twin(runs[0], kind, after=runs[-1].id)])
                for run in runs:
                    control.detach(run, typed_keys())
        frame.go("runs")


def _plan(picked: Picked, calling: Calling, earlier: Sequence[Run]) -> list[RunSpec]:
    wanted = [
        RunSpec(
            selection=picked.selection,
            model=model,
            rollouts=calling.rollouts,
            concurrency=calling.concurrency,
            scoring=calling.scoring,
            treatment=treatment,
            max_cost=calling.max_cost,
        )
        for model in calling.models
        for treatment in [
            replace(calling.treatment, writer=control.as_writer(model, calling.writer) if calling.writer else None)
        ]
    ]
    specs = [control.checked(spec, picked.suite, typed_keys()) for spec in wanted]
    estimates = [estimate(spec, picked.suite, picked.listings, earlier) for spec in specs]
    downloads = [download_notice(spec.model.name) for spec in specs]
    requests = figures.counted(sum(each.requests for each in estimates), "request")
    requests = (
        "about " * (sum(each.requests for each in estimates) != len(specs) * len(picked.listings) * calling.rollouts)
        + requests
    )
    cases = figures.counted(len(picked.listings), "case")
    lines = [
        tag(
            "div",
            tag("b", figures.counted(len(specs), "model")),
            f" on {cases} of {picked.suite.title}: {requests}.",
            css="fc-lead",
        )
    ]
    for spec, each in zip(specs, estimates, strict=True):
        cost = figures.dollars(each.cost)
        cost = f"about {cost}, more if it reasons" if each.cost else cost if each.cost == 0 else "cost unknown"
        time = f"; about {figures.duration(each.seconds)}, going by an earlier run" if each.seconds else ""
        lines.append(tag("div", f"{spec.model.name}: {cost}{time}", css="fc-muted"))
    extras = ["up to six times as much again for the stress twins"] * calling.stress
    extras += ["a request to the writer for each set of tools"] * (calling.mode == "generated")
    extras += ["one for each invalid call that is sent back"] * (calling.treatment.max_turns > 1)
    lines += [tag("div", f"On top of that: {'; '.join(extras)}.", css="fc-muted")] * bool(extras)
    text.draw(tag("div", *lines))
    for warning in dict.fromkeys(each for spec in specs for each in launch.authorship_warnings(spec, picked.suite)):
        text.notice("warning", warning)
    if slow := launch.slowness_warning(specs, picked.listings):
        text.notice("warning", slow)
    for notice in filter(None, downloads):
        text.notice("info", notice)
    return specs
