"""Result files into the browser, and out of it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO

import streamlit as st

from fceval_core.exports import corrected, formats, layout
from fceval_core.reviews import log
from fceval_core.runs import imported
from fceval_core.runs.folder import Run
from fceval_core.spec import ScoringOptions, Selection
from fceval_core.suites import BUILT_IN
from fceval_core.ui import frame, text
from fceval_core.ui.roster import Roster
from fceval_core.ui.uploads import on_disk

_SOURCES = {"directory": "A folder", "files": "Files or an archive"}


@st.dialog("Import results")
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
        label_visibility="collapsed",
    )
    uploads = st.file_uploader(
        "Result files",
        accept_multiple_files="directory" if source == "directory" else True,
        key=f"upload {source}",
        label_visibility="collapsed",
    )
    label = st.text_input("Name", placeholder="By default, the model's folder")
    if st.button("Import", type="primary", disabled=not uploads):
        with frame.errors_explained(), on_disk(uploads) as (folder, paths), st.spinner("Scoring…", show_time=True):
            path = paths[0] if len(paths) == 1 else folder
            imported.score_files(Selection(suite), path, label.strip() or None, ScoringOptions())
            st.rerun()


def download(label: str, write: Callable[[BinaryIO], None], name: str) -> None:
    """The file is made only when it is asked for."""
    st.download_button(label, partial(formats.as_bytes, write), name, icon=":material/download:", on_click="ignore")


def export_button(runs: Sequence[Run], roster: Roster) -> None:
    if st.button("Export", icon=":material/download:", disabled=not runs, on_click=frame.opening_dialog):
        export_dialog(runs, roster)


@st.dialog("Export", on_dismiss="rerun")
def export_dialog(runs: Sequence[Run], roster: Roster) -> None:
    run = st.selectbox("Run", runs, format_func=roster.name) if len(runs) > 1 else runs[0]
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", f"{run.label[:60]} {run.id}").strip("-.")
    for each in formats.FORMATS.values():
        download(each.title, partial(each.write, run), f"{stem}.{each.suffix}")
    if (name := run.suite().layout) and not run.spec.is_treated:
        download(f"Official {name.upper()} result folder, zipped", partial(layout.write_zip, run), f"{stem}.zip")
    if log.read().ruled:
        download("The suite, with its corrections", partial(corrected.write_suite, run), "corrected-cases.jsonl")
