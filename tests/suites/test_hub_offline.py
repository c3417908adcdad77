"""A hub data set that has been downloaded once gives the same cases with no network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fake_hub import FakeHub
from tests.support import call, ride_cases, write_lines

# Arrow would round the first number, make a float of the second and a timestamp of the day, and lose the null.
AWKWARD = call("get_ride", seats=1, share=0.123456789012345678, ticket=2**70, day="2027-04-23", note=None)
PLAIN = ride_cases(4)
CASES = [PLAIN[0] | {"answers": [AWKWARD]}, *PLAIN[1:]]
CARD = """---
configs:
- {config_name: unused, data_files: unused.jsonl}
- config_name: rides
  data_files: [{split: train, path: old.jsonl}, {split: test, path: "new-*.jsonl"}]
---
"""
# The libraries read their settings when imported, so each use is a process. These two would leave loopback.
COMMAND = """
import datasets.config, fceval_core.cli
datasets.config.USE_PARQUET_EXPORT = datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
fceval_core.cli.main()
"""


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def hub():
    server = FakeHub("owner/rides")
    yield server
    server.close()


@pytest.fixture
def cases(hub, tmp_path):
    def ask(*arguments, offline):
        settings = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "hf"),
            "HF_DATASETS_CACHE": str(tmp_path / "arrow"),
            "HF_HUB_CACHE": str(tmp_path / "originals"),
            "HF_HUB_OFFLINE": str(int(offline)),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        command = [sys.executable, "-c", COMMAND, "cases", *arguments, "--json"]
        finished = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
        return [json.loads(line) for line in finished.stdout.splitlines()], finished.stderr

    return ask


@pytest.mark.slow
def test_nested_columns_keep_every_value_also_in_xlams_loader(hub, cases):
    hub.files = {"train.jsonl": as_lines(CASES), "test.jsonl": as_lines(CASES[:2])}
    assert cases("hf:owner/rides", offline=False) == (CASES[:2], "")
    assert cases("hf:owner/rides", offline=True) == (CASES[:2], "")
    assert cases("xlam", "-a", '{"dataset": "owner/rides"}', offline=True) == (CASES[:2], "")


@pytest.mark.slow
def test_one_configuration_of_several_and_then_with_its_files_deleted(hub, cases):
    hub.files = {
        "README.md": CARD,
        "unused.jsonl": as_lines(PLAIN),
        "old.jsonl": as_lines(PLAIN[:1]),
        "new-1.jsonl": as_lines(PLAIN[1:2]),
        "new-2.jsonl": as_lines(PLAIN[2:]),
    }
    suite = ["hf:owner/rides", "-a", '{"config": "rides"}']
    assert cases(*suite, offline=False) == (PLAIN[1:], "")
    assert cases(*suite, offline=True) == (PLAIN[1:], "")
    for delete in (next(Path("originals").rglob("new-2.jsonl")).unlink, lambda: shutil.rmtree("originals")):
        delete()
        found, notes = cases(*suite, offline=True)
        assert found == PLAIN[1:]
        assert "converted copy" in notes


def test_a_wildcard_in_a_files_name_matches_no_other(fceval):
    write_lines("rides*.jsonl", PLAIN[:1])
    write_lines("rides of others.jsonl", PLAIN[1:])
    assert fceval("cases", "hf:rides*.jsonl", "--json").records == PLAIN[:1]
