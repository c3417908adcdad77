"""OpenTelemetry spans of model calls: GenAI's indexed attributes, its message attributes and its events."""

from collections.abc import Iterator

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Message
from fceval_core.readers import literals, transcripts
from fceval_core.readers.logs import outcomes
from fceval_core.readers.logs.bodies import offered
from fceval_core.readers.logs.exchange import Exchange, moment

_HOLDERS = (
    "trace",
    "traces",
    "batches",
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
)
_SPAN_IDS = ("spanId", "span_id", "spanID")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
# An agent's own span repeats what the spans of its model calls hold.
_NOT_MODEL_CALLS = ("invoke_agent", "create_agent", "execute_tool", "embeddings", "invoke_workflow")


def _is_span(value: JsonObject) -> bool:
    identified = value.keys() & {*_SPAN_IDS, "context"}
    return bool(identified) and isinstance(value.get("attributes", value.get("tags")), list | dict)


def is_trace(fields: JsonObject) -> bool:
    return _is_span(fields) or any(isinstance(fields.get(key), list | dict) for key in _HOLDERS)


def _spans(value: Json) -> Iterator[JsonObject]:
    if isinstance(value, dict) and _is_span(value):
        yield value
    elif isinstance(value, list | dict):
        for item in value if isinstance(value, list) else (value[key] for key in _HOLDERS if key in value):
            yield from _spans(item)


def _value(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return [_value(item) for item in value["arrayValue"].get("values", [])]
    if "kvlistValue" in value:
        return _attributes(value["kvlistValue"].get("values", []))
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)


def _attributes(written: Json) -> JsonObject:
    return written if isinstance(written, dict) else {item["key"]: _value(item.get("value")) for item in written or ()}


def _indexed(attributes: JsonObject, prefix: str) -> list[JsonObject]:
    """From prefix.0.role, prefix.0.tool_calls.0.name and so on. OpenInference puts a word more between the parts."""
    items: dict[int, JsonObject] = {}
    for key, value in attributes.items():
        number, _, rest = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(f"{prefix}.") and number.isdecimal():
            for filler in ("message.", "tool_call.", "function.", "tool.", "message_content."):
                rest = rest.removeprefix(filler)
            items.setdefault(int(number), {})[rest] = value
    return [items[number] for number in sorted(items)]


def _indexed_messages(attributes: JsonObject, prefix: str, role: str) -> list[JsonObject]:
    return [
        {"role": role}
        | item
        | {"tool_calls": _indexed(item, "tool_calls") or item.get("tool_calls") or _legacy_call(item)}
        | ({"content": _indexed(item, "contents")} if _indexed(item, "contents") else {})
        for item in _indexed(attributes, prefix)
    ]


def _legacy_call(item: JsonObject) -> list[JsonObject]:
    name = item.get("function_call.name")
    return [{"name": name, "arguments": item.get("function_call.arguments")}] if name else []


def _from_events(span: JsonObject) -> tuple[list[JsonObject], list[JsonObject]]:
    asked, said = [], []
    for event in span.get("events") or ():
        name, attributes = str(event.get("name")), _attributes(event.get("attributes"))
        body = literals.decoded(attributes.get("gen_ai.event.content", attributes), "an event")
        if name == "gen_ai.choice":
            said.append({"role": "assistant"} | literals.decoded(body.get("message", {}), "an event"))
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            asked.append({"role": name.split(".")[1], "tool_call_id": body.get("id")} | body)
    return asked, said


def _from_attributes(attributes: JsonObject, direction: str, *, older_name: str, role: str) -> Json:
    """The messages of one direction, in GenAI's current convention, its older one, or OpenInference's."""
    return (
        attributes.get(f"gen_ai.{direction}.messages")
        or _indexed_messages(attributes, f"gen_ai.{older_name}", role)
        or _indexed_messages(attributes, f"llm.{direction}_messages", role)
    )


def _exchange(span: JsonObject) -> Exchange | None:
    attributes = _attributes(span.get("attributes", span.get("tags")))
    for event in span.get("events") or ():
        if event.get("name") == "gen_ai.client.inference.operation.details":
            attributes = attributes | _attributes(event.get("attributes"))
    if attributes.get("gen_ai.operation.name") in _NOT_MODEL_CALLS:
        return None
    asked_in_events, said_in_events = _from_events(span)
    asked = _from_attributes(attributes, "input", older_name="prompt", role="user") or asked_in_events
    said = _from_attributes(attributes, "output", older_name="completion", role="assistant") or said_in_events
    if not asked and not said:
        return None
    prompt = transcripts.text_of(_maybe_json(attributes.get("gen_ai.system_instructions")))
    system = [Message(role="system", content=prompt)] if prompt else []
    messages = system + transcripts.read(asked)
    definitions = (
        attributes.get("gen_ai.tool.definitions")
        or _indexed(attributes, "llm.request.functions")
        or [literals.decoded(item["json_schema"], "a tool") for item in _indexed(attributes, "llm.tools")]
    )
    reply = next(iter(transcripts.read(literals.decoded(said, "the output")[:1])), None)
    models = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
    exchange = Exchange(
        model=str(next(filter(None, map(attributes.get, models)), "unknown")),
        time=next(filter(None, (moment(span.get(key)) for key in _STARTS)), None),
        messages=transcripts.replayable(messages, forgiving=True),
        tools=offered(definitions) if definitions else None,
        calls=reply.calls if reply else (),
        text=reply.content if reply else "",
        error="" if reply else str((span.get("status") or {}).get("message") or "The span holds no reply."),
        reference=str(attributes.get("gen_ai.response.id") or next(filter(None, map(span.get, _SPAN_IDS)), "")),
    )
    if reply is None:
        return outcomes.after_error(exchange, exchange.error)
    return outcomes.after_ending(exchange, _finish_reason(attributes, literals.decoded(said, "the output")[0]))


def _finish_reason(attributes: JsonObject, first_message: JsonObject) -> Json:
    listed = _maybe_json(attributes.get("gen_ai.response.finish_reasons"))
    return first_message.get("finish_reason") or (next(iter(listed), None) if isinstance(listed, list) else listed)


def _maybe_json(value: Json) -> Json:
    try:
        return jsontext.loads(value) if isinstance(value, str) and value.startswith("[") else value
    except ValueError:
        return value


def read(fields: JsonObject) -> list[Exchange]:
    try:
        found = filter(None, map(_exchange, _spans(fields)))
        return sorted(found, key=lambda exchange: exchange.time or "")
    except (LookupError, TypeError, AttributeError):
        raise ValueError("a span's attributes are not shaped as OpenTelemetry's GenAI conventions say") from None
