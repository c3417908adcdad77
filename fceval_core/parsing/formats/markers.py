"""Tags and tokens that announce calls, such as <tool_call> and [TOOL_CALLS]. Another format reads what they hold."""

import re

from fceval_core.model.case import Call
from fceval_core.parsing import json_calls
from fceval_core.parsing.reading import WRAPPING, Format, Reading

_TAG = r"(?:\w{1,20}:|[｜|]DSML[｜|] ?)?(?i:tool_?calls?|function_?calls?)"
# Kimi's and DeepSeek's tokens around all the calls of a reply.
_SECTION = r"<[｜|]tool[▁_ ](?:calls|calls?_section)[▁_ ]"
_NAME_THEN_JSON = re.compile(r"([\w.-]++)(?:\[CALL_ID\]\w++)?(?:\[ARGS\])?\s*+(?=\{)")
_FIRST_WORD = re.compile(r"[^\s<]*")


def _read(reading: Reading, marker: re.Match[str]) -> int:
    text, start = reading.text, reading.skip_fence(marker.end())
    reading.set_aside(marker.start(), start)
    if named := _NAME_THEN_JSON.match(text, start):
        return reading.add_with_json(named[1], named.end())
    end = reading.block_end(start)
    body = text[start:end]
    reading.marked_until = end + 1  # the block may end because a call in another markup begins
    opening = reading.openings.search(text, start, end)
    is_empty_object = opening is not None and opening[0].endswith("}")
    if opening and not is_empty_object and not text[start : opening.start()].strip(WRAPPING):
        return start
    if not body.strip(WRAPPING + "{}") and (body.strip() or end < len(text)):
        return end  # an empty list or an empty block declines to call
    first_word = _FIRST_WORD.match(body)
    if first_word and first_word[0] in reading.tools:
        reading.calls.append(Call(name=first_word[0], arguments=body))
    else:
        reading.calls += json_calls.broken_calls_in(body, reading.tools, marked=True)
    return end


FORMAT = Format(
    opening=rf"<{_TAG}>|\[TOOL_CALLS\]|<\|python_tag\|>|{_SECTION}begin[｜|]>",
    closing=rf"</{_TAG}>|<\|eo[mt]_id\|>|{_SECTION}end[｜|]>|```",
    read=_read,
)
