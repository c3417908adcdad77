"""Errors that are really a bad call: the model made one, and its server would not pass it on."""

import re
from collections.abc import Iterable
from dataclasses import replace

from fceval_core import jsontext
from fceval_core.jsontext import Json
from fceval_core.model.case import Call, Message
from fceval_core.model.transcript import Reply
from fceval_core.providers import error_bodies
from fceval_core.providers.base import call_id
from fceval_core.providers.error_bodies import Layer

# As an error's code, or as a finish reason.
BAD_CALL_CODE = re.compile(
    r"tool_use_failed|output_parse_failed|function_call_filter"
    r"|malformed_(?:function_call|tool_call|tool_use)|unexpected_tool_call|too_many_tool_calls",
    re.IGNORECASE,
)
# Gateways may pass on Groq's message without its code. What follows these words is about the model's call.
_BLAMES_MODEL = re.compile(
    rf"{BAD_CALL_CODE.pattern}|failed to call a function(?!:)|tool call validation failed|but model called a tool"
    r"|see 'failed_generation'",
    re.IGNORECASE,
)
_BAD_CALL_WORDINGS = (
    r"(?:error|failed|unable|could not|couldn't|cannot|can't) (?:\w+ )?(?:pars|extract|generat|decod)\w* "
    r"(?:an? |the |valid )*(?:tool|function).calls?\b(?! (?:schema|grammar|example|id)s?\b)",
    r"(?:invalid|malformed) (?:tool|function).call.{0,30}\bmodel\b|invalid diff: now finding less tool calls",
    r"model (?:generated|produced|made|returned) (?:an? )?(?:(?:invalid|malformed|unknown) )?(?:tool|function).call",
    r"(?:tool|function).call parsing (?:failed|error)|malformed function call",
    r"xml syntax error|expected element type <|element <\w+> closed by",  # Ollama, for models that call in XML
    r"failed to parse input(?: at pos|\W*$|: [\w.-]*[<{\[(])",  # llama.cpp, whose parser's input is the model's output
    r"model produced output that does not match the expected (?!content-only)",  # llama.cpp
    r"unexpected tokens remaining in message header|unexpected token \d+ while expecting start token",  # vLLM
    r"model produced invalid sequence as part of tooluse",  # Bedrock
    r"invalid[ _]tool[ _]generation",  # Cohere
)
_BAD_CALL = re.compile("|".join(_BAD_CALL_WORDINGS), re.IGNORECASE)
# The same words can be said of the request, of another server's response, or of an outage.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"request body|in (?:the|your) request|(?:messages|tools|input)[\[.]\d|'loc'|history|template"
    r"|(?:assistant|previous|prior) message|upstream(?:'s)? response|response from (?!(?:the )?model)"
    r"|overloaded|timed out|manifest",
    re.IGNORECASE,
)
_QUOTED_OUTPUT = re.compile(
    r"raw='(.*)', err=|failed to parse input at pos \d+: (.*)|malformed function call: (.*)|message header: (.*)",
    re.IGNORECASE | re.DOTALL,
)
_NAME_IN_OUTPUT = re.compile(
    r'<function=([\w.-]+)|"name":\s*"([\w.-]+)",\s*"(?:arguments|parameters)"|to=functions\.([\w.-]+)'
    r'|\A\s*(?!json|commentary|assistant)([\w.-]+)\{"'  # a format's own words may stand before the arguments too
)
_NAME_IN_WORDS = re.compile(r"parameters for tool ([\w.-]+) did not|attempted to call tool '([\w.-]+)")
# A refused key, an empty account, a time-out and a rate limit say nothing of the model's output.
_NEVER_ABOUT_A_CALL = (401, 402, 403, 408, 429)


def in_error(status: int | None, body: Json, history: Iterable[Message | Reply] = ()) -> Call | None:
    """The call that an error tells of. None when the fault is the server's, or the request's."""
    if status in _NEVER_ABOUT_A_CALL:
        return None
    sent_broken_call = any(isinstance(item, Message) and not all(c.readable for c in item.calls) for item in history)
    for layer in reversed(error_bodies.layers(body)):
        if status == 400 and layer.words.lower().rstrip(". ") == "failed to parse input":
            continue  # llama.cpp says this with a 500. With a 400, the input is the request
        if _has_bad_call_code(layer) or _has_bad_call_wording(layer.words, sent_broken_call):
            return call_from(_output_in(layer), layer.words)
    return None


def _has_bad_call_code(layer: Layer) -> bool:
    code = f"{layer.fields.get('code')} {layer.fields.get('type')}"
    # Groq also has `failed_generation` for a reply in JSON mode, which is no call.
    return bool(BAD_CALL_CODE.search(code)) or (bool(layer.fields.get("failed_generation")) and "json" not in code)


def _has_bad_call_wording(words: str, sent_broken_call: bool) -> bool:
    if blame := _BLAMES_MODEL.search(words):
        return not _ABOUT_SOMETHING_ELSE.search(words[: blame.start()])
    quoted = _QUOTED_OUTPUT.search(words)
    own_words = words[: quoted.start(quoted.lastindex or 0)] if quoted else words
    if sent_broken_call and "arguments" in own_words:  # llama.cpp parses the calls in the history too
        return False
    return bool(_BAD_CALL.search(own_words)) and not _ABOUT_SOMETHING_ELSE.search(own_words)


def _output_in(layer: Layer) -> str:
    if generation := layer.fields.get("failed_generation"):
        return generation if isinstance(generation, str) else jsontext.dumps(generation)
    return _captured(_QUOTED_OUTPUT, layer.words)


def _captured(alternatives: re.Pattern[str], text: str) -> str:
    found = alternatives.search(text)
    return found[found.lastindex or 0] if found else ""


def call_from(output: str, servers_words: str) -> Call:
    """It is never read, even where it looks right: the application would have received no call."""
    name = _captured(_NAME_IN_WORDS, servers_words) or _captured(_NAME_IN_OUTPUT, output)
    arguments = output if output.strip() else f"The server said: {servers_words}"
    return Call(name=name, arguments=arguments, id=call_id(None, 0), slip="rejected by the server")


def as_rejected(call: Call) -> Call:
    return replace(call, arguments=call.arguments_text, slip="rejected by the server")
