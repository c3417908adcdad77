"""Which model the server says answered, and what that costs."""

import pytest

from fceval_core.providers import connect, endpoints
from fceval_core.results import Reply
from fceval_core.spec import ModelSpec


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
    assert connect.may_learn_price(ModelSpec(f"{endpoint}:m", base_url=provider.url)) is expected
