"""Asking a model on the fake provider directly, and the bodies that it may answer with."""

import asyncio
from dataclasses import dataclass

import pytest

from fceval_core.model.case import Message, Tool
from fceval_core.model.spec import ModelSpec
from fceval_core.providers import connect
from fceval_core.providers.base import ProviderError, Request
from tests.fake_provider import Http
from tests.support import tool

RIDE = Tool.from_record(tool("get_ride", ["seats"], seats="integer"))
QUESTION = Request(history=[Message(role="user", content="A ride for 0")], tools=[RIDE])


@dataclass
class Asked:
    replies: list
    notes: list

    @property
    def reply(self):
        return self.replies[-1]


def complete(spec, request=QUESTION, times=1, at_once=1):
    async def go():
        replies = []
        async with connect.open_model(spec, lambda stage, done: None) as model:
            for _ in range(times):
                replies += await asyncio.gather(*(model.complete(request) for _ in range(at_once)))
            return Asked(replies, model.notes)

    return asyncio.run(go())


def ask(provider, answer, *, api="chat", model="compatible:m", request=QUESTION, times=1, at_once=1, **settings):
    """`answer` is what the server answers, or a function that gives it."""
    provider.answer = answer if callable(answer) else lambda seen: answer
    if api == "messages":
        model, api = "anthropic:m", None
    spec = ModelSpec(name=model, base_url=provider.url, api=api, **{"max_retries": 1} | settings)
    return complete(spec, request, times, at_once)


def errored(provider, answer, **options):
    with pytest.raises(ProviderError) as raised:
        ask(provider, answer, **options)
    return raised.value


def chat(said, reason="stop", **rest_of_choice):
    choice = {"finish_reason": reason, **rest_of_choice}
    return Http(200, {"choices": [choice if said is None else choice | {"message": said}]})


def message(blocks, reason):
    return Http(200, {"type": "message", "content": blocks, "stop_reason": reason})


def response(text, status, why=None):
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return Http(200, {"object": "response", "status": status, "incomplete_details": {"reason": why}, "output": [said]})
