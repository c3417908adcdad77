"""Builds a small store with one of everything, for later versions to open.

Run `python -m tests.stores.make NAME` once for each new format. An archive is never made again: it stands for what
users have stored.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from fceval_core.model.case import Call
from fceval_core.store import folder
from tests.fake_provider import FakeProvider, Says
from tests.support import COMMAND, logged, reviewing, ride_cases, rides, right_ride, seats, write_lines

HERE = Path(__file__).absolute().parent


def readings(ask):
    """All that the command line tells about the store. `ask` gives the records that a command prints."""
    runs = ask("runs", "--json")
    return {
        "runs": runs,
        "attempts": [ask("export", run["run_id"], "--raw") for run in runs],
        "data set": ask("cases", "saved:rides", "--json"),
        "traffic": ask("traffic", "--json"),
    }


def fceval(*arguments):
    printed = subprocess.run([*COMMAND, *arguments], stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in printed.splitlines() if "--json" in arguments or "export" in arguments]


def answer(seen):
    if seen.body["model"] == "writer":
        return Says(text="<system_prompt>Send numbers as numbers.</system_prompt>")
    if not seen.tools:
        return Says(text=json.dumps({"name": "get_ride", "arguments": {"seats": seats(seen)}}))
    careful = seats(seen) % 4 == 0 or "Send numbers" in json.dumps(seen.body)
    return right_ride(seen) if careful else Says([("get_ride", {"seats": str(seats(seen))})])


def fill(url):
    fceval("cases", write_lines("rides.jsonl", ride_cases(12)), "--save-as", "rides")
    run = ["run", "saved:rides", "-m", "openai:m", "--base-url", url]
    fceval(*run, "-r", "2", "--label", "live")
    fceval(*run, "-n", "2", "--mode", "generated", "--writer", "openai:writer", "--label", "generated")
    fceval("improve", "live", "--writer", "openai:writer", "--rounds", "1")
    fceval("score", "saved:rides", write_lines("replies.jsonl", rides([1, 2, 3], 12)), "--label", "imported")
    imported = folder.find("imported")
    reviewing(imported, "c1")[0].edit((Call(name="get_ride", arguments={"seats": -1}),), [], None)
    review, attempt = reviewing(imported, "c2", "QA", "Close enough")
    review.label(attempt, "fine")
    reviewing(imported, "c3")[0].exclude()
    fceval("traffic", write_lines("log.jsonl", [logged(1), logged(2, arguments="{")]))


if __name__ == "__main__":
    provider = FakeProvider()
    provider.answer = answer
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["FCEVAL_HOME"] = "home"
        fill(provider.url)
        Path("readings.json").write_text(json.dumps(readings(fceval)))
        with tarfile.open(HERE / f"{sys.argv[1]}.tar.xz", "x:xz") as archive:
            archive.add("home")
            archive.add("readings.json")
    provider.close()
