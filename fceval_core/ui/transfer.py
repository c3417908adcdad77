"""Result files into the browser, and out of it."""

import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import streamlit as st
from streamlit.typing import UploadedFile

from fceval_core.errors import FcevalError
from fceval_core.exports import corrected, formats, layout
from fceval_core.reviews import log
from fceval_core.runs import imported
from fceval_core.runs.folder import Run
from fceval_core.spec import ScoringOptions, Selection
from fceval_core.suites import BUILT_IN
from fceval_core.ui import frame, text
from fceval_core.ui.roster import Roster

_SOURCES = {"directory": "A folder", "files": "Files or an archive"}


def _save(uploads: Sequence[UploadedFile], folder: Path) -> Path:
    """The browser names each file, so only plain parts of that name are used."""
    paths = []
    for upload in uploads:
        parts = [
            part for part in PurePosixPath(upload.name.replace("\\", "/")).parts if part.strip("./") and ":" not in part
        ]
        paths.append(folder.joinpath(*parts or ["file"]))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(upload.getvalue())
    return paths[0] if len(paths) == 1 else folder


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
        with frame.errors_explained(), tempfile.TemporaryDirectory() as scratch, st.spinner("Scoring…", show_time=True):
            folder = Path(scratch, "upload")
            try:
                imported.score_files(Selection(suite), _save(uploads, folder), label.strip() or None, ScoringOptions())
            except FcevalError as error:
                raise FcevalError(str(error).replace(f"{folder}/", "")) from None
            st.rerun()


def download(label: str, write: Callable[[BinaryIO], None], name: str) -> None:
    """The file is made only when it is asked for."""
    st.download_button(label, partial(formats.as_bytes, write), name, icon=":material/download:", on_click="ignore")


def export_button(runs: Sequence[Run], roster: Roster) -> None:
    if st.button("Export", icon=":material/download:", disabled=not runs):
        export_dialog(runs, roster)


@st.dialog("Export")
def export_dialog(runs: Sequence[Run], roster: Roster) -> None:
    run = st.selectbox("Run", runs, format_func=roster.name) if len(runs) > 1 else runs[0]
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", f"{run.label[:60]} {run.id}").strip("-.")
    for each in formats.FORMATS.values():
        download(each.title, partial(each.write, run), f"{stem}.{each.suffix}")
    if name := run.suite().layout:
        download(f"Official {name.upper()} result folder, zipped", partial(layout.write_zip, run), f"{stem}.zip")
    if log.read().corrections:
        download("The suite, with its corrections", partial(corrected.write_suite, run), "corrected-cases.jsonl")
