"""Builds a small store with one of everything, for later versions to open.

Run `python -m tests.stores.make NAME` once for each new format. An archive is never made again: it stands for what
users have stored. format-1.tar.xz has no unfinished runs. format-1-unfinished.tar.xz, made by commit f575f26, and
format-2.tar.xz hold all that this script makes.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import threading
from pathlib import Path

from fceval_core.model.case import Call
from fceval_core.store import folder
from tests.fake_provider import FakeProvider, Says, error
from tests.support import (
    COMMAND,
    call,
    logged,
    reviewing,
    ride_cases,
    rides,
    right_ride,
    seats,
    tool,
    unpack,
    wait_until,
    write_lines,
)

HERE = Path(__file__).absolute().parent
RUNGS = 3  # the steps of each chain
PRICE = 0.02  # of one reply of the model `priced`


def readings(ask):
    """All that the command line tells about the store. `ask` gives the records that a command prints."""
    runs = ask("runs", "--json")
    return {
        "runs": runs,
        "attempts": [ask("export", run["run_id"], "--raw") for run in runs],
        "data set": ask("cases", "saved:rides", "--json"),
        "traffic": ask("traffic", "--json"),
    }


def open_archive(path, provider):
    """Unpack it here, with its runs pointed at `provider`, which answers as the one that made them did."""
    unpack(path, ".")
    for settings in Path("home/runs").glob("*/run.json"):
        settings.write_text(re.sub(r"http://127\.0\.0\.1:\d+/v1", provider.url, settings.read_text()))
    provider.answer = answer


def listed(command, label):
    (record,) = (record for record in command("runs", "--json").records if record["label"] == label)
    return record


def fceval(*arguments, status=0):
    finished = subprocess.run([*COMMAND, *arguments], stdout=subprocess.PIPE, check=False)
    assert finished.returncode == status
    return [json.loads(line) for line in finished.stdout.splitlines() if "--json" in arguments or "export" in arguments]


def rides_and_chains():
    """Four rides, three chains, and four more rides."""
    steps = [{"call": call("climb", rung=rung), "returns": {"reached": rung}} for rung in range(RUNGS)]
    ladder = tool("climb", ["rung"], rung="integer")
    chains = [{"id": f"chain{n}", "query": f"Climb {n}", "tools": [ladder], "steps": steps} for n in range(3)]
    return [*ride_cases(8)[:4], *chains, *ride_cases(8)[4:]]


def rung_of(seen):
    return sum(message["role"] == "tool" for message in seen.history)


def answer(seen):
    if seen.body["model"] == "writer":
        return Says(text="<system_prompt>Send numbers as numbers.</system_prompt>")
    if seen.query.startswith("Climb"):
        return Says([("climb", {"rung": rung_of(seen)})]) if rung_of(seen) < RUNGS else Says(text="At the top.")
    if not seen.tools:
        return Says(text=json.dumps({"name": "get_ride", "arguments": {"seats": seats(seen)}}))
    careful = seats(seen) % 4 == 0 or "Send numbers" in json.dumps(seen.body)
    return right_ride(seen) if careful else Says([("get_ride", {"seats": str(seats(seen))})])


def leave_stopped(provider, run):
    """A ride and a chain are errored, and a refused key stops the run in the next chain."""

    def faltering(seen):
        if seen.query == "A ride for 1" or (seen.query == "Climb 1" and rung_of(seen) == 2):
            return error(400, "Not now")
        return error(401, "The key has been revoked") if seen.query == "Climb 2" and rung_of(seen) else answer(seen)

    provider.answer = faltering
    fceval(*run, "--label", "stopped", status=3)


def leave_killed(provider, run):
    """Its worker is killed in the middle of the second chain."""
    reached, killed = threading.Event(), threading.Event()

    def hanging(seen):
        if seen.query == "Climb 1" and rung_of(seen) == 2:
            reached.set()
            killed.wait()
        return answer(seen)

    provider.answer = hanging
    with subprocess.Popen([*COMMAND, *run, "--label", "killed"]) as process:
        reached.wait()
        wait_until(lambda: folder.find("killed").progress().done == 5)
        process.kill()
    killed.set()


def fill_unfinished(provider):
    Path("home/prices.toml").write_text('"openai:priced" = { input = 0, output = 1000 }')
    fceval("cases", write_lines("mixed.jsonl", rides_and_chains()), "--save-as", "mixed")
    run = ["run", "saved:mixed", "-m", "openai:priced", "--base-url", provider.url, "-c", "1"]
    fceval(*run, "-n", "4", "--label", "sample")
    leave_stopped(provider, run)
    leave_killed(provider, run)
    for reviewer, label in (("QA", "fine"), ("PM", "wrong")):
        review, attempt = reviewing(folder.find("live"), "c9", reviewer, f"It looks {label}")
        review.label(attempt, label)


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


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
        fill_unfinished(provider)
        Path("readings.json").write_text(json.dumps(readings(fceval)))
        with tarfile.open(HERE / f"{sys.argv[1]}.tar.xz", "x:xz") as archive:
            archive.add("home", filter=without_owner)
            archive.add("readings.json", filter=without_owner)
    provider.close()
