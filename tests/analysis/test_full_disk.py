"""An export that meets a full disk says so in one line, and spoils nothing."""

import errno
import os
import resource
import subprocess
from pathlib import Path

import pytest

from fceval_core import storage
from fceval_core.reports.exports import case_files, layout
from fceval_core.reports.exports.formats import FORMATS
from tests.support import COMMAND, ride_cases, rides, scored, write_lines

EXPORTS = [
    *(pytest.param(["export", "a", "--format", name], id=f"run as {name}") for name in FORMATS),
    *(pytest.param(["cases", "cases.jsonl", "--format", name], id=f"cases as {name}") for name in case_files.FORMATS),
]
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")


@pytest.fixture(autouse=True)
def run(fceval):
    write_lines("cases.jsonl", ride_cases(10))
    return scored(fceval, "a", rides([1]))


@needs_full_device
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("export", EXPORTS)
def test_no_room_for_the_file(fceval, export):
    finished = fceval(*export, "-o", "/dev/full")
    assert finished.code == 3
    assert finished.err.splitlines()[-1].startswith("Error: No space left on device")


@pytest.mark.slow
@pytest.mark.parametrize("export", EXPORTS)
def test_no_room_anywhere_leaves_the_old_file_and_no_scraps(export, tmp_path):
    def allow_only_tiny_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    place = tmp_path / "disk"
    place.mkdir()
    (place / "out").write_text("last week's export")
    finished = subprocess.run(
        [*COMMAND, *export, "-o", place / "out"],
        env=os.environ | {"TMPDIR": str(place), "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=allow_only_tiny_files,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in finished.stderr
    assert finished.stderr.splitlines()[-1].startswith("Error: File too large")
    assert finished.returncode == 3
    assert {path.name: path.read_text() for path in place.iterdir()} == {"out": "last week's export"}


@pytest.mark.slow
@needs_full_device
@pytest.mark.parametrize("name", FORMATS)
def test_no_room_for_standard_output(name):
    buffered = {variable: value for variable, value in os.environ.items() if variable != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("wb") as full:
        command = [*COMMAND, "export", "a", "--format", name]
        finished = subprocess.run(command, env=buffered, stdout=full, stderr=subprocess.PIPE, text=True)
    (line,) = finished.stderr.splitlines()
    assert line.startswith("Error: No space left on device")
    assert finished.returncode == 3


def test_a_folder_of_results_is_not_left_half_written(run, monkeypatch):
    def move_until_full(source, target, patient):
        if target.name == "second.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        source.replace(target)

    monkeypatch.setattr(layout, "_files", lambda run: {"first.json": "1", "second.json": "2"})
    monkeypatch.setattr(storage, "move", move_until_full)
    with pytest.raises(OSError, match="No space"):
        layout.write_folder(run, Path("results"))
    assert list(Path("results").iterdir()) == []
