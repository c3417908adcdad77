"""A streamed response, put together into the body that it would have been."""

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject

_UNFINISHED = {"error": {"message": "The stream ended before the reply did."}}


def events_in(text: str) -> list[Json]:
    found = []
    for line in text.split("\n"):
        if line.startswith("data:"):
            try:
                found.append(jsontext.loads(line[5:]))
            except ValueError:
                continue  # [DONE], or a last line that was cut off
    return found


def assembled(events: list[JsonObject]) -> JsonObject:
    for event in reversed(events):
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return dict(event["response"])
        if event.get("error"):
            return event
    if any("choices" in event for event in events):
        return _chat(events)
    return _messages(events) if any(event.get("type") == "message_stop" for event in events) else _UNFINISHED


def _chat(events: list[JsonObject]) -> JsonObject:
    choices = [choice for event in events for choice in event.get("choices") or () if not choice.get("index")]
    ending = next((choice for choice in reversed(choices) if choice.get("finish_reason")), None)
    if ending is None:
        return _UNFINISHED
    deltas = [choice.get("delta") or {} for choice in choices]
    calls: dict[Json, JsonObject] = {}
    for piece in (piece for delta in deltas for piece in delta.get("tool_calls") or ()):
        # Gemini sends each call whole, and with no index.
        call = calls.setdefault(piece.get("index", len(calls)), {"id": piece.get("id"), "name": "", "arguments": ""})
        for part in ("name", "arguments"):
            call[part] += (piece.get("function") or {}).get(part) or ""
    content = "".join(delta.get("content") or "" for delta in deltas)
    message = {"role": "assistant", "content": content, "tool_calls": list(calls.values())}
    return events[-1] | {"choices": [ending | {"message": message}]}


def _messages(events: list[JsonObject]) -> JsonObject:
    blocks = {event["index"]: dict(event["content_block"]) for event in events if "content_block" in event}
    for event in events:
        if event.get("type") == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            if "partial_json" in delta:
                block["input"] = (block["input"] or "") + delta["partial_json"]
            elif "text" in delta:
                block["text"] += delta["text"]
    start: JsonObject = next((event["message"] for event in events if event.get("type") == "message_start"), {})
    ending: JsonObject = next((event["delta"] for event in events if event.get("type") == "message_delta"), {})
    return start | ending | {"role": "assistant", "content": list(blocks.values())}
