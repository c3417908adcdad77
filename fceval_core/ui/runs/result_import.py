"""The dialog that imports result files as runs."""

from collections.abc import Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from fceval_core.model import rule_edits
from fceval_core.model.spec import ScoringOptions, Selection
from fceval_core.runs import control, imported
from fceval_core.suites import BUILT_IN, open_suite, rule_book
from fceval_core.ui.shell import frame, text
from fceval_core.ui.widgets import connections, dialogs, judge_picker, result_uploads, rule_list
from fceval_core.ui.widgets.stored_runs import StoredRuns

_SOURCES = {"directory": "A folder", "files": "Files or an archive"}


@dialogs.dialog("Import results", width="medium")
def import_dialog() -> None:
    with frame.errors_explained():
        _draw()


def _draw() -> None:
    suites = [name for name, suite in BUILT_IN.items() if suite.official_results]
    suite = suites[0] if len(suites) == 1 else st.selectbox("Suite", suites)
    text.caption(
        f"{BUILT_IN[suite].title} result files as they are published, of one model or several. "
        "They are scored here; the models that wrote them are not called."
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
    rules = rule_book.in_force(open_suite(suite))
    rule_list.draw("The strict verdict follows the suite's rules", rules)
    needs_judge = rule_edits.asks_for(rules, "means")
    judge = judge_picker.choose(StoredRuns().runs, (), dialogs.key("judge")) if needs_judge else None
    if st.button("Import", type="primary", disabled=not uploads or (needs_judge and judge is None)):
        options, typed = ScoringOptions(rules=rules, judge=judge), connections.typed_keys()
        with result_uploads.as_sources(uploads, models) as sources, st.spinner("Scoring…", show_time=True):
            runs = imported.score_sources(Selection(suite=suite), sources, label.strip() or None, options)
            control.ask_in_background(runs, typed)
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
