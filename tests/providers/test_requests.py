"""What goes out and what is made of the answer, through the real SDKs."""

import json
from pathlib import Path

import pytest

from fceval_core import storage
from tests.fake_provider import Http, Says, error
from tests.support import PROTOCOLS, call, read_lines, ride_cases, right_ride, tool, write_lines


@pytest.fixture
def attempt(fceval, provider):
    """Run one case and return its attempt, with what was sent and received."""

    def run(*arguments, case=None):
        write_lines("cases.jsonl", [case] if case else ride_cases(1))
        made = fceval("run", "cases.jsonl", "--base-url", provider.url, "--json", *arguments).record
        return fceval("export", made["run_id"], "--raw").record | {"notes": made["notes"]}

    return run


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_call_round_trip(attempt, provider, protocol):
    provider.answer = right_ride
    found = attempt(*PROTOCOLS[protocol], "-T", "0.3", "-t", "99")
    (seen,) = provider.seen
    assert (seen.protocol, seen.body["temperature"], found["passed"]) == (protocol, 0.3, True)
    assert seen.body["max_output_tokens" if protocol == "responses" else "max_tokens"] == 99
    assert seen.tools == [("get_ride", ride_cases(1)[0]["tools"][0]["parameters"])]
    assert seen.body.get("store") is (None if protocol == "messages" else False)
    assert seen.headers["user-agent"].startswith("AsyncAnthropic" if protocol == "messages" else "AsyncOpenAI")
    assert {"x-stainless-lang", "x-stainless-os", "x-stainless-arch"} & seen.headers.keys() == {"x-stainless-lang"}
    assert found["exchanges"][0]["request"] == seen.body
    assert (found["output_tokens"], found["cost"]) == (20, None)
    assert found["latency_ms"] > 0


def test_openai_speaks_responses_unless_given_a_base_url(fceval, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    fceval("run", "sample", "-n", 1, "-m", "openai:m")
    fceval("run", "sample", "-n", 1, "-m", "openai:m", "--base-url", provider.url)
    assert [seen.protocol for seen in provider.seen] == ["responses", "chat"]
    assert "temperature" not in provider.seen[0].body


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_illegal_and_duplicate_names_are_mapped_and_mapped_back(attempt, provider, protocol):
    names = ["a.b", "a_b", "a b", "a_b", "é" * 70, "é" * 71]
    tools = [tool(name, ["año"], **{"año": "integer", "a_o": "array"}) for name in names]
    answers = [{"name": name, "arguments": {"año": n}} for n, name in enumerate(names)]
    provider.answer = lambda seen: Says([(name, {s["required"][0]: n}) for n, (name, s) in enumerate(seen.tools)])
    found = attempt(*PROTOCOLS[protocol], case={"query": "q", "tools": tools, "answers": answers})
    assert (found["calls"], found["passed"]) == (answers, True)
    assert provider.seen[0].tools[1][0] == "a_b"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_history_with_calls_and_no_tools_is_legal(attempt, provider, protocol):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Two rides"},
        {"role": "assistant", "content": "", "calls": [call("a.b", n=1), call("a.b", n=2)]},
        {"role": "tool", "content": "one"},
        {"role": "tool", "content": "two"},
        {"role": "user", "content": "Thanks"},
    ]
    assert attempt(*PROTOCOLS[protocol], case={"messages": messages, "tools": [], "answers": []})["passed"]
    assert provider.seen[0].body.get("system") == ("Be brief." if protocol == "messages" else None)


def test_a_union_at_the_top_is_flattened_only_where_it_is_refused(attempt, provider):
    schema = {"anyOf": [tool("", ["id"], id="integer")["parameters"], tool("", ["q"], q="string")["parameters"]]}
    case = {"query": "q", "tools": [{"name": "find", "parameters": schema | {"type": "object"}}], "answers": []}
    attempt("-m", "openai:m", case=case)
    attempt("-m", "anthropic:m", case=case)
    assert provider.seen[0].tools[0][1]["anyOf"] == schema["anyOf"]
    assert provider.seen[1].tools[0][1] == tool("", id="integer", q="string")["parameters"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_prompt_mode_sends_the_tools_as_text(attempt, provider, protocol):
    provider.answer = lambda seen: Says(text="[get_ride(seats=0)]")
    assert attempt(*PROTOCOLS[protocol], "--mode", "prompt")["passed"]
    assert "tools" not in provider.seen[0].body
    assert "The get_ride tool." in json.dumps(provider.seen[0].body)


def test_refused_settings_are_dropped_and_the_run_says_so(attempt, provider):
    provider.answer = right_ride
    found = attempt("-m", "openai:reasoner", "-T", "0", "-t", "50")
    sent = found["exchanges"][0]["request"]
    assert (found["passed"], "temperature" in sent, sent["max_completion_tokens"]) == (True, False, 50)
    assert found["notes"] == ["The model refused a temperature of 0, so none was sent."]


def chat(message, reason="stop", **rest):
    return Http(200, {"choices": [{"message": message, "finish_reason": reason}], **rest})


@pytest.mark.parametrize(
    ("function", "arguments"),
    [({"arguments": {"seats": 0}}, {"seats": 0}), ({"arguments": ""}, {}), ({}, {}), ({"arguments": '{"s'}, '{"s')],
)
def test_arguments_as_compatible_servers_send_them(attempt, provider, function, arguments):
    provider.answer = lambda seen: chat({"tool_calls": [{"id": None, "function": {"name": "get_ride", **function}}]})
    found = attempt("-m", "openai:m")
    assert (found["calls"], found["input_tokens"]) == ([{"name": "get_ride", "arguments": arguments}], None)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_call_cut_off_is_unreadable(attempt, provider, protocol):
    provider.answer = lambda seen: Says([("get_ride", {} if protocol == "messages" else '{"se')], cut_off=True)
    found = attempt(*PROTOCOLS[protocol])
    assert found["errors"] == ["parse_error"]
    assert "token limit" in found["reason"]


def test_a_cut_off_call_reported_as_complete_is_noticed(attempt, provider):
    provider.answer = lambda seen: Says([("get_ride", '{"se')])
    assert "token limit" in attempt("-m", "openai:m", "-t", 20)["reason"]


@pytest.mark.parametrize(
    ("protocol", "answer"),
    [
        ("chat", chat({"content": None}, "content_filter")),
        ("chat", chat({"content": ""}, "error")),
        ("chat", Says(cut_off=True)),
        ("chat", Http(200, "<html>Gateway</html>")),
        ("chat", Http(200, '{"choices": [')),
        ("chat", Http(200, {"choices": None})),
        ("chat", Http(200, {"error": {"message": "upstream", "code": 502}})),
        ("chat", Http(400, [{"error": {"message": "too long"}}])),
        ("responses", Http(200, {"status": "failed", "output": []})),
        (
            "responses",
            Http(200, {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []}),
        ),
        ("messages", Http(200, {"stop_reason": "schema_enforcement_failed", "content": []})),
        ("messages", error(529, "Overloaded")),
        ("messages", Http(0)),
    ],
)
def test_a_providers_failure_is_never_an_abstention(attempt, provider, protocol, answer):
    provider.answer = lambda seen: answer
    found = attempt(*PROTOCOLS[protocol], case=ride_cases(1)[0] | {"answers": []})
    assert (found["passed"], found["strict"], found["score"], found["errors"]) == (None, None, None, ["runtime_error"])


def test_cost_counts_cached_and_hidden_tokens(attempt, provider):
    from genai_prices import Usage, calc_price

    usage = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90, "output_tokens": 5}
    provider.answer = lambda seen: Http(200, {"content": [], "stop_reason": "end_turn", "usage": usage})
    found = attempt("-m", "anthropic:claude-haiku-4-5")
    counts = Usage(input_tokens=1000, cache_read_tokens=900, cache_write_tokens=90, output_tokens=5)
    assert found["input_tokens"] == 1000
    assert found["cost"] == pytest.approx(float(calc_price(counts, "claude-haiku-4-5").total_price))

    provider.answer = lambda seen: chat({}, usage={"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109})
    (storage.home() / "prices.toml").write_text('"gemini:m" = { input = 1, output = 10 }')
    assert attempt("-m", "gemini:m")["cost"] == pytest.approx((35 + 740) / 1e6)


@pytest.mark.parametrize("source", ["environment", ".env", "secrets"])
@pytest.mark.parametrize("model", ["openai", "anthropic"])
def test_a_key_is_sent_but_never_stored_or_printed(fceval, provider, monkeypatch, source, model):
    key, variable = "sk-very-secret-0123456789", f"{model.upper()}_API_KEY"
    if source == "environment":
        monkeypatch.setenv(variable, key)
    elif source == ".env":
        Path(".env").write_text(f"{variable}={key}\r\n", encoding="utf-8-sig")
    else:
        Path(".streamlit").mkdir()
        Path(".streamlit/secrets.toml").write_text(f'{variable} = "{key}"')
    provider.answer = lambda seen: Says(text=f"You sent {seen.headers}")
    runs = []
    for provider.key in (key, "another"):
        runs.append(fceval("run", "sample", "-n", 1, "-m", f"{model}:m", "--base-url", provider.url))
    assert [run.code for run in runs] == [0, 3]
    stored = b"".join(path.read_bytes() for path in storage.home().rglob("*") if path.is_file())
    assert key not in stored.decode("latin-1") + "".join(run.out + run.err for run in runs)


def test_a_saved_endpoint_has_its_own_key_and_lists_its_own_models(fceval, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    monkeypatch.setenv("FCEVAL_STAGING_API_KEY", "for-staging")
    provider.key, provider.models = "for-staging", ["qwen3:8b"]
    assert fceval("endpoint", "add", "staging", provider.url + "/chat/completions").code == 0
    assert fceval("models", "staging").out == "staging:qwen3:8b\n"
    assert fceval("run", "sample", "-n", 1, "-m", "staging:qwen3:8b").code == 0
    assert "store" not in provider.seen[0].body
    assert fceval("endpoint", "remove", "staging").code == 0
    assert "Unknown endpoint 'staging'" in fceval("models", "staging").err


def test_azure_is_called_on_its_versionless_route(fceval, provider):
    paths, respond = [], provider.respond
    provider.respond = lambda path, *rest: paths.append(path) or respond(path.removeprefix("/openai"), *rest)
    assert fceval("run", "sample", "-n", 1, "-t", 9, "-m", "azure:d", "--base-url", provider.url[:-3]).code == 0
    assert (paths, provider.seen[0].body["max_completion_tokens"]) == (["/openai/v1/chat/completions"], 9)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_shared_xlam_request_is_legal_and_its_truth_passes(shared, fceval, provider, protocol):
    rows = read_lines(shared / "xlam_rows.jsonl.gz")
    waiting = iter(rows)  # one request at a time, so they come in order

    def truth(seen):
        row = next(waiting)
        offered = {own["name"]: name for own, (name, _) in zip(json.loads(row["tools"]), seen.tools, strict=True)}
        return Says([(offered[answer["name"]], answer["arguments"]) for answer in json.loads(row["answers"])])

    provider.answer = truth
    source = json.dumps({"dataset": str(shared / "xlam_rows.jsonl.gz"), "num_examples": -1})
    run = fceval(
        "run", "xlam", "-a", source, "-c", 1, *PROTOCOLS[protocol], "--base-url", provider.url, "--json"
    ).record
    assert (provider.refused, run["passed"], run["score"]) == ([], 2685, 1)


@pytest.mark.parametrize(("sdk", "header"), [("openai", "Authorization"), ("anthropic", "X-Api-Key")])
def test_headers_from_the_environment_reach_only_the_sdks_own_endpoint(fceval, provider, monkeypatch, sdk, header):
    write_lines("cases.jsonl", ride_cases(1))
    monkeypatch.setenv(f"{sdk.upper()}_CUSTOM_HEADERS", f"X-Gateway: secret\n{header}: secret")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret")
    monkeypatch.setenv("OTHER_KEY", "its-own-key")
    fceval("endpoint", "add", "other", provider.url, "--kind", sdk, "--key-variable", "OTHER_KEY")
    fceval("run", "cases.jsonl", "-m", "other:m")
    fceval("run", "cases.jsonl", "-m", f"{sdk}:m", "--base-url", provider.url)
    other, own = (seen.headers for seen in provider.seen)
    assert ("secret" in str(other), "its-own-key" in other[header.lower()], own["x-gateway"]) == (False, True, "secret")
