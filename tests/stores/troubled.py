"""Runs in each state that makes a reader want to write to the store."""

import json
import os
import shutil
from dataclasses import asdict, replace

from fceval_core.store import ledger
from tests.support import reviewing, ride_cases, rides, scored, write_lines

LISTED = {  # each run's status, and how many of its ten cases pass
    "sound": ("completed", 10),
    "left running": ("interrupted", 8),
    "torn verdicts": ("interrupted", 7),
    "damaged database": ("completed", 6),
    "no database": ("completed", 5),
}


def leave_running(run):
    """As a worker that was killed long ago leaves it, in a copy of the store that has no lock files."""
    with ledger.open_ledger(run):
        (run.path / "progress.json").write_text(
            json.dumps(asdict(replace(run.progress(), status="running", updated=1)))
        )
    run.database_file.unlink()
    (run.path / "lock").unlink()


def troubled_runs(fceval):
    """Each gets one more case wrong than the last, and a reviewer has excused the first one's only fault."""
    write_lines("cases.jsonl", ride_cases(10))
    made = {
        label: scored(fceval, label, rides(range(wrong), value=-wrong)) for wrong, label in enumerate(LISTED, start=1)
    }
    review, attempt = reviewing(made["sound"], "c0")
    review.label(attempt, "fine")
    for run in made.values():
        shutil.rmtree(run.memo_folder)
    leave_running(made["left running"])
    leave_running(made["torn verdicts"])
    with made["torn verdicts"].verdicts_file.open("r+b") as file:
        file.seek(-100, os.SEEK_END)
        file.write(bytes(40))
    made["damaged database"].database_file.write_text("damaged")
    made["no database"].database_file.unlink()
    return made
