"""Official result folders, in and out, and the official summaries."""

import json
import shutil
from pathlib import Path

import pytest

from fceval_core.model.tally import Tally
from fceval_core.suites.bfcl import catalog
from fceval_core.suites.bfcl.summaries import official_summaries
from tests.suites.bfcl_support import truth_turns
from tests.support import call, unpack, write_lines

pytestmark = pytest.mark.usefixtures("bfcl")
FACTORIAL = [{"math_factorial": '{"number": 5}'}]


def result_file(name, *rows):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write_lines(name, rows)


@pytest.mark.parametrize(
    ("name", "row", "mode", "old"),
    [
        ("non_live/BFCL_v4_simple_python_result.json", {"id": "simple_python_1", "result": FACTORIAL}, "native", False),
        ("BFCL_v3_simple_result.json", {"id": "simple_1", "result": "[math.factorial(number=5)]"}, "prompt", True),
        (
            "BFCL_v3_simple_result.json",
            {"id": "simple_1", "result": [{"math.factorial": {"number": 5}}]},
            "native",
            True,
        ),
        ("gorilla_openfunctions_v1_test_simple_result.json", {"idx": 1, "result": FACTORIAL}, "native", True),
        ("gorilla_openfunctions_v1_test_relevance_result.json", {"id": "relevance_0", "result": "No."}, "prompt", True),
    ],
)
def test_every_generation_of_names(fceval, name, row, mode, old):
    result_file(f"some-model/{name}", row | {"latency": 0.5, "input_token_count": 90, "output_token_count": 9})
    finished = fceval("score", "bfcl", "some-model", "--json")
    run = finished.record
    assert (run["model"], run["mode"], run["passed"], run["latency_ms"], run["input_tokens"]) == (
        "some-model",
        mode,
        1,
        500,
        90,
    )
    assert ("predate today's cases" in finished.err) == old


def test_an_archive_of_several_models_with_files_that_are_left_out(fceval):
    result_file("result/a/non_live/BFCL_v4_simple_python_result.json", {"id": "simple_python_1", "result": FACTORIAL})
    result_file("result/a/agentic/memory/kv/BFCL_v4_memory_kv_result.json", {"id": "memory_kv_0", "result": []})
    raw = '<tool_call>{"name": "math.factorial", "arguments": {"number": 5}}</tool_call>'
    result_file(
        "result/b-FC/BFCL_v3_simple_result.json", {"id": "simple_1", "result": raw}, {"id": "simple_999", "result": ""}
    )
    for source in (
        "result",
        shutil.make_archive("all", "zip", ".", "result"),
        shutil.make_archive("all", "gztar", ".", "result"),
    ):
        finished = fceval("score", "bfcl", source, "--json")
        assert sorted((run["model"], run["passed"], run["attempts"]) for run in finished.records) == [
            ("a", 1, 1),
            ("b-FC", 1, 1),
        ]
        assert all(words in finished.err for words in ("BFCL_v4_memory_kv_result.json", "no longer has", "raw text"))


def test_an_error_recorded_as_a_reply_gets_the_official_verdict_and_no_strict_one(fceval):
    result_file("m/BFCL_v4_irrelevance_result.json", {"id": "irrelevance_0", "result": "Error during inference: 500"})
    finished = fceval("score", "bfcl", "m", "--json")
    assert (finished.code, finished.record["passed"], finished.record["errored"]) == (0, 1, 0)
    assert "1 of the replies are error messages" in finished.err
    attempt = fceval("export", "m").record
    assert (attempt["passed"], attempt["strict"], attempt["score"]) == (True, None, None)


def test_bad_folders(fceval):
    Path("empty").mkdir()
    Path("broken.zip").write_text("no")
    result_file("m/BFCL_v4_multiple_result.json", {"id": "multiple_0"})
    for source, words in [
        ("empty", "holds no BFCL results"),
        ("broken.zip", "damaged"),
        ("m", "line 1: 'result' is missing"),
    ]:
        finished = fceval("score", "bfcl", source)
        assert (finished.code, words in finished.err) == (2, True)


def test_export_then_import_gives_the_same_attempts(fceval):
    replies = [
        {"id": "simple_python_1", "calls": [call("math.factorial", number=5)]},
        {"id": "multiple_0", "calls": [{"name": "triangle_properties.get", "arguments": "{"}]},
        {"id": "irrelevance_0", "calls": [], "text": "No."},
        {"id": "live_simple_0-0-0", "calls": []},
        {"id": "multi_turn_miss_func_0", "turns": truth_turns("multi_turn_miss_func_0")},
    ]
    first = fceval("score", "bfcl", write_lines("r.jsonl", replies), "--label", "my:model", "--json").record["run_id"]
    assert fceval("export", first, "--format", "bfcl", "-o", "out").code == 0
    written = json.loads(Path("out/my_model/non_live/BFCL_v4_simple_python_result.json").read_text())
    assert (written["id"], written["result"]) == ("simple_python_1", FACTORIAL)
    second = fceval("score", "bfcl", "out", "--json").record["run_id"]
    assert fceval("export", first).records == fceval("export", second).records
    assert "exists already" in fceval("export", first, "--format", "bfcl", "-o", "out").err


def test_the_weighting():
    perfect = {
        name: Tally(passed=size, scored=size, errored=0, cases=size) for name, size in catalog.SCORED_SIZES.items()
    }
    whole = official_summaries(perfect)
    assert (whole["v4"]["Overall Acc"].rate, whole["v3"]["Overall Acc"].rate) == (pytest.approx(0.6), 1)
    assert "agentic 40% was not run" in whole["v4"]["Overall Acc"].caveat

    weak = official_summaries(
        perfect
        | {
            "simple_java": Tally(passed=0, scored=100, errored=0, cases=100),
            "live_simple": Tally(passed=0, scored=258, errored=0, cases=258),
        }
    )
    assert weak["v4"]["Non-Live AST Acc"].rate == pytest.approx((2 / 3 + 3) / 4)
    assert weak["v4"]["Live Acc"].rate == pytest.approx(1093 / 1351)
    assert weak["v3"]["Overall Acc"].rate == pytest.approx(((2 / 3 + 4) / 5 + 1993 / 2251 + 1) / 3)


@pytest.mark.parametrize(
    ("tally", "missing"),
    [
        (None, "parallel"),
        (Tally(passed=20, scored=20, errored=0, cases=20), "180 cases of parallel"),
        (Tally(passed=199, scored=199, errored=1, cases=200), "1 errored of parallel"),
    ],
)
def test_a_partial_run_has_no_overall_score(tally, missing):
    tallies = {
        name: Tally(passed=size, scored=size, errored=0, cases=size)
        for name, size in catalog.SCORED_SIZES.items()
        if name != "parallel"
    }
    summed_up = official_summaries(tallies | ({"parallel": tally} if tally else {}))
    assert list(summed_up) == ["v4", "v3"]
    for scheme in summed_up.values():
        assert (scheme["Overall Acc"].rate, scheme["Overall Acc"].missing, scheme["Live Acc"].rate) == (
            None,
            (missing,),
            1,
        )


def test_the_published_folders(shared, fceval):
    unpack(shared / "bfcl/result_files.tar.gz", "published")
    expected = json.loads(Path("published/expected.json").read_text())
    assert len(expected) == 6
    for name, wanted in expected.items():
        run = fceval("score", "bfcl", Path("published", name), "--json").record
        failed = {attempt["case_id"] for attempt in fceval("export", run["run_id"]).records if not attempt["passed"]}
        assert failed == {case for each in wanted["categories"].values() for case in each["failed_ids"]}, name
        assert run["mode"] == wanted["mode"]
        counts = {category: (each["passed"], each["scored"]) for category, each in run["categories"].items()}
        assert counts == {category: (each["correct"], each["total"]) for category, each in wanted["categories"].items()}
        for column, figure in run["summaries"]["v4"].items():
            if column in wanted.get("official_summary", {}):
                assert f"{figure['partial_rate']:.2%}" == wanted["official_summary"][column]


def test_a_stray_row_does_not_change_the_mode_of_the_rest(fceval):
    right = {"id": "simple_python_1", "result": "[math.factorial(number=5)]"}
    result_file("m/BFCL_v4_simple_python_result.json", right, right, {"id": "simple_python_2", "result": []})
    result_file("m/BFCL_v4_multiple_result (1).JSON", {"id": "multiple_0", "result": FACTORIAL})
    result_file("m/BFCL_v4_parallel_result.json")
    finished = fceval("score", "bfcl", "m", "--json")
    assert [finished.record[name] for name in ("mode", "passed", "attempts")] == ["prompt", 2, 4]
    for words in ("though 1 are written as in the other", "1 lines repeat the id", "Empty: BFCL_v4_parallel_result"):
        assert words in finished.err


def test_replies_in_the_file_of_another_category_are_refused(fceval):
    result_file("m/BFCL_v4_simple_python_result.json", {"id": "multiple_0", "result": FACTORIAL})
    assert "line 1: multiple_0 is not a case of simple_python" in fceval("score", "bfcl", "m").err


def test_an_export_keeps_a_mode_that_its_replies_do_not_show(fceval):
    write_lines("r.jsonl", [{"id": "simple_python_1", "text": "[math.factorial(number=5)]", "mode": "native"}])
    first = fceval("score", "bfcl", "r.jsonl", "--json").record
    fceval("export", first["run_id"], "--format", "bfcl", "-o", "out")
    second = fceval("score", "bfcl", "out", "--json").record
    assert [(run["mode"], run["passed"]) for run in (first, second)] == [("native", 0)] * 2
