"""Seeded properties of the readers and the text parser."""

import copy
import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fceval_core import FcevalError, storage
from fceval_core.model.case import Call, Case, Message, Tool
from fceval_core.parsing import read_calls
from fceval_core.readers.records import checked
from fceval_core.reports.exports.case_files import FORMATS
from fceval_core.suites import open_suite, traffic
from tests.own_data.test_chat_sets import SETS
from tests.own_data.test_sheets import SAVED
from tests.own_data.test_traffic import INDEXED, OPEN_INFERENCE, PARTS, RIDE, STREAMS
from tests.support import logged, ride_cases

PIECES = [
    *"\"'“’,;\t\n\r\\=+-@[]{}()#: ",
    "007",
    "é€😀",
    "\ud800",
    "\0",
    "\u2028",
    "none",
    "_x0041_",
    "<r>",
    "</r>",
    "TRUE",
    "word",
]
ROWS = [
    *SETS.values(),
    *ride_cases(1),
    logged(1),
    *({"request": logged(1)["request"], "response": events} for events in STREAMS.values()),
    *(
        {"spans": [{"spanId": "1", "attributes": own, "events": [{"name": "gen_ai.choice"}]}]}
        for own in (PARTS, INDEXED, OPEN_INFERENCE)
    ),
    {
        "id": "simple_1",
        "question": [[{"role": "user", "content": "q"}]],
        "function": [RIDE],
        "ground_truth": [{"get_ride": {"seats": [1]}}],
    },
    {
        "custom_id": "1",
        "params": logged(1)["request"],
        "result": {"type": "succeeded", "message": {"content": [{"type": "tool_use", "name": "f"}]}},
    },
    {"query": "q", "tool": "f", "arguments": {"x": 1}, "tools": [{"name": "f", "parameters": {"x": {"type": "int"}}}]},
]


def read(content):
    """Cases, or None after an error that names the file."""
    Path("file.bin").write_bytes(content)
    try:
        suite = open_suite("file.bin")
        cases = suite.cases()
        if any(case.proposed for case in cases):
            traffic.import_file(Path("file.bin"), {})
            shutil.rmtree(storage.home(), ignore_errors=True)  # or each import would read all those before it
    except FcevalError as error:
        assert "file.bin" in str(error)
        return None
    for case in cases:
        suite.doubts(case)
        assert Case.from_record(json.loads(json.dumps(case.record()))) == case
    return cases


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        new = rng.choice([b"", rng.randbytes(2), rng.choice(PIECES).encode(errors="surrogatepass")])
        content[at : at + rng.choice([0, 0, 1, 3, 40, 10**6])] = new
    return bytes(content)


def test_any_bytes_give_cases_or_a_clear_error():
    rng = random.Random(1)
    seeds = [each if isinstance(each, bytes) else each.encode() for each in (*SAVED.values(), *map(json.dumps, ROWS))]
    contents = [damaged(rng, rng.choice(seeds)) for _ in range(2500)] + [
        rng.randbytes(rng.randint(0, 60)) for _ in range(300)
    ]
    assert {read(content) is None for content in contents} == {True, False}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("tries", [400, pytest.param(4000, marks=pytest.mark.slow)])
def test_a_value_of_any_type_anywhere_gives_cases_or_a_clear_error(tries):
    rng, outcomes = random.Random(2), set()
    for _ in range(tries):
        row = copy.deepcopy(rng.choice(ROWS))
        holder, key = rng.choice(list(places(row)))
        holder[key] = rng.choice(
            [None, True, 0, 1.5, "", "x", "[", "{}", [], {}, [None], [[]], [{}], {"type": []}, ["x"], {"x": 1}]
        )
        outcomes.add(read(json.dumps(row).encode()) is None)
    assert outcomes == {True, False}


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 6)))


def value(rng, depth=0):
    kinds = [text(rng), rng.choice([0, -7, 10**19 + 1]), rng.uniform(-9, 9), rng.random() < 0.5, None]
    if depth < 2:
        kinds += [[value(rng, depth + 1)], {text(rng): value(rng, depth + 1)}]
    return rng.choice(kinds)


def some_calls(rng):
    names = ["f", "maps.route", "Get Fare", "get-time"]
    return tuple(
        Call(
            name=rng.choice(names),
            arguments={key: value(rng) for key in rng.sample(["a", "from", "max-n"], rng.randint(0, 3))},
        )
        for _ in range(rng.randint(0, 3))
    )


def some_case(rng, number):
    history = [
        Message(role="system", content="s" + text(rng)),
        Message(role="user", content="u"),
        Message(role="assistant", content="", calls=(Call(name="f", arguments={}, id="c"),)),
        Message(role="tool", content=text(rng), calls=(), call_id="c"),
    ]
    messages = (*history[: rng.choice([0, 0, 1, 4])], Message(role="user", content=text(rng) + "?" + text(rng)))
    tools = tuple(
        Tool(name=name, description=text(rng), parameters={"type": "object"})
        for name in ("f", "g")[: rng.randint(0, 2)]
    )
    answers = rng.choice(
        [some_calls(rng), some_calls(rng), "any", (Call(name="f", arguments={"a": {"$one_of": [1, text(rng)]}}),)]
    )
    case_id = rng.choice(["00", "=", "'-", "900719925474099312"]) + str(number)
    case = Case(
        id=case_id,
        messages=messages,
        tools=tools,
        answers=answers,
        category=rng.choice(["a", "+b", "none"]),
        proposed=rng.random() < 0.2,
    )
    return checked(replace(case, other_answers=(some_calls(rng),) * (rng.random() < 0.2)))


@pytest.mark.parametrize("name", ["jsonl", "csv", "xlsx"])
def test_export_then_import_gives_the_same_cases(name):
    rng = random.Random(3)
    cases = [some_case(rng, number) for number in range(600)]
    with Path("file.bin").open("wb") as file:
        FORMATS[name].write(cases, file)
    assert [json.dumps(case.record()) for case in open_suite("file.bin").cases()] == [
        json.dumps(case.record()) for case in cases
    ]


def test_written_calls_are_parsed_back_in_every_syntax():
    rng = random.Random(4)
    call_lists = list(filter(None, (some_calls(rng) for _ in range(1500))))
    assert len(call_lists) > 1000
    for calls in call_lists:
        records = [call.record() for call in calls]
        python = ", ".join(f"{call.name}({', '.join(f'{k}={v!r}' for k, v in call.values.items())})" for call in calls)
        tagged = "".join(f"<tool_call>{json.dumps(record)}</tool_call>" for record in records)
        for written in (json.dumps(records), tagged, f"[TOOL_CALLS]{json.dumps(records)}", f"[{python}]"):
            assert (
                read_calls(written, [Tool(name=call.name, description="", parameters={}) for call in calls]) == calls
            ), written
