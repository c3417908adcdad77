"""The dialog that imports result files as runs."""

from collections.abc import Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from fceval_core.model.spec import ScoringOptions, Selection
from fceval_core.runs import imported
from fceval_core.suites import BUILT_IN
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import dialogs, result_uploads

_SOURCES = {"directory": "A folder", "files": "Files or an archive"}


@dialogs.dialog("Import results", width="medium")
def import_dialog() -> None:
    suites = [name for name, suite in BUILT_IN.items() if suite.official_results]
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
