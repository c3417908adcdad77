"""Tools and system prompts are stored once, and every request still reads back exactly as it was sent."""

import errno
import gzip
import json
import os
import random
from contextlib import closing
from pathlib import Path

import pytest

from fceval_core.model.case import Case
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.store import folder, journal, repeats, snapshot
from fceval_core.store.journal import Journal
from fceval_core.suites import open_suite
from tests import fake_provider
from tests.fake_provider import Says, error
from tests.support import PROTOCOLS, ride_cases, tool, write_lines

RULES = "Answer for the ride desk, and never invent a booking. " * 40


def catalogue(count):
    return [tool(f"tool_{n}", ["zone"], zone="string", area="integer") | {"description": said(n)} for n in range(count)]


def said(number):
    return f"Only tool {number} says this, in many words. " + "Über «quoted» text. " * 5


def cases_offering(toolsets):
    return [
        case | {"tools": [*case["tools"], *tools]}
        for case, tools in zip(ride_cases(len(toolsets)), toolsets, strict=True)
    ]


@pytest.fixture
def run(fceval, provider):
    def run_cases(cases, *options):
        write_lines("cases.jsonl", cases)
        arguments = ["run", "cases.jsonl", "--base-url", provider.url, "--json", "-c", 1, *options]
        return folder.find(fceval(*arguments).record["run_id"])

    return run_cases


def assert_exported_as_sent(fceval, provider, run):
    exported = [each["request"] for record in fceval("export", run.id, "--raw").records for each in record["exchanges"]]
    assert list(map(json.dumps, exported)) == [json.dumps(seen.body) for seen in provider.seen]


@pytest.mark.parametrize("mode", ["native", "prompt"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_shared_tools_and_prompts_are_stored_once(fceval, provider, run, protocol, mode):
    stored = run(cases_offering([catalogue(50)] * 5), *PROTOCOLS[protocol], "--mode", mode, "--system-prompt", RULES)
    assert stored.journal_file.read_text().count("Only tool 7 ") == 1
    assert stored.journal_file.read_text().count(RULES.strip()) == 1
    assert gzip.decompress(stored.cases_file.read_bytes()).count(b"Only tool 7 ") == 1
    assert_exported_as_sent(fceval, provider, stored)


@pytest.mark.parametrize("mode", ["native", "prompt"])
def test_lists_that_differ_share_the_tools_that_they_have_in_common(fceval, provider, run, mode):
    pool, chance = catalogue(30), random.Random(1)
    toolsets = [[*chance.sample(pool[:-1], 20), pool[-1]] for _ in range(8)]
    stored = run(cases_offering(toolsets * 2), *PROTOCOLS["chat"], "--mode", mode)
    assert stored.journal_file.read_text().count("Only tool 7 ") == 1
    assert gzip.decompress(stored.cases_file.read_bytes()).count(b"Only tool 7 ") == 1
    assert_exported_as_sent(fceval, provider, stored)


def test_a_prompt_of_each_cases_own_does_not_make_the_tools_repeat(fceval, provider, run):
    cases = cases_offering([catalogue(50)] * 5)
    for case in cases:
        query = case.pop("query")
        case["messages"] = [{"role": "system", "content": f"For {case['id']}."}, {"role": "user", "content": query}]
    stored = run(cases, *PROTOCOLS["messages"], "--mode", "prompt")
    assert stored.journal_file.read_text().count("Only tool 7 ") == 1
    assert_exported_as_sent(fceval, provider, stored)


def test_what_a_response_echoes_is_stored_once(fceval, provider, run):
    def echo(seen):
        tools = [dict(sorted(each.items())) for each in seen.body["tools"]]
        sent.append(fake_provider._wire(seen, Says(text="No.")) | {"tools": tools, "instructions": RULES})
        return fake_provider.Http(200, sent[-1])

    sent, provider.answer = [], echo
    stored = run(cases_offering([catalogue(50)] * 5), *PROTOCOLS["responses"])
    assert stored.journal_file.read_text().count("Only tool 7 ") == 2  # as sent, and as the server spells it
    assert stored.journal_file.read_text().count(RULES) == 1
    responses = [record["exchanges"][0]["response"] for record in fceval("export", stored.id, "--raw").records]
    assert json.dumps(responses) == json.dumps(sent)


def test_an_attempt_with_200_shared_tools_costs_under_3_kb(run):
    def size(count):
        stored = run(cases_offering([catalogue(200)] * count), *PROTOCOLS["messages"])
        return sum(path.stat().st_size for path in stored.path.rglob("*") if path.is_file())

    assert (size(41) - size(1)) / 40 < 3000


def test_a_resumed_run_does_not_store_them_again(fceval, provider, run):
    provider.answer = lambda seen: error(400, "Not now") if len(provider.seen) > 2 else Says(text="No.")
    stored = run(cases_offering([catalogue(50)] * 5), *PROTOCOLS["chat"])
    del provider.seen[2:]
    provider.answer = lambda seen: Says(text="No.")
    assert fceval("resume", stored.id).code == 0
    assert stored.journal_file.read_text().count("Only tool 7 ") == 1
    assert_exported_as_sent(fceval, provider, stored)


@pytest.mark.parametrize(("damage", "asked_again"), [(b"Only tool X ", 0), (bytes(12), 1)], ids=["changed", "zeroed"])
def test_replies_outlive_damage_to_the_tools_that_they_point_to(fceval, provider, run, damage, asked_again):
    stored = run(cases_offering([catalogue(50)] * 5), *PROTOCOLS["chat"])
    stored.journal_file.write_bytes(stored.journal_file.read_bytes().replace(b"Only tool 7 ", damage))
    notes = fceval("rescore", stored.id, "--json").record["notes"]
    assert "the tools or the system prompt of 4 request(s)" in notes[-1]
    assert fceval("resume", stored.id).code == 0
    assert len(provider.seen) == 5 + asked_again
    first, *others = (record["exchanges"][0]["request"] for record in fceval("export", stored.id, "--raw").records)
    assert len(first["tools"]) == 51
    assert [request["tools"] for request in others] == [[journal.LOST]] * 4


def attempt_sending(request, raw=None):
    return Attempt(case_id="c", rollout=0, mode="native", turns=((Reply(request=request, raw=raw),),))


@pytest.fixture
def path():
    Path("journal.jsonl").touch()
    return Path("journal.jsonl")


def write_all(path, attempts):
    with closing(Journal(path)) as writer:
        list(writer.replay())
        for attempt in attempts:
            writer.append(attempt)


def assert_holds(path, attempts):
    read = [json.dumps(attempt.record()) for _, attempt in journal.read(path)]
    assert read == [json.dumps(attempt.record()) for attempt in attempts]


def test_a_line_that_repeats_nothing_is_no_longer_than_its_record(path):
    attempts = [attempt_sending({"tools": [each]}) for each in catalogue(3)]
    write_all(path, attempts)
    assert [json.loads(line) for line in path.read_text().splitlines()] == [each.record() for each in attempts]


def test_values_that_python_takes_for_equal_stay_apart(path):
    padding = {"description": said(0)}
    variants = [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": 1.0, "b": 2}, {"a": True, "b": 2}, {"a": "\ud83d", "b": 2}]
    attempts = [attempt_sending({"tools": [padding | each]}) for each in variants * 2]
    write_all(path, attempts)
    assert_holds(path, attempts)


@pytest.mark.parametrize("echoed", [{"same_as": [0, 9]}, [[0, 200]] * 30, None, 7, {"items": catalogue(1)}, RULES])
def test_a_response_that_looks_like_a_pointer_is_kept_as_it_came(path, echoed):
    attempts = [attempt_sending({"tools": catalogue(2)}, {"tools": echoed, "repeats": [1], "input": echoed})] * 2
    write_all(path, attempts)
    assert_holds(path, attempts)


def test_nothing_points_into_a_line_that_was_torn(path):
    attempt = attempt_sending({"tools": catalogue(3)})
    write_all(path, [attempt])
    os.truncate(path, path.stat().st_size - 1)
    write_all(path, [attempt, attempt])
    assert_holds(path, [attempt, attempt])


def test_nothing_points_into_a_line_that_a_full_disk_refused(path, monkeypatch):
    def write_half(data):
        os.write(writer._file.fileno(), data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    attempt = attempt_sending({"tools": catalogue(3)})
    with closing(Journal(path)) as writer:
        with monkeypatch.context() as full:
            full.setattr(writer._file, "write", write_half)
            with pytest.raises(OSError, match="No space"):
                writer.append(attempt)
        writer.append(attempt)
        writer.append(attempt)
    assert_holds(path, [attempt, attempt])


def test_a_tool_that_has_been_forgotten_is_written_again(path, monkeypatch):
    monkeypatch.setattr(repeats, "_MOST_REMEMBERED", 4)
    attempts = [attempt_sending({"tools": [each]}) for each in catalogue(10) * 2]
    write_all(path, attempts)
    assert path.read_text().count("Only tool 7 ") == 2
    assert_holds(path, attempts)


def test_a_case_is_read_alone_though_its_tools_are_in_other_blocks(monkeypatch):
    monkeypatch.setattr(snapshot, "_BLOCK_BYTES", 2000)
    pool, chance, path = catalogue(40), random.Random(2), Path("cases.jsonl.gz").absolute()
    cases = [Case.from_record(record) for record in cases_offering([chance.sample(pool, 5) for _ in range(60)])]
    snapshot.write(path, cases, open_suite("sample"))
    offsets = [stored.offset for stored in snapshot.read(path)]
    assert [snapshot.read_at(path, offset).case for offset in reversed(offsets)] == cases[::-1]
