"""<invoke name="NAME"><parameter name="KEY">VALUE</parameter></invoke>: MiniMax M2, and DeepSeek's DSML.

DSML puts a token before the name of each tag, and says of each value whether it is a string.
"""

import re

from fceval_core.model.case import Call
from fceval_core.parsing.reading import Format, Reading
from fceval_core.parsing.tagged_arguments import Tags

_PREFIX = r"(?:[｜|]DSML[｜|] ?|\w{1,20}:)?"
_NAME = r"""\s++name\s*+=\s*+["']?(?P<name>[^"'<>\n]{1,200}+)["']?"""
_INVOKE = re.compile(rf"<{_PREFIX}invoke{_NAME}\s*+(?P<is_empty>/)?>")
_TAGS = Tags(
    before_value=re.compile(rf"""\s*+<{_PREFIX}parameter{_NAME}(?:\s++string=["'](?P<is_text>true|false)["'])?\s*+>"""),
    after_value=re.compile(rf"</{_PREFIX}parameter>"),
    after_call=re.compile(rf"\s*+</{_PREFIX}invoke>"),
    on_own_lines=True,
)


def _read(reading: Reading, opening: re.Match[str]) -> int:
    text, start = reading.text, opening.start()
    # Other XML has <invoke> elements too, so something more must show that this one is a call.
    is_call = reading.is_marked(start) or "DSML" in opening[0] or bool(reading.calls)
    invoke = _INVOKE.match(text, start)
    if invoke is None:
        return reading.add_unreadable("", start, opening.end()) if is_call else opening.end()
    name = invoke["name"].strip()
    if not (is_call or name in reading.tools or _TAGS.before_value.match(text, invoke.end())):
        return invoke.end()
    if invoke["is_empty"]:
        reading.calls.append(Call(name=name, arguments={}))
        return invoke.end()
    if text.startswith("{", reading.skip_fence(invoke.end())):
        return reading.add_with_json(name, invoke.end())
    return _TAGS.add_call(reading, name, invoke.end())


FORMAT = Format(opening=rf"<{_PREFIX}invoke\b", closing=rf"</{_PREFIX}invoke>", read=_read)
