import asyncio
import gzip
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import anthropic
import openai
import pytest

from fceval_core import log_calls, storage
from fceval_core.suites import saved, traffic
from tests.fake_provider import Says, error
from tests.support import call, logged, right_ride, tool, write_lines

RIDE = tool("get_ride", ["seats"], seats="integer")
KEY = "team-key-0123456789"
ASKING = [{"role": "user", "content": "A ride for 2"}]


def test_calls_are_checked_by_tool_model_and_day(fceval):
    lines = [
        logged(1),
        logged(2, arguments='{"seats": "2"}', model="b"),
        logged(3, arguments="{", day=2),
        logged(4, name="fly", day=2),
        logged(5, arguments="{}"),
        logged(6) | {"status": 429, "response": {"error": {"message": "Slow down"}}},
    ]
    found = fceval("traffic", write_lines("log.jsonl", lines), "--json").record
    problems = dict.fromkeys(
        ["valid", "type_mismatch", "parse_error", "invented_tool", "missing_parameters", "failed"], 1
    )
    assert (found["requests"], found["calls"], found["valid_rate"], found["outcomes"]) == (6, 5, 0.2, problems)
    assert {name: each["calls"] for group in ("tools", "models", "days") for name, each in found[group].items()} == {
        "get_ride": 4,
        "fly": 1,
        "a": 4,
        "b": 1,
        "2027-03-01": 3,
        "2027-03-02": 2,
    }
    cases = fceval("cases", "log.jsonl", "--json").records
    assert [(case["answers"], case["proposed"]) for case in cases[1:3]] == [
        ([call("get_ride", seats="2")], True),
        ("any", True),
    ]


def test_importing_again_adds_only_what_is_new(fceval):
    retry = logged(1) | {"status": 500, "response": {}}
    fceval("traffic", write_lines("log.jsonl", [logged(1), retry, retry]))
    shutil.copy("log.jsonl", "copy.jsonl")
    assert "added 0 request(s) with 0 tool call(s); 3 were already there" in fceval("traffic", "copy.jsonl").err
    grown = fceval("traffic", write_lines("log.jsonl", [logged(1), retry, retry, logged(2)]), "--json")
    assert (grown.record["requests"], len(traffic.sources())) == (4, 2)


def test_keys_and_headers_are_dropped(fceval):
    pasted = "sk-proj-" + "a1B2" * 8
    line = logged(1) | {
        "url": f"https://host.invalid/?key={KEY}",
        "headers": {"Authorization": f"Bearer {KEY}", "X-Team": "blue-team"},
    }
    line["request"]["messages"][0]["content"] += f" with {pasted}"
    refused = line | {"status": 401, "response": {"error": {"message": f"Bad key {KEY}"}}}
    printed = fceval("cases", write_lines("log.jsonl", [line, refused]), "--json").out
    fceval("traffic", "log.jsonl")
    kept = printed + "".join(path.read_text() for path in storage.home().rglob("*.json*"))
    assert "Bad key [key removed]" in kept
    assert not any(secret in kept for secret in (KEY, pasted, "blue-team", "host.invalid"))


def test_a_batch_is_paired_by_its_ids(fceval):
    write_lines(
        "b_input.jsonl",
        [{"custom_id": str(n), "url": "/v1/chat/completions", "body": logged(n)["request"]} for n in (1, 2)],
    )
    assert "one half of a batch" in fceval("cases", "b_input.jsonl").err
    write_lines(
        "done.jsonl",
        [
            {"custom_id": str(n), "response": {"status_code": 200, "body": logged(n)["response"]}, "error": None}
            for n in (2, 1)
        ],
    )
    cases = fceval("cases", "b_input.jsonl", "--with", "done.jsonl", "--json").records
    assert [(case["query"], case["answers"]) for case in cases] == [
        (f"A ride for {n}", [call("get_ride", seats=n)]) for n in (1, 2)
    ]
    assert "one half of a batch" in fceval("traffic", "done.jsonl").err
    assert fceval("traffic", "done.jsonl", "b_input.jsonl", "--json").record["outcomes"] == {"valid": 2}


def test_a_response_that_names_an_earlier_one_gets_its_history(fceval):
    def line(number, asked, **more):
        output = [{"type": "function_call", "call_id": f"c{number}", "name": "get_ride", "arguments": "{}"}]
        return {
            "request": {"model": "m", "input": asked, "tools": [RIDE], **more},
            "response": {"id": f"r{number}", "output": output},
        }

    result = [{"type": "function_call_output", "call_id": "c1", "output": "Full"}]
    write_lines("log.jsonl", [line(1, "A ride"), line(2, result, previous_response_id="r1")])
    assert [each["role"] for each in fceval("cases", "log.jsonl", "--json").records[1]["messages"]] == [
        "user",
        "assistant",
        "tool",
    ]


PARTS = {
    "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": "A ride for 2"}]}]),
    "gen_ai.output.messages": json.dumps(
        [{"role": "assistant", "parts": [{"type": "tool_call", **call("get_ride", seats=2)}]}]
    ),
    "gen_ai.tool.definitions": json.dumps([{"type": "function", **RIDE}]),
}
INDEXED = {
    "gen_ai.prompt.0.role": "user",
    "gen_ai.prompt.0.content": "A ride for 2",
    "gen_ai.completion.0.tool_calls.0.name": "get_ride",
    "gen_ai.completion.0.tool_calls.0.arguments": '{"seats": 2}',
    "llm.request.functions.0.name": "get_ride",
    "llm.request.functions.0.description": RIDE["description"],
    "llm.request.functions.0.parameters": json.dumps(RIDE["parameters"]),
}
OPEN_INFERENCE = {
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "A ride for 2",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "get_ride",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"seats": 2}',
    "llm.tools.0.tool.json_schema": json.dumps({"type": "function", "function": RIDE}),
}


@pytest.mark.parametrize("attributes", [PARTS, INDEXED, OPEN_INFERENCE])
def test_spans(fceval, attributes):
    def span(own):
        listed = [{"key": key, "value": {"stringValue": value}} for key, value in own.items()]
        return {"spanId": "1", "startTimeUnixNano": "1803859200000000000", "attributes": listed}

    spans = [
        span(attributes),
        span(attributes | {"gen_ai.operation.name": "invoke_agent"}),
        span({"http.method": "GET"}),
    ]
    for trace in ({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}, {"context": {}, "attributes": attributes}):
        Path("trace.json").write_text(json.dumps(trace, indent=1))
        case = fceval("cases", "trace.json", "--json").record
        assert (case["query"], case["tools"], case["answers"]) == ("A ride for 2", [RIDE], [call("get_ride", seats=2)])


def test_calls_whose_tools_are_not_logged_are_not_called_unknown(fceval):
    span = {"spanId": "1", "attributes": {key: value for key, value in PARTS.items() if "definitions" not in key}}
    found = fceval("traffic", write_lines("trace.jsonl", [span]), "--json").record
    assert (found["outcomes"], found["valid_rate"]) == ({"unchecked": 1}, None)


def test_replay_shows_where_another_model_disagrees(fceval, provider):
    fceval("traffic", write_lines("log.jsonl", [logged(1), logged(2, arguments='{"seats": 3}'), logged(3, model="b")]))
    provider.answer = right_ride
    run = fceval(
        "run", "traffic", "-a", '{"model": "a"}', "-m", "openai:m", "--base-url", provider.url, "--json"
    ).record
    assert (run["passed"], run["scored"], "agreement" in run["suite"], "only proposed" in run["notes"][0]) == (
        1,
        2,
        True,
        True,
    )


def test_promoting_again_does_not_undo_a_confirmation(fceval):
    fceval("traffic", write_lines("log.jsonl", [logged(1)]))
    cases = traffic.Traffic({}).cases()
    (added,) = saved.add("mine", cases).places
    saved.update("mine", added, added.with_truth(added.truth()))
    assert [case.proposed for case in saved.add("mine", cases).places] == [False]
    assert saved.versions("mine") == [1, 2]


def ask(client):
    if isinstance(client, anthropic.Anthropic | anthropic.AsyncAnthropic):
        offered = [{"name": "get_ride", "input_schema": RIDE["parameters"]}]
        return client.messages.create(model="m", max_tokens=50, messages=ASKING, tools=offered)
    return client.chat.completions.create(model="m", messages=ASKING, tools=[{"type": "function", "function": RIDE}])


def test_the_wrapper_logs_each_sdk(fceval, provider):
    provider.answer, root = right_ride, provider.url.removesuffix("/v1")
    chat = log_calls(log_calls(openai.OpenAI(base_url=provider.url, api_key=KEY, max_retries=0)))
    assert ask(chat).choices[0].message.tool_calls[0].function.name == "get_ride"
    chat.with_options(timeout=9).responses.create(
        model="m", input=ASKING, tools=[{"type": "function", "strict": False, **RIDE}]
    )
    ask(log_calls(anthropic.Anthropic(base_url=root, api_key=KEY)))

    async def both():
        for client in (
            openai.AsyncOpenAI(base_url=provider.url, api_key=KEY),
            anthropic.AsyncAnthropic(base_url=root, api_key=KEY),
        ):
            async with log_calls(client):
                await ask(client)

    asyncio.run(both())
    provider.answer = lambda seen: error(401, f"Bad key {KEY}")
    with pytest.raises(openai.AuthenticationError):
        ask(chat)
    assert KEY not in Path("traffic.jsonl").read_text()
    assert fceval("traffic", "traffic.jsonl", "--json").record["outcomes"] == {"valid": 5, "failed": 1}


def test_the_wrapper_never_breaks_a_request(provider, caplog):
    provider.answer = lambda seen: Says(text="Hello")
    Path("taken").mkdir()
    assert (
        ask(log_calls(openai.OpenAI(base_url=provider.url, api_key=KEY), "taken")).choices[0].message.content == "Hello"
    )
    assert "could not be logged: IsADirectoryError" in caplog.text
    assert log_calls("no client") == "no client"


def delta(**fields):
    return {"model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "function": fields}]}}]}


STREAMS = {
    "/chat/completions": [
        delta(name="get_ride", arguments='{"se'),
        delta(arguments='ats": 2}'),
        {"choices": [{"finish_reason": "tool_calls"}]},
    ],
    "/v1/messages": [
        {"type": "message_start", "message": {"model": "m"}},
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "tool_use", "name": "get_ride", "input": {}},
        },
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"partial_json": part}}
            for part in ('{"se', 'ats": 2}')
        ),
        {"type": "message_stop"},
    ],
}


class Streaming(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        events = (f"event: {event.get('type', 'chunk')}\ndata: {json.dumps(event)}\n\n" for event in STREAMS[self.path])
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress("".join(events).encode()))


def test_the_wrapper_logs_streams_as_the_caller_reads_them(fceval):
    with HTTPServer(("127.0.0.1", 0), Streaming) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        where = {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": KEY}
        asked = {"model": "m", "messages": ASKING, "tools": [RIDE], "max_tokens": 9, "stream": True}
        assert len(list(log_calls(openai.OpenAI(**where)).chat.completions.create(**asked))) == 3
        assert len(list(log_calls(anthropic.Anthropic(**where)).messages.create(**asked))) == 5
        server.shutdown()
    assert [case["answers"] for case in fceval("cases", "traffic.jsonl", "--json").records] == [
        [call("get_ride", seats=2)]
    ] * 2
