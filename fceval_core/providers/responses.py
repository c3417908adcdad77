"""OpenAI's Responses API."""

from fceval_core.cases import Call, Message
from fceval_core.jsontext import Json, JsonObject
from fceval_core.providers import chat
from fceval_core.providers.base import ProviderError, Request, Settings, TransientError, call_id, count, optional
from fceval_core.results import Finish, Reply, Usage

PATH = "/responses"


def body(request: Request, settings: Settings) -> JsonObject:
    # Left unsaid, strict mode is tried, and it fills in optional parameters.
    tools = [{"type": "function", **function, "strict": False} for function in chat.functions(request, settings)]
    items = [
        item for entry in request.history for item in (_items(entry) if isinstance(entry, Message) else _replay(entry))
    ]
    return {"model": settings.model, "input": items, "store": False} | optional(
        temperature=settings.temperature, max_output_tokens=settings.max_tokens, tools=tools
    )


def _replay(reply: Reply) -> list[JsonObject]:
    """Reasoning items go back too: with nothing stored, their encrypted content is all the server has."""
    calls = iter(reply.calls)

    def replayed(item: JsonObject, call: Call) -> JsonObject:
        return chat.replayable(item, call) | {"call_id": call.id}

    return [
        replayed(item, next(calls)) if item.get("type") == "function_call" else item for item in reply.raw["output"]
    ]


def _items(message: Message) -> list[JsonObject]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.content}]
    said = [{"role": message.role, "content": message.content}] if message.content or not message.calls else []
    return said + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": chat.arguments_text(call)}
        for call in message.calls
    ]


def read(raw: JsonObject) -> Reply:
    status, why = raw.get("status"), (raw.get("incomplete_details") or {}).get("reason")
    if status in ("failed", "cancelled", "queued", "in_progress"):
        raise TransientError(f"The provider returned a response whose status is '{status}'.")
    if status == "incomplete" and why not in (None, "max_output_tokens"):
        raise ProviderError(f"The provider left the reply incomplete ({why}).")
    functions = [item for item in raw["output"] if item.get("type") == "function_call"]
    calls = tuple(
        Call.read(str(item.get("name") or ""), item.get("arguments"), call_id(item.get("call_id"), position))
        for position, item in enumerate(functions)
    )
    parts = [part for item in raw["output"] if item.get("type") == "message" for part in item["content"]]
    refused = any(part.get("type") == "refusal" for part in parts)
    finish: Finish = "length" if status == "incomplete" else "refusal" if refused else "stop"
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    return Reply(calls, text, finish, _usage(raw.get("usage")))


def _usage(usage: Json) -> Usage | None:
    if not usage:
        return None
    return Usage(
        count(usage, "input_tokens"),
        count(usage, "output_tokens"),
        count(usage, "input_tokens_details", "cached_tokens"),
        count(usage, "input_tokens_details", "cache_write_tokens"),
        count(usage, "output_tokens_details", "reasoning_tokens"),
    )
