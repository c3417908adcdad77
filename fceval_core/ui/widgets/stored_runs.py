"""The stored runs as pages show them: each with a name of its own, and its model's colour."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import streamlit as st
from markupsafe import Markup

from fceval_core import sharing, storage
from fceval_core.analysis import choice
from fceval_core.analysis.summary import census
from fceval_core.errors import FcevalError
from fceval_core.reports import templating
from fceval_core.reviews import log
from fceval_core.store import folder
from fceval_core.store.folder import Run
from fceval_core.ui.shell import text, url

# Distinct on light and dark backgrounds, and under the common kinds of colour blindness.
COLOURS = ("#3f72ee", "#e8890c", "#14a38b", "#c85aa8", "#8d6be0", "#5bb4e5", "#b5a118", "#a9683f", "#7f8ba3")


def local_time(moment: str, layout: str = "%d %b %Y, %H:%M") -> str:
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return datetime.fromisoformat(moment).astimezone(zone).strftime(layout).lstrip("0")


def _model(run: Run) -> str:
    return f"{run.spec.model.mode} {run.spec.model.name}"


def _in_order_seen(models: Sequence[str]) -> list[str]:
    """Written down, so that a model keeps its colour when other runs come and go."""
    path, seen = storage.home() / "colours.json", []
    with suppress(OSError, ValueError, TypeError):
        seen = [str(model) for model in json.loads(path.read_bytes())]
    known = list(dict.fromkeys([*seen, *models]))
    if known != seen and not sharing.is_read_only():
        with suppress(OSError):
            storage.replace_text(path, json.dumps(known))
    return known


class StoredRuns:
    def __init__(self) -> None:
        runs, self.problems = folder.list_runs()
        # The user's own runs first, however recently the demo was recorded.
        self.runs = sorted(runs, key=lambda run: run.origin == "recorded")
        self.by_id = {run.id: run for run in runs}
        self._models = _in_order_seen([_model(run) for run in reversed(self.runs)])
        self._runs_with_name = Counter((run.suite_title, run.label) for run in runs)

    def with_results(self) -> list[Run]:
        """One damaged run is reported, and the others are shown."""
        usable = []
        for run in self.runs:
            try:
                if census(run):
                    usable.append(run)
            except FcevalError as error:
                self.problems.append(str(error))
        return usable

    def warn(self) -> None:
        for problem in self.problems:
            text.notice("warning", problem)
        if damaged := log.read().damaged:
            text.notice("warning", f"{damaged} damaged line(s) of {log.path()} could not be read; the rest count.")

    def name(self, run: Run) -> str:
        """Runs of one name on one suite are told apart by the end of their ids."""
        return f"{run.label} #{run.id[-4:]}" if self._runs_with_name[run.suite_title, run.label] > 1 else run.label

    def with_suite(self, run: Run) -> str:
        return f"{self.name(run)} · {run.suite_title}"

    def colour(self, run: Run) -> str:
        return COLOURS[self._models.index(_model(run)) % len(COLOURS)]

    def titled(self, run: Run) -> Markup:
        return templating.macro("run_title", name=self.name(run), colour=self.colour(run))


def primary(runs: Sequence[Run]) -> list[Run]:
    """Without the twins and Improve's trials, which are not rivals of the runs that they come from."""
    ids = {run.id for run in runs}
    return [run for run in runs if run.spec.treatment.parent not in ids]


def suites_of(runs: Sequence[Run]) -> list[str]:
    """The suite last worked on first; among demo runs alone, the one with the most of them."""
    titles = [run.suite_title for run in runs]
    own = [run.suite_title for run in runs if run.origin != "recorded"]
    return list(dict.fromkeys([*own, *(title for title, _ in Counter(titles).most_common())]))


def latest(runs: Sequence[Run]) -> Run:
    """On the suite last worked on."""
    return choice.latest([run for run in primary(runs) if run.suite_title == suites_of(runs)[0]])


def choose_runs(
    stored_runs: StoredRuns, available: Sequence[Run], default: Callable[[], Sequence[Run]], most: int
) -> list[Run]:
    """A box that holds the runs named in the URL."""
    ids = [run.id for run in available]
    linked = url.get_list("runs")
    chosen = list(dict.fromkeys(run_id for run_id in linked if run_id in ids))
    if len(chosen) < len(set(linked)):
        text.notice("warning", "A run in this link has been deleted, or has no results yet.")
    if not chosen and not url.was_emptied("runs"):
        chosen = [run.id for run in default()]
    url.put("runs", chosen := chosen[:most])
    st.multiselect(
        "Runs",
        ids,
        format_func=lambda run_id: stored_runs.with_suite(stored_runs.by_id[run_id]),
        max_selections=most,
        select_all=False,
        placeholder="Choose runs",
        label_visibility="collapsed",
        **url.bound("runs", chosen),
    )
    return [stored_runs.by_id[run_id] for run_id in chosen]


def choose_run(stored_runs: StoredRuns, available: Sequence[Run], default: Run | None = None) -> Run:
    ids = [run.id for run in available]
    if url.get("run") not in (None, *ids):
        text.notice("warning", "The run in this link has been deleted, or has no results yet.")
    chosen = url.choice("run", ids) or (default or latest(available)).id
    url.put("run", chosen)
    st.selectbox(
        "Run",
        ids,
        format_func=lambda run_id: stored_runs.with_suite(stored_runs.by_id[run_id]),
        label_visibility="collapsed",
        **url.bound("run", chosen),
    )
    return stored_runs.by_id[chosen]
