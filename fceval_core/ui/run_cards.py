"""The Runs page: a card for each run, with what can be done to it."""

from collections.abc import Sequence

import streamlit as st

from fceval_core import demo, sharing
from fceval_core.analysis import figures
from fceval_core.analysis.summary import first_error, summarise
from fceval_core.providers import connect, endpoints, keys
from fceval_core.reviews import log
from fceval_core.runs import control
from fceval_core.runs.folder import Progress, Run
from fceval_core.runs.worker import COST_CAP_REACHED
from fceval_core.suites.base import Tally
from fceval_core.ui import frame, text, transfer
from fceval_core.ui.board import review_aside
from fceval_core.ui.connections import typed_keys
from fceval_core.ui.roster import Roster, local_time
from fceval_core.views import markup
from fceval_core.views.markup import muted, tag

_STATUSES = {
    "starting": ("● Starting", ""),
    "running": ("● Running", ""),
    "completed": ("✓ Completed", "fc-good"),
    "cancelled": ("■ Cancelled", "fc-caution"),
    "stopped": ("✕ Stopped", "fc-bad"),
    "interrupted": ("⚠ Interrupted", "fc-caution"),
}


def headline(runs: Sequence[Run]) -> None:
    states = [run.progress() for run in runs]
    going = sum(progress.active for progress in states)
    unfinished = sum(not progress.active and not progress.clean for progress in states)
    parts = [f"{going} running"] * bool(going) + [f"{unfinished} unfinished or with errors"] * bool(unfinished)
    after = " Runs go on if you close this tab." if going else ""
    text.lead(f"{figures.counted(len(runs), 'run')}: {', '.join(parts) or 'all completed'}.{after}")


def card(run: Run, roster: Roster) -> None:
    """While the run is going, its card alone is drawn again every second."""
    was_active = run.progress().active

    @st.fragment(run_every=1 if was_active else None)
    def draw() -> None:
        progress = run.progress()
        if progress.active != was_active:
            st.rerun()
        with st.container(border=True, key=f"run-{run.id}"), frame.errors_explained():
            about, actions = st.columns([2, 1], vertical_alignment="center")
            with actions, st.container(horizontal=True, horizontal_alignment="right"):
                _actions(run, progress, roster)
            with about:
                _about(run, progress, roster)
            _state(run, progress)

    draw()


def _about(run: Run, progress: Progress, roster: Roster) -> None:
    word, css = _STATUSES[progress.status]
    origin = markup.badge(run.origin) if run.origin != "live" else ""
    model = run.spec.model
    facts = [run.suite_title, figures.counted(run.cases, "case")]
    facts += [f"{run.spec.rollouts} rollouts"] * (run.spec.rollouts > 1)
    facts += [model.name] * (model.name not in run.label) + [f"{model.mode} mode", local_time(run.created), run.id]
    result = ""
    if progress.done:
        counted = Tally(progress.passed, progress.done - progress.errored, progress.errored)
        total = summarise(run).total if not progress.active else counted
        rate = f"{figures.percent(total.rate)} passed ({total.passed:,} of {total.scored:,}), " * bool(total.scored)
        result = f" · {rate}{total.errored:,} errored"
        if aside := ("before any review" * bool(log.read().history) if progress.active else review_aside(run)):
            result += f" · {aside}"
    text.draw(
        tag("div", tag("b", roster.titled(run)), origin)
        + tag("div", tag("span", word, css=css), result)
        + muted(" · ".join(facts))
    )


def _state(run: Run, progress: Progress) -> None:
    if progress.active:
        left = f" · about {figures.duration(progress.seconds_left)} left" if progress.seconds_left else ""
        stage = progress.stage + (f": {progress.stage_done:.0%}" if progress.stage_done is not None else "…")
        st.progress((progress.stage_done or 0.0) if progress.stage else min(1.0, progress.done / run.planned))
        counted = f"{progress.done:,} of {run.planned:,}{left}"
        text.caption("Cancelling…" if run.cancel_file.exists() else stage if progress.stage else counted)
        return
    if progress.status == "stopped":
        text.notice("error", progress.message)
    elif progress.errored:
        text.notice("warning", f"The first error: {first_error(run)}")
    if progress.status != "completed":  # one that died has not written its last count
        answered = summarise(run, reviewed=False).total.scored
        text.caption(f"{answered:,} of {run.planned:,} are answered; resuming sends only the rest.")
    for note in progress.notes:
        text.caption(note)


def _actions(run: Run, progress: Progress, roster: Roster) -> None:
    def pressed(label: str, icon: str, primary: bool = False) -> bool:
        kind = "primary" if primary else "secondary"
        return st.button(label, icon=f":material/{icon}:", key=f"{label} {run.id}", type=kind)  # type: ignore[arg-type]

    locked = sharing.is_read_only()
    if progress.active:
        if not locked and pressed("Cancel", "stop"):
            control.cancel(run)
    elif (
        not locked
        and control.has_work(run)
        and pressed("Retry errors" if progress.status == "completed" else "Resume", "replay", True)
    ):
        _resume(run)
    if progress.done and pressed("Review", "fact_check"):
        frame.go("review", runs=[each.id for each in _launched_with(run, roster)])
    if progress.active:
        return
    match st.menu_button(
        "More", ["Export"] if locked else ["Rename", "Re-score", "Export", "Delete"], key=f"more {run.id}"
    ):
        case "Rename":
            _rename(run)
        case "Re-score":
            with st.spinner("Scoring the stored replies again…"):
                control.rescore(run)
            st.toast("Re-scored. No model was called.")
            st.rerun()
        case "Export":
            transfer.export_dialog([run], roster)
        case "Delete":
            _confirm_delete(run, roster.name(run))


def _launched_with(run: Run, roster: Roster) -> list[Run]:
    """The run, then the latest others on the same cases."""
    alike = [other for other in roster.runs if other != run and other.spec.selection == run.spec.selection]
    alike = [other for other in alike if not other.spec.treatment.parent]
    return [run, *(other for other in alike if other.progress().done)][:3]


def _resume(run: Run) -> None:
    if run.progress().message.startswith(COST_CAP_REACHED):
        _ask_for_cap(run)
    elif variable := _missing_key(run):
        _ask_for_key(run, variable)
    else:
        _restart(run)


@st.dialog("Raise the cost cap")
def _ask_for_cap(run: Run) -> None:
    with st.form("cap", border=False), frame.errors_explained():
        cap = st.number_input(
            "For the whole run, in dollars; empty for none", 0.0, None, (run.spec.max_cost or 0) * 2.0, format="%.4f"
        )
        variable = _missing_key(run)
        key = st.text_input("API key", type="password") if variable else ""
        if st.form_submit_button("Resume", type="primary"):
            typed_keys().update({variable: key} if variable else {})
            _restart(control.set_cost_cap(run, cap))


def _missing_key(run: Run) -> str | None:
    """The variable of a key that is not at hand, or that was refused."""
    for model in filter(None, (run.spec.model, run.spec.treatment.writer)):
        if not connect.is_local(model.name):
            endpoint = endpoints.resolve(model)
            missing = endpoint.needs_key and not keys.lookup(endpoint.key_variable, typed_keys())
            if missing or endpoint.key_variable in run.progress().message:
                return endpoint.key_variable
    return None


def _restart(run: Run) -> None:
    control.prepare_to_resume(run, typed_keys())
    control.detach(run, typed_keys())
    st.rerun()


@st.dialog("Key needed")
def _ask_for_key(run: Run, variable: str) -> None:
    with st.form("key", border=False), frame.errors_explained():
        text.caption(f"Keys are never stored. Enter it again, or leave this empty if you have set {variable}.")
        key = st.text_input("API key", type="password")
        if st.form_submit_button("Resume", type="primary"):
            typed_keys()[variable] = key
            _restart(run)


@st.dialog("Rename run")
def _rename(run: Run) -> None:
    with st.form("rename", border=False), frame.errors_explained():
        label = st.text_input("Name", run.label, max_chars=120)
        if st.form_submit_button("Save", type="primary"):
            control.rename(run, label)
            st.rerun()


@st.dialog("Delete this run?")
def _confirm_delete(run: Run, name: str) -> None:
    text.draw(tag("div", tag("b", name), f" on {run.suite_title} and all its replies will be gone for good."))
    with frame.errors_explained():
        if frame.confirmed("Delete run"):
            control.delete(run)
            st.rerun()


@st.dialog("Remove the recorded runs?")
def confirm_demo_removal() -> None:
    st.write("The runs that ship with fceval will be deleted and will not come back. Your own runs stay.")
    with frame.errors_explained():
        if frame.confirmed("Remove them"):
            demo.remove_all()
            st.rerun()
