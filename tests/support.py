import gzip
import json
import os
import sys
import time
from pathlib import Path

import pytest

from fceval_core.cases import first_choice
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


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def tool(name, required=(), **properties):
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
