"""Compare's charts: pass rate against what it costs, and over time. A click on a dot opens its cases."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from fceval_core.analysis import comparison, figures
from fceval_core.analysis.summary import prepare, summarise
from fceval_core.jsontext import shorten
from fceval_core.store.folder import Run
from fceval_core.ui.shell import frame, text
from fceval_core.ui.shell.text import chart_label
from fceval_core.ui.widgets import charts
from fceval_core.ui.widgets.stored_runs import StoredRuns, local_time, primary

_GREY = "#7f8ba3"


def against_expense(
    points: Sequence[tuple[Run, float | None, float]],
    stored_runs: StoredRuns,
    axis: str,
    in_words: Callable[[float], str],
) -> None:
    """`points` are a run, its expense if that is known, and its pass rate."""
    known = [(run, expense, rate) for run, expense, rate in points if expense is not None]
    if unknown := [stored_runs.name(run) for run, expense, _ in points if expense is None]:
        text.caption(f"{axis}: not known for {', '.join(unknown) if known else 'these runs'}.")
    if not known:
        return
    best = comparison.frontier([(expense, rate) for _, expense, rate in known])
    figure = go.Figure()
    line = {"color": _GREY, "dash": "dot", "shape": "hv"}
    xs, ys = [known[at][1] for at in best], [known[at][2] for at in best]
    figure.add_scatter(x=xs, y=ys, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    for position, (run, expense, rate) in enumerate(known):
        figure.add_scatter(
            x=[expense],
            y=[rate],
            name=chart_label(shorten(stored_runs.name(run), 40)),
            mode="markers",
            marker={"color": stored_runs.colour(run), "symbol": "star" if position in best else "circle"},
            marker_size=17 if position in best else 11,
            customdata=[[run.id]],
            hovertemplate=f"{figures.percent(rate)} at {chart_label(in_words(expense))}",
            showlegend=True,
        )
    figure.update_xaxes(title=axis, rangemode="tozero", showgrid=True)
    figure.update_yaxes(title="Pass rate", tickformat=".0%")
    if clicked := charts.show(figure, axis, 320, f"Pass rate against {axis}"):
        frame.go("review", runs=clicked, show="all")


def histories(runs: Sequence[Run], available: Sequence[Run], stored_runs: StoredRuns) -> None:
    """Every run of each of these models on its suite."""

    def lineage(run: Run) -> tuple[str, str, str]:
        return run.spec.model.name, run.spec.model.mode, run.suite_title

    figure = go.Figure()
    for chosen in {lineage(run): run for run in runs}.values():
        own = sorted(
            (run for run in primary(available) if lineage(run) == lineage(chosen)), key=lambda run: run.created
        )
        prepare(own)
        points = [(run, each, each.interval) for run in own if (each := summarise(run)).interval]
        if len(points) < 2:
            continue
        rates = [each.total.rate or 0 for _, each, _ in points]
        coverage = summarise(chosen).coverage
        figure.add_scatter(
            x=[local_time(run.created, "%Y-%m-%d %H:%M:%S") for run, *_ in points],
            y=rates,
            name=chart_label(shorten(chosen.spec.model.name, 50)),
            mode="lines+markers",
            line={"color": stored_runs.colour(chosen)},
            marker={
                "size": 10,
                "symbol": ["circle" if each.coverage == coverage else "circle-open" for _, each, _ in points],
            },
            error_y={
                "array": [bounds[1] - rate for (*_, bounds), rate in zip(points, rates, strict=True)],
                "arrayminus": [rate - bounds[0] for (*_, bounds), rate in zip(points, rates, strict=True)],
                "thickness": 1,
            },
            customdata=[[run.id] for run, *_ in points],
            hovertext=[f"{chart_label(stored_runs.name(run))}: {figures.tally(each.total)}" for run, each, _ in points],
            hovertemplate="%{hovertext}<extra></extra>",
            showlegend=True,
        )
    if not figure.data:
        text.caption("Each of these models has been run once. Run one again, and its history will show here.")
        return
    text.caption("Each run on all of its own cases, with its 95% interval. A hollow dot was run on other cases.")
    figure.update_yaxes(title="Pass rate", tickformat=".0%")
    if clicked := charts.show(figure, "history", 300, "Each model's pass rate over time"):
        frame.go("review", runs=clicked, show="all")
