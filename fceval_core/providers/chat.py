"""OpenAI's Chat Completions, which most other servers speak too."""

import json

from fceval_core.cases import Call, Message
from fceval_core.jsontext import Json, JsonObject
from fceval_core.providers import schemas
from fceval_core.providers.base import ProviderError, Request, Settings, TransientError, call_id, count, optional
from fceval_core.results import Finish, Reply, Usage

PATH = "/chat/completions"


def body(request: Request, settings: Settings) -> JsonObject:
    tools = [{"type": "function", "function": function} for function in functions(request, settings)]
    messages = [_message(item) if isinstance(item, Message) else _replay(item) for item in request.history]
    return {"model": settings.model, "messages": messages} | optional(
        store=False if settings.decline_storage else None,
        temperature=settings.temperature,
        tools=tools,
        **{settings.token_limit_field: settings.max_tokens},
    )


def functions(request: Request, settings: Settings) -> list[JsonObject]:
    return [
        tool.record() | {"parameters": schemas.for_openai(tool.parameters, settings.flat_schemas)}
        for tool in request.tools
    ]


def arguments_text(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)


def _message(message: Message) -> JsonObject:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments_text(call)}}
        for call in message.calls
    ]
    extra = optional(tool_calls=calls, tool_call_id=message.call_id or None)
    return {"role": message.role, "content": message.content} | extra


def _replay(reply: Reply) -> JsonObject:
    """With every field that the server added, such as Gemini's thought signatures."""
    message: JsonObject = optional(**reply.raw["choices"][0]["message"]) | {"role": "assistant"}
    if not reply.calls:
        return {"content": ""} | message
    sent = message.get("tool_calls") or [{"function": message.pop("function_call")}]
    message["tool_calls"] = [
        item | {"id": call.id, "type": "function", "function": replayable(item["function"], call)}
        for item, call in zip(sent, reply.calls, strict=True)
    ]
    return {"content": None} | message


def replayable(function: JsonObject, call: Call) -> JsonObject:
    """Servers refuse a history whose arguments are not JSON text, even where they wrote it."""
    given = function.get("arguments")
    is_json_text = isinstance(given, str) and call.readable and given.strip()
    return function | {"arguments": given if is_json_text else json.dumps(call.values)}


def read(raw: JsonObject) -> Reply:
    choice = raw["choices"][0]
    reason = choice.get("finish_reason")
    if reason == "error" or choice.get("error"):
        raise TransientError(f"The provider failed while answering: {choice.get('error') or 'no detail given'}")
    if reason == "content_filter":
        raise ProviderError("The provider's content filter withheld the reply.")
    message = choice["message"]
    functions = [(item["function"], item.get("id")) for item in message.get("tool_calls") or ()]
    if not functions and message.get("function_call"):
        functions = [(message["function_call"], None)]
    calls = tuple(
        Call.read(str(function.get("name") or ""), function.get("arguments"), call_id(given, position))
        for position, (function, given) in enumerate(functions)
    )
    finish: Finish = "length" if reason == "length" else "refusal" if message.get("refusal") else "stop"
    return Reply(calls, _text(message.get("content") or message.get("refusal")), finish, _usage(raw.get("usage")))


def _text(content: Json) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def _usage(usage: Json) -> Usage | None:
    if not usage:
        return None
    prompt = count(usage, "prompt_tokens")
    return Usage(
        prompt,
        # Gemini leaves its thinking out of completion_tokens, but bills for it.
        max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        count(usage, "prompt_tokens_details", "cached_tokens"),
        count(usage, "prompt_tokens_details", "cache_write_tokens"),
        count(usage, "completion_tokens_details", "reasoning_tokens"),
    )
