"""The stored runs as pages show them: each with a name of its own, and its model's colour."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis.summary import summarise
from fceval_core.errors import FcevalError
from fceval_core.runs import folder
from fceval_core.runs.folder import Run
from fceval_core.ui import text

# Distinct on light and dark backgrounds, and under the common kinds of colour blindness.
_COLOURS = ("#3f72ee", "#e8890c", "#14a38b", "#c85aa8", "#8d6be0", "#5bb4e5", "#b5a118", "#a9683f", "#7f8ba3")


def local_time(run: Run, layout: str = "%d %b %Y, %H:%M") -> str:
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return datetime.fromisoformat(run.created).astimezone(zone).strftime(layout).lstrip("0")


def _model(run: Run) -> tuple[str, str]:
    return run.spec.model.name, run.spec.model.mode


class Roster:
    def __init__(self) -> None:
        runs, self.problems = folder.list_runs()
        # The user's own runs first, however recently the demo was recorded.
        self.runs = sorted(runs, key=lambda run: run.origin == "recorded")
        self.by_id = {run.id: run for run in runs}
        self._models = list(dict.fromkeys(_model(run) for run in reversed(self.runs)))
        self._namesakes = Counter((run.suite_title, run.label) for run in runs)

    def with_results(self) -> list[Run]:
        """One damaged run is reported, and the others are shown."""
        usable = []
        for run in self.runs:
            try:
                if summarise(run).cases:
                    usable.append(run)
            except FcevalError as error:
                self.problems.append(str(error))
        return usable

    def warn(self) -> None:
        for problem in self.problems:
            text.notice("warning", problem)

    def name(self, run: Run) -> str:
        """Runs of one name on one suite are told apart by the end of their ids."""
        return f"{run.label} #{run.id[-4:]}" if self._namesakes[run.suite_title, run.label] > 1 else run.label

    def colour(self, run: Run) -> str:
        return _COLOURS[self._models.index(_model(run)) % len(_COLOURS)]

    def titled(self, run: Run) -> Markup:
        return text.tag("span", css="fc-dot", style=f"background:{self.colour(run)}") + self.name(run)


def suites_of(runs: Sequence[Run]) -> list[str]:
    """The suite last worked on first; among demo runs alone, the one with the most of them."""
    titles = [run.suite_title for run in runs]
    own = [run.suite_title for run in runs if run.origin != "recorded"]
    return list(dict.fromkeys([*own, *(title for title, _ in Counter(titles).most_common())]))


def comparable(runs: Sequence[Run], most: int) -> list[Run]:
    """A first choice for Review: the latest run, and others that were given the same cases."""
    latest = next(run for run in runs if run.suite_title == suites_of(runs)[0])
    alike = [
        run
        for run in runs
        if run.suite_title == latest.suite_title
        and (run.spec.selection == latest.spec.selection or summarise(run).coverage == summarise(latest).coverage)
    ]
    return sorted(alike[:most], key=lambda run: -(summarise(run).total.rate or 0))
