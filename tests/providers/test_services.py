"""Requests that particular services refuse, against mocks that refuse them in the same words."""

import json
import re

import pytest

from fceval_core.model.case import Call, Message, Tool
from fceval_core.model.spec import ModelSpec
from fceval_core.providers import endpoints, spelling
from fceval_core.providers.base import FatalError, Request
from fceval_core.providers.refusals import Refusal
from fceval_core.providers.transport import Response
from tests.fake_provider import Http, Says, error
from tests.providers.asking import RIDE, ask, chat, errored
from tests.support import ride_cases, write_lines

CALLS = (
    Call(name="get_ride", arguments={"seats": 1}, id="call_PTLP8xhu3uwZk4l3_1"),
    Call(name="get_ride", arguments={"seats": 2}, id="call_PTLP8xhu_2"),
)
HISTORY = [
    Message(role="user", content="Hello"),
    Message(role="assistant", content="Hello."),
    Message(role="user", content="Two rides"),
    Message(role="assistant", content="", calls=CALLS),
    *(Message(role="tool", content="booked", call_id=made.id) for made in CALLS),
    Message(role="user", content="One more"),
]
WEATHER = Tool(
    name="weather", description="Today's.", parameters=RIDE.parameters, extra={"response": {"temperature": "number"}}
)
REQUEST = Request(history=HISTORY, tools=[RIDE, WEATHER])


def replies_in(seen):
    return [entry for entry in seen.history if entry["role"] == "assistant"]


def gemini(seen):
    first_calls = [entry["tool_calls"][0] for entry in replies_in(seen) if "tool_calls" in entry]
    if not all(made.get("extra_content", {}).get("google", {}).get("thought_signature") for made in first_calls):
        return "Function call is missing a thought_signature in functionCall parts."
    return None


def mistral(seen):
    for made in (made for entry in replies_in(seen) for made in entry.get("tool_calls", [])):
        if not re.fullmatch("[a-zA-Z0-9]{9}", made["id"]):
            return f"Tool call id was {made['id']} but must be a-z, A-Z, 0-9, with a length of 9."
    if "tool user" in " ".join(entry["role"] for entry in seen.history):
        return "Unexpected role 'user' after role 'tool'"
    return None


def deepseek(seen):
    if not all(entry.get("reasoning_content") for entry in replies_in(seen)):
        return "The `reasoning_content` in the thinking mode must be passed back to the API."
    return None


def fireworks(seen):
    for tool in seen.body["tools"]:
        if value := tool["function"].get("response"):
            return f"Extra inputs are not permitted, field: 'tools[1].function.response', value: {value}"
    return None


def reasoner(seen):
    refused = seen.body.keys() & {"temperature", "max_tokens", "store"}
    return f"Unsupported parameter: '{min(refused)}'" if refused else None


def refusing(*services, wrap=lambda words: error(400, words)):
    def answer(seen):
        words = next(filter(None, (service(seen) for service in services)), None)
        return wrap(words) if words else Says(text="Done.")

    return answer


def through_openrouter(words):
    return error(400, "Provider returned error", metadata={"raw": json.dumps({"error": {"message": words}})})


@pytest.mark.parametrize("service", [gemini, mistral, deepseek, fireworks])
@pytest.mark.parametrize("wrap", [lambda words: error(400, words), through_openrouter], ids=["direct", "gateway"])
def test_a_service_at_an_unknown_address_is_learnt_from_its_refusal(provider, service, wrap):
    asked = ask(provider, refusing(service, wrap=wrap), request=REQUEST, temperature=0.5)
    assert asked.reply.text == "Done."
    assert asked.reply.request["temperature"] == 0.5
    assert provider.refused == []  # each result still has its call


def test_concurrent_requests_get_past_every_refusal_in_turn(provider):
    answer = refusing(gemini, mistral, deepseek, fireworks, reasoner)
    asked = ask(provider, answer, model="openai:m", request=REQUEST, at_once=8, temperature=0, max_tokens=50)
    assert [reply.text for reply in asked.replies] == ["Done."] * 8
    assert len(asked.notes) == 3


def test_a_server_that_refuses_both_spellings_is_not_asked_for_ever(provider):
    errored(provider, error(400, "max_tokens and max_completion_tokens are not supported"), max_tokens=50)
    assert len(provider.seen) == 2


def test_the_gemini_preset_needs_no_refusal(provider):
    ask(provider, refusing(gemini), model="gemini:gemini-3-pro", request=REQUEST)
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("url", "setting"),
    [
        ("https://api.mistral.ai/v1", "short_ids"),
        ("https://api.deepseek.com", "padded_reasoning"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "signed_calls"),
        ("https://mine.openai.azure.com/openai/v1", "encrypted_reasoning"),
    ],
)
def test_a_service_is_known_by_its_address(url, setting):
    spec = ModelSpec(name="compatible:m", base_url=url)
    assert getattr(spelling.first_settings(endpoints.resolve(spec), "m", spec), setting) is True


def test_openai_is_sent_the_history_as_it_is(provider):
    ask(provider, Says(text="Done."), model="openai:gpt-4o", request=REQUEST)
    made = provider.seen[0].history[3]
    assert made.keys() == {"role", "content", "tool_calls"}
    assert made["tool_calls"][0].keys() == {"id", "type", "function"}
    assert made["tool_calls"][0]["id"] == CALLS[0].id


def test_the_models_own_signature_goes_back_unchanged(provider):
    first = ask(provider, Says([("get_ride", {"seats": 1})]), model="gemini:m").reply
    history = [
        Message(role="user", content="A ride"),
        first,
        Message(role="tool", content="booked", call_id=first.calls[0].id),
    ]
    ask(provider, Says(text="Done."), model="gemini:m", request=Request(history=history, tools=[RIDE]))
    assert provider.seen[1].history[1]["tool_calls"][0]["extra_content"]["google"]["thought_signature"] == "signed-1"


def test_a_broken_call_in_the_history_is_not_blamed_on_the_model(provider):
    history = [
        HISTORY[2],
        Message(role="assistant", content="", calls=(Call(name="get_ride", arguments="{", id="a"),)),
        Message(role="tool", content="?", call_id="a"),
    ]
    answer = error(500, "Failed to parse tool call arguments as JSON: parse error")
    assert "HTTP 500" in str(errored(provider, answer, request=Request(history=history, tools=[RIDE])))


def test_a_refused_response_field_moves_into_the_description_as_in_bfcl(provider, bfcl):
    from fceval_core.suites.bfcl import official

    asked = ask(provider, refusing(fireworks), request=REQUEST)
    sent = provider.seen[-1].body["tools"][1]["function"]
    assert sent["description"] == official.description_with_response(WEATHER.record())
    assert "`response` field" in asked.notes[0]


@pytest.mark.parametrize(("model", "included"), [("azure:m", ["reasoning.encrypted_content"]), ("openai:m", None)])
def test_azure_is_asked_for_encrypted_reasoning(provider, model, included):
    assert ask(provider, Says(text="Hello."), model=model, api="responses").reply.request.get("include") == included


def test_an_azure_model_that_does_not_reason_is_asked_without(provider):
    refusal = error(400, "Encrypted content is not supported with this model.", param="include")
    asked = ask(
        provider, lambda seen: refusal if "include" in seen.body else Says(text="Hi."), model="azure:m", api="responses"
    )
    assert asked.reply.text == "Hi."


def test_azure_behind_a_gateway_gets_no_reasoning_that_it_cannot_find(fceval, provider):
    def answer(seen):
        if any(item.get("id") for item in seen.history):
            return error(400, "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false.")
        if len(seen.history) > 1:
            return Says([("get_ride", {"seats": 0})])
        made = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "get_ride", "arguments": "{}"}
        return Http(200, {"status": "completed", "output": [{"type": "reasoning", "id": "rs_1"}, made]})

    provider.answer = answer
    cases = write_lines("cases.jsonl", ride_cases(1))
    options = ["-m", "compatible:m", "--api", "responses", "--base-url", provider.url, "--max-turns", 2, "--json"]
    assert fceval("run", cases, *options).record["passed"] == 1


def quota_error(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return [{"error": {"code": 429, "message": "You exceeded your current quota.", "details": details}}]


@pytest.mark.parametrize(
    ("body", "wait"),
    [
        (quota_error("17s"), 17),
        (quota_error("0.5s"), 0.5),
        (quota_error("0s"), None),
        ({"error": {"metadata": {"raw": json.dumps(quota_error("9s"))}}}, 9),
    ],
)
def test_geminis_wait_is_read_from_the_body(body, wait):
    assert Refusal.read(Response(status=429, headers={}, text=json.dumps(body))).wait == wait


def test_a_long_wait_in_the_body_stops_the_run(provider):
    stop = errored(provider, Http(429, quota_error("7200s")))
    assert isinstance(stop, FatalError)
    assert "120 minutes" in str(stop)


@pytest.mark.parametrize(
    "answer",
    [
        through_openrouter("The prompt is too long"),
        error(400, "Provider returned error", metadata={"raw": "The prompt is too long"}),
        chat({}, "error", error=through_openrouter("The prompt is too long").body["error"]),
    ],
)
def test_openrouters_real_reason_is_shown(provider, answer):
    assert "Provider returned error: The prompt is too long" in str(errored(provider, answer))


@pytest.mark.parametrize(
    ("model", "words", "kept", "warned"),
    [
        ("ollama:m", 6000, 4096, True),
        ("ollama:m", 6000, 900, True),  # whole messages were dropped
        ("ollama:m", 6000, 6100, False),
        ("ollama:m", 10, 90, False),
        ("vllm:m", 6000, 4096, False),
    ],
)
def test_a_prompt_that_ollama_cut_is_noted(provider, model, words, kept, warned):
    answer = chat({"content": "Hello."})
    answer.body["usage"] = {"prompt_tokens": kept, "completion_tokens": 2}
    notes = ask(
        provider, answer, model=model, request=Request(history=[Message(role="user", content="word " * words)])
    ).notes
    assert any("OLLAMA_CONTEXT_LENGTH" in note for note in notes) is warned


def test_the_connection_test_warns_of_ollamas_context_and_of_another_model(fceval, provider):
    answer = chat({"content": "OK."})
    answer.body["model"] = "llama3.1:8b"
    provider.answer = lambda seen: answer
    said = fceval("check", "ollama:qwen3", "--base-url", provider.url, "--mode", "prompt").out
    assert "OLLAMA_CONTEXT_LENGTH" in said
    assert "llama3.1:8b" in said
