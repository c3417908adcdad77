"""Errors and finish reasons in a log mean what they mean in a run. Model-written cases."""

import json

import pytest

from fceval_core.readers.logs import spans
from fceval_core.readers.logs.bodies import Bodies
from fceval_core.suites import traffic
from tests.providers.asking import chat, message, response
from tests.providers.test_bad_calls import GROQ, OLLAMA, WROTE
from tests.support import logged


def read(answer, **fields):
    (exchange,) = Bodies().read(logged(0) | {"response": answer} | fields)
    return exchange


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ({"status_code": 400, "body": {"error": GROQ}}, {}),
        ({"error": {"message": OLLAMA}}, {"status": 500}),
        ({"object": "error", "message": OLLAMA}, {"status": 500}),
        (None, {"error": OLLAMA}),
        (stream({"choices": [{"delta": {}}]}, {"error": GROQ}), {}),
        (chat({"content": WROTE}, "MALFORMED_FUNCTION_CALL").body, {}),
        (stream({"choices": [{"delta": {"content": WROTE}, "finish_reason": "MALFORMED_FUNCTION_CALL"}]}), {}),
    ],
)
def test_a_rejected_call_is_an_invalid_call(answer, fields):
    exchange = read(answer, **fields)
    (made,) = exchange.calls
    assert made.arguments == WROTE
    assert exchange.error == ""
    assert traffic.check(made, exchange.tools)[0] == "parse_error"


def test_a_choice_with_no_message_is_read():
    assert not read(chat(None, "function_call_filter: MALFORMED_FUNCTION_CALL").body).calls[0].readable


@pytest.mark.parametrize(
    "answer",
    [
        {"error": {"message": "Failed to parse the upstream's response."}},
        chat({"content": ""}, "content_filter").body,
        chat({"content": ""}, "something_new").body,
        chat({"content": "<think>So"}, "length").body,
        message([], "pause_turn").body,
        response("", "incomplete", "content_filter").body,
        stream({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}, {"type": "message_stop"}),
    ],
)
def test_no_answer_never_becomes_a_case_that_expects_no_call(answer):
    exchange = read(answer)
    assert exchange.error
    assert not exchange.is_tested


def test_an_empty_function_call_is_no_call():
    exchange = read(chat({"content": "Hello.", "function_call": {"name": "", "arguments": ""}}).body)
    assert exchange.calls == ()
    assert exchange.is_tested


def span(attributes, **fields):
    (exchange,) = spans.read({"spanId": "1", "attributes": {"gen_ai.prompt.0.content": "Hi"} | attributes} | fields)
    return exchange


def test_a_spans_error_may_be_a_rejected_call():
    assert span({}, status={"message": OLLAMA}).calls[0].arguments == WROTE


def test_a_filtered_span_is_an_error():
    assert "content filter" in span({"gen_ai.completion.0.finish_reason": "content_filter"}).error
