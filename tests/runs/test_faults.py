"""Runs under the faults that a long job meets."""

import json
import random
import resource
import subprocess
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest

from fceval_core import demo, storage
from fceval_core.reports.views import case_sheet
from fceval_core.store import folder, journal
from tests.fake_provider import Http, Says, error
from tests.support import (
    COMMAND,
    call,
    detail_of,
    ride_cases,
    rides,
    right_ride,
    scored,
    seats,
    tool,
    wait_until,
    write_lines,
)


@pytest.fixture
def arguments(provider):
    provider.answer = right_ride
    write_lines("cases.jsonl", ride_cases(200))
    return ["run", "cases.jsonl", "-n", "all", "-m", "openai:m", "--base-url", provider.url, "--json"]


def recorded(run):
    return [attempt.case_id for _, attempt in journal.read(run.journal_file) if attempt]


def test_kill_9_at_random_moments_and_while_sealing(fceval, provider, arguments):
    rng, command = random.Random(1), [*COMMAND, *arguments]
    provider.answer = lambda seen: time.sleep(0.02) or right_ride(seen)
    for goal in (*sorted(rng.sample(range(1, 190), 2)), "sealing"):
        before, sent = recorded(folder.list_runs()[0][0]) if folder.list_runs()[0] else [], len(provider.seen)
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        (run,) = wait_until(lambda: folder.list_runs()[0])
        while process.poll() is None:
            if any(run.path.glob(".results.*")) if goal == "sealing" else len(recorded(run)) >= goal:
                process.kill()
            time.sleep(0.002)
        assert process.returncode == -9
        assert len(recorded(run)) >= (200 if goal == "sealing" else goal)
        assert recorded(run)[: len(before)] == before
        assert not {f"c{seats(seen)}" for seen in provider.seen[sent + 8 :]} & set(before)
        command = [*COMMAND, "resume", run.id]
    sent = len(provider.seen)
    assert fceval("resume", run.id, "--json").record["passed"] == 200
    assert (len(provider.seen), len(recorded(run)), list(run.path.glob(".results.*"))) == (sent, 200, [])


def test_a_full_disk_stops_the_run_and_loses_nothing_stored(fceval, provider, arguments):
    def little_room():  # past it, a write fails as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    finished = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, preexec_fn=little_room)
    assert (finished.returncode, "Traceback" in finished.stderr, "free some disk space" in finished.stderr) == (
        3,
        False,
        True,
    )
    (run,) = folder.list_runs()[0]
    kept, sent = recorded(run), len(provider.seen)
    assert 0 < len(kept) < 200
    assert fceval("resume", run.id, "--json").record["passed"] == 200
    assert len(provider.seen) - sent == 200 - len(kept)


def test_a_storm_of_failures(fceval, provider, arguments):
    rng, tries = random.Random(2), Counter()
    faults = [
        error(429, "Slow down"),
        error(500, "Oops"),
        error(503, "Busy"),
        Http(0),
        Http(200, "<html>Proxy</html>"),
        "stall",
    ]

    def answer(seen):
        tries[seats(seen)] += 1
        fault = rng.choice(faults) if tries[seats(seen)] <= 3 and rng.random() < 0.5 else None
        return time.sleep(3) or right_ride(seen) if fault == "stall" else fault or right_ride(seen)

    provider.answer = answer
    run = fceval(*arguments, "-n", 40, "-c", 40, "--timeout", 1, "--max-retries", 8).record
    assert (run["passed"], run["errored"], len(provider.seen) > 60) == (40, 0, True)


def test_concurrency_adapts_to_rate_limits(fceval, provider, arguments):
    room, refused = threading.Semaphore(4), []

    def answer(seen):
        if not room.acquire(blocking=False):
            refused.append(seen)
            return error(429, "Slow down")
        time.sleep(0.02)
        room.release()
        return right_ride(seen)

    provider.answer = answer
    assert fceval(*arguments, "-c", 32).record["passed"] == 200
    assert 0 < len(refused) < 100


def test_limits_hold_across_the_runs_of_a_launch(fceval, provider, arguments):
    started = time.monotonic()
    fceval(*arguments, "-m", "openai:n", "-n", 5, "--rpm", 600)
    assert len(provider.seen) == 10
    assert all(seen.time - started >= 0.1 * number for number, seen in enumerate(provider.seen))
    provider.seen, started = [], time.monotonic()
    run = fceval(*arguments, "-n", 6, "-c", 1, "--tpm", 30_000).record
    tokens = (run["input_tokens"] + run["output_tokens"]) * 5 / 6
    assert tokens > 0
    assert provider.seen[-1].time - started >= tokens / 500 * 0.9


def test_a_cost_cap_stops_a_run_resumably(fceval, provider, arguments):
    assert "price of openai:m is unknown" in fceval(*arguments, "--max-cost", 1).err
    storage.home().mkdir(exist_ok=True)
    (storage.home() / "prices.toml").write_text('"openai:m" = { input = 1000, output = 0 }')
    finished = fceval(*arguments, "-c", 1, "--max-cost", 1)
    run = finished.record
    assert (finished.code, run["status"], 1 <= run["cost"] < 1 + run["cost"] / run["attempts"] * 1.1) == (
        3,
        "stopped",
        True,
    )
    assert fceval("resume", run["run_id"], "--json").record["attempts"] == run["attempts"]
    assert fceval("resume", run["run_id"], "--max-cost", 1000, "--json").record["passed"] == len(provider.seen) == 200


def test_the_cache_is_opt_in_marked_and_never_crosses_rollouts(fceval, provider, arguments, monkeypatch, tmp_path):
    monkeypatch.setenv("FCEVAL_CACHE", str(tmp_path / "cache"))
    sent, cached = [0], []
    for options in (["--cache"], ["--cache", "-r", 2], ["--cache", "-T", 1], []):
        cached.append(fceval(*arguments, "-n", 5, *options).record["cached"])
        sent.append(len(provider.seen))
    assert (cached, [after - before for before, after in pairwise(sent)]) == ([0, 5, 0, 0], [5] * 4)


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        (Says(text="x" * 9_000_000), None),
        (Says(text='get_ride({"a [' * 100_000), False),
        (Says(text="<tool_call>" * 100_000), False),
        (Says([("get_ride", "[" * 100_000)]), False),
        (Http(200, '{"choices": ' + "[" * 100_000), None),
        (Says([("get_ride\ud800", {"\udfff": "\0"})], "\ud800"), False),
    ],
    ids=["huge", "flood of calls", "flood of tags", "deep arguments", "deep response", "bad unicode"],
)
def test_odd_replies_spoil_only_their_own_attempt(fceval, provider, arguments, reply, passed):
    provider.answer = lambda seen: reply if seats(seen) == 1 else right_ride(seen)
    run = fceval(*arguments, "--case", "c0", "--case", "c1", "--max-retries", 0).record
    assert [attempt["passed"] for attempt in fceval("export", run["run_id"]).records] == [True, passed]


def test_a_web_page_is_reported_with_the_status_that_it_had(fceval, provider, arguments):
    provider.answer = lambda seen: Http(200, "<html>Log in</html>")
    assert "HTTP 200, but no usable reply: a web page" in fceval(*arguments, "-n", 1, "--max-retries", 0).err


def test_a_reply_with_endless_arguments_is_cut_short_in_review(fceval):
    write_lines("cases.jsonl", ride_cases(1))
    run = scored(fceval, "a", [{"id": "c0", "calls": [call("get_ride", **{f"a{n}": n for n in range(2000)})]}])
    table = case_sheet.table(detail_of([run], "c0"), ["a"], None)
    assert (table.count("<tr") < 40, "1,970 more" in table) == (True, True)


@pytest.mark.parametrize(
    ("name", "change"),
    [("run", {"created": None}), ("run", {"created": "May"}), ("run", {"label": 5}), ("progress", {"updated": None})],
)
def test_a_value_of_the_wrong_type_spoils_only_its_own_run(fceval, name, change):
    write_lines("cases.jsonl", ride_cases(1))
    damaged, _ = (scored(fceval, label, rides(count=1)) for label in "ab")
    path = damaged.path / f"{name}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    statuses = {run["label"]: run["status"] for run in map(json.loads, fceval("runs", "--json").out.splitlines())}
    assert statuses == {"b": "completed"} | ({"a": "interrupted"} if name == "progress" else {})


def test_a_full_disk_only_keeps_the_demo_runs_out(monkeypatch):
    def fail(recording):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(demo.Recording, "install", fail)
    installation = demo.Installation()
    assert (installation.busy, "No space left" in installation.problem) == (False, True)


def test_a_pattern_that_backtracks_without_end(fceval):
    endless, bait = "^(a|aa|a?)+$", "a" * 60 + "!"
    keyed = {"type": "object", "patternProperties": {endless: {"type": "integer"}}, "additionalProperties": False}
    offered = [tool("f", x={"type": "string", "pattern": endless}, y=keyed)]
    write_lines("cases.jsonl", [{"id": "c", "query": "q", "tools": offered, "answers": "any"}])
    scored(
        fceval,
        "m",
        [{"id": "c", "calls": [call("f", **sent)]} for sent in ({"x": bait}, {"y": {bait: 1}}, {"y": {"aa": 1}})],
    )
    assert [attempt["passed"] for attempt in fceval("export", "m").records] == [False, False, True]


def test_two_runs_and_exports_at_once(fceval, provider, arguments):
    seen_under_way = threading.Event()

    def answer(seen):
        if seats(seen) >= 100:
            seen_under_way.wait(60)
        return time.sleep(0.03) or right_ride(seen)

    provider.answer = answer
    processes = [
        subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(2)
    ]
    run = wait_until(lambda: folder.list_runs()[0])[0]
    sizes = []
    while any(process.poll() is None for process in processes):
        finished = fceval("export", run.id)
        assert finished.code == 0, finished.err
        sizes.append(len(finished.records))
        if sizes[-1]:
            seen_under_way.set()
    assert any(0 < size < 200 for size in sizes)
    assert sizes == sorted(sizes)
    assert [json.loads(process.communicate()[0])["passed"] for process in processes] == [200, 200]
