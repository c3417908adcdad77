import socket
import threading

import pytest

from tests.fake_provider import FakeProvider, Http, Says, error
from tests.support import PROTOCOLS, ride_cases, right_ride, write_lines


@pytest.fixture
def run(fceval, provider):
    def go(cases, *arguments):
        write_lines("cases.jsonl", ride_cases(cases))
        return fceval("run", "cases.jsonl", "--base-url", provider.url, "--json", *arguments)

    return go


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_passing_failures_are_retried(run, provider, protocol):
    failures = [error(500, "Oops"), Http(0), error(429, "Slow down"), Http(200, "<html>")]
    provider.answer = lambda seen: failures.pop() if failures else right_ride(seen)
    assert run(1, *PROTOCOLS[protocol]).record["passed"] == 1
    assert len(provider.seen) == 5


@pytest.mark.parametrize("header", [{"retry-after": "0.5"}, {"retry-after-ms": "500", "retry-after": "9000"}])
def test_retry_after_is_respected(run, provider, header):
    provider.answer = lambda seen: error(429, "Slow down", header) if len(provider.seen) == 1 else right_ride(seen)
    assert run(1, "-m", "openai:m").code == 0
    assert provider.seen[1].time - provider.seen[0].time >= 0.5


def test_a_refused_request_is_not_retried_and_the_run_goes_on(run, provider):
    provider.answer = lambda seen: error(400, "Context too long") if seen.query.endswith("1") else right_ride(seen)
    finished = run(3, "-m", "openai:m")
    assert (finished.code, len(provider.seen), "Context too long" in finished.err) == (3, 3, True)
    assert [finished.record[key] for key in ("attempts", "scored", "errored", "pass_rate")] == [3, 2, 1, 1]


def test_a_stalled_request_times_out(run, provider, fceval):
    released = threading.Event()
    provider.answer = lambda seen: released.wait(30) and Says()
    finished = run(1, "-m", "openai:m", "--timeout", 0.2, "--max-retries", 0)
    released.set()
    assert (finished.record["errored"], "time-out of 0.2 s" in finished.err) == (1, True)


@pytest.mark.parametrize(
    ("protocol", "answer", "words"),
    [
        ("chat", error(401, "Incorrect API key"), "check OPENAI_API_KEY"),
        ("chat", Http(400, [{"error": {"message": "API key not valid."}}]), "did not accept the API key"),
        ("chat", error(404, "The model `m` does not exist"), "does not know the model 'm'"),
        ("messages", error(404, "model: m", type="not_found_error"), "does not know the model 'm'"),
        ("responses", error(429, "Quota", type="insufficient_quota", code="credit_balance_exhausted"), "out of credit"),
        ("messages", error(429, "Limit", details={"error_code": "enforced_spend_limit_reached"}), "out of credit"),
        ("messages", error(400, "You have reached your specified API usage limits."), "spending limit"),
        ("messages", error(402, "Billing"), "out of credit"),
        ("chat", error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "use prompt mode"),
        ("chat", error(400, "Function tools are not supported for m. Please use /v1/responses."), "--api responses"),
        ("chat", Http(404, "<html>"), "check the base URL"),
        ("messages", error(429, "Later", {"retry-after": "7200"}), "wait of 120 minutes"),
    ],
)
def test_what_would_fail_every_request_stops_the_run_at_once(run, provider, protocol, answer, words):
    provider.answer = lambda seen: answer
    finished = run(20, *PROTOCOLS[protocol], "-c", 2)
    assert (finished.code, finished.record["status"], finished.record["pass_rate"]) == (3, "stopped", None)
    assert words in finished.err
    assert len(provider.seen) <= 2


def test_a_server_that_only_fails_stops_the_run(run, provider):
    provider.answer = lambda seen: error(503, "Down")
    finished = run(100, "-m", "openai:m", "--max-retries", 0, "-c", 1)
    assert (finished.record["status"], finished.record["errored"]) == ("stopped", 26)


def test_nothing_listening(fceval):
    with socket.socket() as held:  # bound but not listening, so the port is ours and refuses
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        finished = fceval("run", "sample", "-m", "openai:m", "--base-url", url)
    assert (finished.code, f"Could not connect to {url}" in finished.err) == (3, True)


def test_a_redirect_is_not_followed(run, provider):
    elsewhere = FakeProvider()
    provider.answer = lambda seen: Http(307, "", {"location": f"{elsewhere.url}/messages"})
    assert run(1, "-m", "anthropic:m").record["status"] == "stopped"
    assert elsewhere.seen == []
    elsewhere.close()


def _drops_tools(seen):
    usage = {"prompt_tokens": 30, "completion_tokens": 5}
    return Http(200, {"choices": [{"message": {"content": "It is on its way."}}], "usage": usage})


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        (lambda seen: Says([("track_parcel", {"tracking_number": "ZX4471"})]), 0, "Connected"),
        (lambda seen: Says(text="It is on its way."), 0, "saw the tools but made no call"),
        (_drops_tools, 1, "drops the tools"),
        (lambda seen: Says(text='{"name": "track_parcel", "arguments": {}}'), 1, "did not parse it"),
        (lambda seen: error(401, "No"), 1, "did not accept the API key"),
        (lambda seen: error(404, "model 'm' not found"), 1, "does not know the model"),
        (lambda seen: Http(404, "Nope"), 1, "check the base URL"),
    ],
)
def test_the_connection_test_tells_the_causes_apart(fceval, provider, answer, code, words):
    provider.answer = answer
    finished = fceval("check", "openai:m", "--base-url", provider.url)
    assert (finished.code, words in finished.out) == (code, True)
