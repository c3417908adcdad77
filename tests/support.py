import gzip
import json
import os
import sys
import tarfile
import time
from pathlib import Path

import pytest

from fceval_core.analysis import case_detail, search
from fceval_core.model.truth import first_choice
from fceval_core.reviews import log
from fceval_core.reviews.actions import Review
from fceval_core.store import folder
from fceval_core.suites import open_suite
from tests.fake_provider import Says

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "fceval_core.cli"]
PROTOCOLS = {
    "chat": ["-m", "openai:m"],
    "responses": ["-m", "openai:m", "--api", "responses"],
    "messages": ["-m", "anthropic:m"],
}


def missing(reason):
    """Skip on a developer's machine; in CI, where everything is installed, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def read_lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file]


def unpack(path, folder):
    with tarfile.open(path) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python before 3.11.4 has none
        archive.extractall(folder)


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def tool(name, /, required=(), **properties):
    schemas = {key: {"type": value} if isinstance(value, str) else value for key, value in properties.items()}
    parameters = {"type": "object", "properties": schemas, "required": list(required)}
    return {"name": name, "description": f"The {name} tool.", "parameters": parameters}


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def ride_cases(count):
    ride = tool("get_ride", ["seats"], seats="integer")
    return [
        {
            "id": f"c{n}",
            "query": f"A ride for {n}",
            "tools": [ride],
            "answers": [call("get_ride", seats=n)],
            "category": "even" if n % 2 == 0 else "odd",
        }
        for n in range(count)
    ]


def seats(seen):
    return int(seen.query.split()[-1])


def right_ride(seen):
    return Says([("get_ride", {"seats": seats(seen)})])


def oracle(suite, categories=()):
    """A model that plays a suite's ground truth, under the names that it was offered."""
    listings = {listing.request: listing for listing in open_suite(suite).listings(categories, 42)}

    def answer(seen):
        case = listings[seen.query].load()
        offered = {own.name: name for own, (name, _) in zip(case.tools, seen.tools, strict=True)}
        return Says([(offered[c.name], first_choice(c.values)) for c in case.expected_calls])

    return answer


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def scored(fceval, label, replies, cases="cases.jsonl"):
    """A stored run of those replies."""
    return folder.find(
        fceval("score", cases, write_lines("r.jsonl", replies), "--label", label, "--json").record["run_id"]
    )


def rides(wrong=(), count=10, value=-1):
    """Replies to `ride_cases`, right except on the cases numbered in `wrong`."""
    return [{"id": f"c{n}", "calls": [call("get_ride", seats=value if n in wrong else n)]} for n in range(count)]


def detail_of(runs, case_id):
    return case_detail.load(runs, [search.key_of(runs, case_id)])[0]


def reviewing(run, case_id, reviewer="", note=""):
    """A review of that case, and the run's first attempt at it."""
    found = detail_of([run], case_id)
    review = Review(run=run, stored=found.stored, reviewer=reviewer, note=note, edits=found.reviews.edits)
    return review, found.answers[0].rollouts[0].attempt


def labels_given():
    return [entry for history in log.read().history.values() for entry in history if entry.action in log.LABELS]


def logged(number, name="get_ride", arguments=None, model="a", day=1):
    """A line of a Chat Completions log, about one of `ride_cases`."""
    case = ride_cases(number + 1)[number]
    function = {"name": name, "arguments": arguments or json.dumps({"seats": number})}
    message = {"role": "assistant", "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    offered = [{"type": "function", "function": each} for each in case["tools"]]
    return {
        "time": f"2027-03-0{day}T10:00:00Z",
        "request": {"model": model, "messages": [{"role": "user", "content": case["query"]}], "tools": offered},
        "response": {"id": f"r{number}", "choices": [{"message": message}]},
    }
