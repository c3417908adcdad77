"""The body of an error, with the errors that gateways have wrapped inside it."""

from dataclasses import dataclass

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject

_MOST_LAYERS = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Layer:
    """What one server said."""

    words: str
    fields: JsonObject


def layers(body: Json) -> list[Layer]:
    """The outermost error first, which is always there, and that of the model's own server last."""
    found = [_layer(body)]
    while len(found) < _MOST_LAYERS and (inner := _wrapped_in(found[-1])):
        found.append(_layer(inner))
    return found


def in_words(body: Json) -> str:
    """What all of the servers said, on one line."""
    outer, *inner = layers(body)
    untold = [layer.words for layer in inner if layer.words not in outer.words]
    return " ".join(": ".join([outer.words, *untold]).split())


def _layer(body: Json) -> Layer:
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return Layer(words=str(error), fields=body if isinstance(body, dict) else {})
    return Layer(words=str(error.get("message") or error.get("detail") or error), fields=error)


def _wrapped_in(layer: Layer) -> Json:
    """OpenRouter keeps its provider's error in `metadata.raw`, and LiteLLM quotes it in its own message."""
    metadata = layer.fields.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    if raw:
        try:
            return jsontext.loads(raw) if isinstance(raw, str) else raw
        except ValueError:
            return raw
    try:
        quoted, _ = jsontext.load_prefix(layer.words, layer.words.index("{"))
    except ValueError:
        return None
    return quoted if quoted.get("error") else None
