"""Which model the server says answered, and what that costs."""

import pytest

from fceval_core import storage
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Reply, Usage
from fceval_core.providers import connect, endpoints
from tests.fake_provider import Http, error
from tests.providers.asking import ask, chat, errored


def test_the_model_that_answered_is_kept_in_the_journal():
    assert Reply.from_record(Reply(model="gpt-4o").record()).model == "gpt-4o"


def test_an_older_journal_line_takes_the_model_from_the_response():
    line = {"calls": [], "text": "", "finish": "stop", "raw": {"model": "gpt-4o"}}
    assert Reply.from_record(line).model == "gpt-4o"


@pytest.mark.parametrize(
    ("endpoint", "expected"),
    [
        ("azure", True),
        ("openrouter", True),
        ("compatible", True),
        ("gateway", True),
        ("openai", False),
        ("ollama", False),
        ("own-vllm", False),
    ],
)
def test_where_a_price_can_come_from_the_reply(provider, endpoint, expected):
    endpoints.save("gateway", provider.url, kind="openai")
    endpoints.save("own-vllm", provider.url, kind="vllm")
    assert connect.may_learn_price(ModelSpec(name=f"{endpoint}:m", base_url=provider.url)) is expected


def from_model(name, reason="stop", **usage):
    """A reply to a million tokens, so that its cost is the price of input."""
    answer = chat({"content": "Hello."}, reason)
    answer.body |= {"model": name, "usage": {"prompt_tokens": 1_000_000, "completion_tokens": 0, **usage}}
    return answer


def list_price(name):
    return connect.pricer(ModelSpec(name=f"openai:{name}"))(Usage(input=1_000_000, output=0))


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("lmstudio:llama-3.1-8b", "qwen/qwen3-8b"),
        ("lmstudio:qwen3-32b", "qwen3-8b"),
        ("lmstudio:qwen2.5-7b", "qwen3-7b"),
        ("openai:gpt-4o", "gpt-4o-mini-2024-07-18"),
        ("openai:gpt-4", "gpt-4o"),
        ("openai:gpt-5", "gpt-5.1"),
        ("compatible:mistral-7b", "/models/gemma-3-4b-it-Q4_K_M.gguf"),
    ],
)
def test_another_models_answer_is_noted_once(provider, asked, answered):
    (note,) = ask(provider, from_model(answered), model=asked, times=2).notes
    assert f"{answered} answered" in note


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("openai:gpt-4o", "gpt-4o-2024-08-06"),
        ("openai:gpt-4", "gpt-4-0613"),
        ("openai:gpt-3.5-turbo", "gpt-35-turbo"),
        ("compatible:claude-sonnet-4-0", "us.anthropic.claude-sonnet-4-20250514-v1:0"),
        ("compatible:mistral-large-latest", "mistral-large-2411"),
        ("gemini:gemini-flash-latest", "models/gemini-2.5-flash-preview-05-20"),
        ("openrouter:qwen/qwen3-30b-a3b:free", "qwen/qwen3-30b-a3b-04-28"),
        ("ollama:qwen3", "qwen3:latest"),
        ("compatible:llama3.1:8b", "C:\\models\\Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf"),
        ("lmstudio:qwen3-8b", "qwen/qwen3-8b@q4_k_m"),
        ("vllm:qwen3-8b", "Qwen/Qwen3-8B-FP8"),
        ("azure:support-bot", "gpt-4o-2024-08-06"),
        ("openrouter:openrouter/auto", "openai/gpt-4o"),
        ("compatible:m", None),
    ],
)
def test_another_spelling_of_the_model_is_not_noted(provider, asked, answered):
    assert ask(provider, from_model(answered), model=asked).notes == []


@pytest.mark.parametrize("asked", ["azure:support-bot", "azure:gpt-4o", "gateway:cheap", "openai:gpt-4o"])
def test_the_price_is_that_of_the_model_that_answered(provider, asked):
    endpoints.save("gateway", provider.url)
    reply = ask(provider, from_model("gpt-4o-mini-2024-07-18"), model=asked).reply
    assert reply.model == "gpt-4o-mini-2024-07-18"
    assert reply.cost == list_price("gpt-4o-mini") > 0


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("compatible:gpt-oss-20b", "gpt-oss-20b"),
        ("compatible:deepseek-r1", "deepseek-r1"),
        ("openai:gpt-oss-20b", "gpt-oss-20b"),
        ("lmstudio:gpt-4o", "gpt-4o"),
        ("openai:gpt-4o", "qwen3-8b"),
    ],
)
def test_a_model_that_may_be_self_hosted_has_no_list_price(provider, asked, answered):
    assert ask(provider, from_model(answered), model=asked).reply.cost is None


def test_a_saved_endpoint_at_a_known_service_has_its_prices():
    endpoints.save("groq", "https://api.groq.com/openai/v1")
    assert connect.pricer(ModelSpec(name="groq:openai/gpt-oss-20b"))(Usage(input=1000, output=1000)) > 0


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25),
        ({"cost": 0}, 0),
    ],
)
def test_what_openrouter_billed_is_the_cost(provider, usage, cost):
    assert ask(provider, from_model("openai/gpt-4o", **usage), model="openrouter:openai/gpt-4o").reply.cost == cost


@pytest.mark.parametrize("name", ["support-bot", "gpt-4o"])
def test_the_users_own_price_wins(provider, name):
    storage.home().mkdir()
    (storage.home() / "prices.toml").write_text(f'"azure:{name}" = {{ input = 7, output = 0 }}')
    assert ask(provider, from_model("gpt-4o", cost=1), model="azure:support-bot").reply.cost == 7


def test_a_filtered_reply_keeps_its_cost_in_the_run(fceval, provider):
    provider.answer = lambda seen: from_model("m", "content_filter", cost=0.5)
    made = fceval("run", "sample", "-n", 2, "-m", "openrouter:m", "--base-url", provider.url, "--json").record
    assert made["errored"] == 2
    assert made["cost"] == 1


def test_tries_that_failed_are_added_to_the_cost(provider):
    in_error_body = Http(200, {"error": {"code": 502}, "usage": {"prompt_tokens": 5, "cost": 4}})
    answers = [from_model("m", "error", cost=1), in_error_body, from_model("m", cost=2)]
    reply = ask(provider, lambda seen: answers.pop(0), max_retries=2).reply
    assert reply.cost == 7
    assert reply.usage.input == 2_000_005


def test_a_paid_try_is_kept_when_the_last_one_fails_too(provider):
    answers = [from_model("m", "error", cost=1), error(503, "Down")]
    assert errored(provider, lambda seen: answers.pop(0)).reply.cost == 1
