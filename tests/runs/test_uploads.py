"""Files that come in together: from a browser, which may give two of them one name, or on the command line."""

import json
import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from streamlit.proto.Common_pb2 import FileURLs
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from fceval_core.errors import FcevalError
from fceval_core.model.spec import ScoringOptions, Selection
from fceval_core.runs import imported
from fceval_core.store import folder
from fceval_core.suites import traffic
from fceval_core.ui.widgets import result_uploads, uploads
from tests.support import logged, write_lines

SIMPLE, IRRELEVANCE = "BFCL_v4_simple_python_result.json", "BFCL_v4_irrelevance_result.json"


def upload(name, content):
    return UploadedFile(UploadedFileRec(uuid4().hex, name, "", content), FileURLs())


def factorial_of(number):
    """A reply that is right for 5."""
    return {"id": "simple_python_1", "result": [{"math.factorial": json.dumps({"number": number})}]}


def result(name, line):
    return upload(name, json.dumps(line).encode())


def archive(model, line):
    Path(model).mkdir()
    write_lines(f"{model}/{SIMPLE}", [line])
    return upload("result.zip", Path(shutil.make_archive(model, "zip", ".", model)).read_bytes())


def import_results(files, models=None):
    with result_uploads.as_sources(files, models or result_uploads.suggested_models(files)) as sources:
        return imported.score_sources(Selection(suite="bfcl"), sources, None, ScoringOptions())


def passes(runs):
    return {run.label: (run.progress().passed, run.planned) for run in runs}


def test_uploads_of_one_name_are_all_kept():
    files = [upload("log.jsonl.gz", b"first"), upload("log.jsonl.gz", b"second"), upload("log (2).jsonl.gz", b"third")]
    with uploads.on_disk(files) as (_, paths):
        assert [path.read_bytes() for path in paths] == [b"first", b"second", b"third"]
        assert paths[1].name == "log (2).jsonl.gz"


@pytest.mark.parametrize("second_name", [SIMPLE, SIMPLE.replace(".json", " (1).json")])
def test_result_files_of_one_name_become_a_run_each(bfcl, second_name):
    runs = import_results([result(SIMPLE, factorial_of(5)), result(second_name, factorial_of(6))])
    assert passes(runs) == {"Model 1": (1, 1), "Model 2": (0, 1)}


def test_each_file_goes_to_the_model_that_the_user_names(bfcl):
    declines = result(IRRELEVANCE, {"id": "irrelevance_0", "result": "No."})
    files = [result(SIMPLE, factorial_of(6)), result(SIMPLE, factorial_of(5)), declines]
    models = dict(zip((file.file_id for file in files), ["ollama:a/b", "theirs", "theirs"], strict=True))
    assert passes(import_results(files, models)) == {"ollama:a/b": (0, 1), "theirs": (2, 2)}
    with pytest.raises(FcevalError, match="theirs has two files named"):
        import_results(files, dict.fromkeys(models, "theirs"))


def test_the_models_of_a_folder_need_no_naming(bfcl):
    files = [result(f"result/{model}/{SIMPLE}", factorial_of(number)) for model, number in (("a", 5), ("b", 6))]
    assert passes(import_results([*files, upload("result/.DS_Store", b"")])) == {"a": (1, 1), "b": (0, 1)}


def test_every_archive_is_read_and_a_stray_file_is_named(bfcl):
    loose = [result(SIMPLE, factorial_of(5)), upload("notes.txt", b"")]
    runs = import_results([archive("a", factorial_of(5)), archive("b", factorial_of(6)), *loose])
    assert passes(runs) == {"a": (1, 1), "b": (0, 1), "upload": (1, 1)}
    assert "notes.txt" in runs[0].progress().notes[-1]


def test_one_bad_result_file_stores_nothing(bfcl):
    with pytest.raises(FcevalError, match=r"^broken\.zip is damaged"):
        import_results([archive("a", factorial_of(5)), upload("broken.zip", b"no")])
    assert folder.list_runs() == ([], [])


@pytest.mark.parametrize("bad", [b'{"query": "no log"}', b"\0\0", None], ids=["no log", "not text", "missing"])
def test_a_bad_log_among_good_ones_is_named_and_the_rest_are_stored(fceval, bad):
    if bad:
        Path("bad.jsonl").write_bytes(bad)
    first, last = write_lines("first.jsonl", [logged(1)]), write_lines("last.jsonl", [logged(2)])
    finished = fceval("traffic", first, "bad.jsonl", last, "--json")
    assert finished.code == 2
    assert finished.record["requests"] == 2
    assert finished.err.splitlines()[-1] == "Imported 2 of the 3 logs. Nothing was stored from bad.jsonl."


def test_an_import_that_someone_else_has_removed(fceval):
    fceval("traffic", write_lines("log.jsonl", [logged(1)]))
    (source,) = traffic.sources()
    lines = list(source.index())
    traffic.remove(source)
    traffic.remove(source)
    with pytest.raises(FcevalError, match="has been removed"):
        traffic.cases_from(lines)
