"""Sorting uploaded result files by model. A browser sends single files without the folder that names their model."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from streamlit.typing import UploadedFile

from fceval_core.errors import FcevalError
from fceval_core.runs.imported import Source
from fceval_core.ui.widgets.uploads import on_disk

# Also a copy, such as NAME_result (1).json, which is what a browser calls the second model's download.
_RESULT_FILE = re.compile(r"(.*_result)(?: [^/]*)?\.(?i:jsonl?)")
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


def _result_name(upload: UploadedFile) -> str | None:
    found = _RESULT_FILE.fullmatch(upload.name)
    return found[1] if found else None


def suggested_models(uploads: Sequence[UploadedFile]) -> dict[str, str]:
    """For each result file's id, a model's name. Empty unless two files have one name, which no model has."""
    counts: Counter[str] = Counter()
    models = {}
    for upload in uploads:
        if name := _result_name(upload):
            counts[name] += 1
            models[upload.file_id] = f"Model {counts[name]}"
    return models if len(counts) < len(models) else {}


def _by_model(results: Sequence[UploadedFile], models: Mapping[str, str]) -> dict[str, list[UploadedFile]]:
    groups: dict[str, list[UploadedFile]] = {}
    for upload in results:
        model = models.get(upload.file_id, "").strip()
        if models and not model:
            raise FcevalError(f"Say which model wrote {upload.name}.")
        group = groups.setdefault(model, [])
        if _result_name(upload) in map(_result_name, group):
            raise FcevalError(f"{model} has two files named {upload.name}; give one to another model, or remove it.")
        group.append(upload)
    return groups


@contextmanager
def as_sources(uploads: Sequence[UploadedFile], models: Mapping[str, str]) -> Iterator[list[Source]]:
    """A folder for each model's result files, and each archive or file of replies on its own."""
    results = [upload for upload in uploads if _result_name(upload)]
    # What else a chosen folder holds, such as scores and logs, was not meant.
    others = [upload for upload in uploads if not _result_name(upload) and "/" not in upload.name]
    whole = [upload for upload in others if not results or upload.name.endswith(_ARCHIVES)]
    strays = [upload.name for upload in others if results and not upload.name.endswith(_ARCHIVES)]
    notes = [f"Left out, as not named like a result file: {', '.join(strays)}."] if strays else []
    if not results and not whole:
        raise FcevalError("That folder holds no results; they are named like BFCL_v4_simple_python_result.json.")
    with ExitStack() as stack:
        sources = []
        for model, own in _by_model(results, models).items():
            folder, paths = stack.enter_context(on_disk(own))
            sources.append(Source(path=paths[0] if len(paths) == 1 else folder, model=model, notes=notes))
        _, paths = stack.enter_context(on_disk(whole))
        yield sources + [Source(path=path) for path in paths]
