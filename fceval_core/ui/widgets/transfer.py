"""Result files into the browser, and out of it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO

import streamlit as st
from streamlit.typing import UploadedFile

from fceval_core.model.spec import ScoringOptions, Selection
from fceval_core.reports.exports import corrected, formats, layout
from fceval_core.reviews import log
from fceval_core.runs import imported
from fceval_core.store.folder import Run
from fceval_core.suites import BUILT_IN
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import dialogs, result_uploads
from fceval_core.ui.widgets.roster import Roster

_SOURCES = {"directory": "A folder", "files": "Files or an archive"}


@dialogs.dialog("Import results", width="medium")
def import_dialog() -> None:
    suites = [name for name, suite in BUILT_IN.items() if suite.layout]
    suite = suites[0] if len(suites) == 1 else st.selectbox("Suite", suites)
    text.caption(
        f"{BUILT_IN[suite].title} result files as they are published, of one model or several. "
        "They are scored here; no model is called."
    )
    source = st.segmented_control(
        "Upload",
        list(_SOURCES),
        format_func=_SOURCES.__getitem__,
        default="files",
        required=True,
        key=dialogs.key("source"),
        label_visibility="collapsed",
    )
    uploads = st.file_uploader(
        "Result files",
        accept_multiple_files="directory" if source == "directory" else True,
        key=dialogs.key(f"upload {source}"),
        label_visibility="collapsed",
    )
    models = _ask_whose(uploads)
    label = st.text_input("Name", placeholder="By default, the model's own", key=dialogs.key("name"))
    if st.button("Import", type="primary", disabled=not uploads):
        with (
            frame.errors_explained(),
            result_uploads.as_sources(uploads, models) as sources,
            st.spinner("Scoring…", show_time=True),
        ):
            imported.score_sources(Selection(suite=suite), sources, label.strip() or None, ScoringOptions())
            st.rerun()


def _ask_whose(uploads: Sequence[UploadedFile]) -> dict[str, str]:
    """For each result file's id, its model; nothing is asked unless two files have one name."""
    models = result_uploads.suggested_models(uploads)
    if models:
        text.notice(
            "warning",
            "Some files have the same name, so they are from different models. Check whose each is: they are listed "
            "in the order that you added them, and each model becomes a run.",
        )
    for upload in uploads:
        if upload.file_id in models:
            about, box = st.columns([2, 1], vertical_alignment="center")
            with about:
                text.caption(f"{upload.name}, {upload.size:,} bytes")
            models[upload.file_id] = box.text_input(
                "Model", models[upload.file_id], key=f"model of {upload.file_id}", label_visibility="collapsed"
            )
    return models


def download(label: str, write: Callable[[BinaryIO], None], name: str) -> None:
    """The file is made only when it is asked for."""
    st.download_button(label, partial(formats.as_bytes, write), name, icon=":material/download:", on_click="ignore")


def export_button(runs: Sequence[Run], roster: Roster) -> None:
    if st.button("Export", icon=":material/download:", disabled=not runs, on_click=frame.opening_dialog):
        export_dialog(runs, roster)


@dialogs.dialog("Export")
def export_dialog(runs: Sequence[Run], roster: Roster) -> None:
    run = st.selectbox("Run", runs, format_func=roster.name) if len(runs) > 1 else runs[0]
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", f"{run.label[:60]} {run.id}").strip("-.")
    for each in formats.FORMATS.values():
        download(each.title, partial(each.write, run), f"{stem}.{each.suffix}")
    if (name := run.suite().layout) and not run.spec.is_treated:
        download(f"Official {name.upper()} result folder, zipped", partial(layout.write_zip, run), f"{stem}.zip")
    if log.read().ruled:
        download("The suite, with its corrections", partial(corrected.write_suite, run), "corrected-cases.jsonl")
