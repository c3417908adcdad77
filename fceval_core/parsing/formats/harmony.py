"""gpt-oss's harmony: messages on channels. One with a recipient is a call, and the rest of `analysis` is thinking.

    <|start|>assistant<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>{...}<|call|>

A server that drops special tokens leaves the words run together: `assistantcommentary to=functions.NAME json{...}`.
"""

import re

from fceval_core.parsing.reading import Format, Reading

_HEADER = re.compile(r"(?P<fields>(?:[^<{\n]|<\|(?:start|channel|constrain)\|>){0,300}+)\s*+(?P<end><\|message\|>)?")
_RECIPIENT = re.compile(r"to=([^\s<]+)")
_ENDS = r"<\|(?:end|call|return)\|>"
_BARE_HEADER = r"assistant(?:analysis|commentary|final|(?= to=))"
_BARE_FIRST_HEADER = r"\Aanalysis(?![\w.-]*+[({])"  # and not a tool whose name begins with that word
_MESSAGE_END = re.compile(rf"{_ENDS}|<\|start\|>|<\|channel\|>")
_NEXT_MESSAGE = re.compile(rf"{_MESSAGE_END.pattern}|{_BARE_HEADER}")
_WORDS_AFTER_NAME = re.compile(r"(?:commentary|analysis)?(?:json|code)?$")


def _read(reading: Reading, opening: re.Match[str]) -> int:
    text, start = reading.text, opening.start()
    if not opening[0].startswith(("<|", "to=")):
        return _read_bare_message(reading, opening)
    header = _HEADER.match(text, start)
    assert header is not None  # it may be empty
    recipient = _RECIPIENT.search(header["fields"])
    if recipient and recipient[1] not in ("assistant", "user", "all"):
        name = _tool_name(reading, recipient[1])
        if header["end"] or text.startswith("{", header.end()):
            return reading.add_with_json(name, header.end())
        return reading.add_unreadable(name, start, header.end())
    is_tool_result = recipient is not None and recipient[1] == "assistant"
    if is_tool_result or "<|channel|>analysis" in header["fields"]:
        end = _MESSAGE_END.search(text, header.end())
        return reading.set_aside(start, end.start() if end else len(text))
    return _begin_answer(reading, start, header.end() if header["end"] else opening.end())


def _read_bare_message(reading: Reading, opening: re.Match[str]) -> int:
    text = reading.text
    if not opening[0].endswith("analysis") or text.startswith(" to=", opening.end()):
        return _begin_answer(reading, opening.start(), opening.end())
    if end := _NEXT_MESSAGE.search(text, opening.end()):
        return reading.set_aside(opening.start(), end.start())
    if opening[0] == "analysis" and not text[opening.end() : opening.end() + 1].isupper():
        return opening.end()  # only a sentence that begins with that word
    return reading.set_aside(opening.start(), len(text))


def _begin_answer(reading: Reading, header_start: int, header_end: int) -> int:
    """What the user is told is read as any other text is, since calls that a prompt asks for stand there."""
    reading.last_call_end = reading.set_aside(header_start, header_end)
    return header_end


def _tool_name(reading: Reading, recipient: str) -> str:
    name = reading.tool_name(recipient)
    shortened = _WORDS_AFTER_NAME.sub("", name)
    if name in reading.tools:
        return name
    return next((each for each in (name.removesuffix("json"), shortened) if each in reading.tools), name)


FORMAT = Format(
    opening=rf"<\|start\|>|<\|channel\|>|to=functions\.|{_BARE_FIRST_HEADER}|{_BARE_HEADER}", closing=_ENDS, read=_read
)
