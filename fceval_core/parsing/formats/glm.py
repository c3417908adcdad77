"""GLM: <tool_call>NAME<arg_key>KEY</arg_key><arg_value>VALUE</arg_value></tool_call>."""

import re
from dataclasses import replace

from fceval_core.parsing.reading import Format, Reading
from fceval_core.parsing.tagged_arguments import Tags

_NAME = r"[\w.:/-]{1,200}+"
_TAGS = Tags(
    before_value=re.compile(r"\s*+<arg_key>(?P<name>[^<>]{1,200}+)</arg_key>\s*+<arg_value>"),
    after_value=re.compile("</arg_value>"),
    after_call=re.compile(r"\s*+(?:</tool_call>|(?=<tool_call>))"),
    on_own_lines=False,
)
# With its outer tags dropped by the server, a call ends wherever no further argument begins.
_WITHOUT_OUTER_TAGS = replace(_TAGS, after_call=re.compile(r"(?!\s*+<arg_)"))


def _read(reading: Reading, opening: re.Match[str]) -> int:
    if opening[0].startswith("<tool_call>"):
        return _TAGS.add_call(reading, opening[0].removeprefix("<tool_call>").strip(), opening.end())
    words = reading.text_before(opening.start()).split()
    if words and re.fullmatch(_NAME, words[-1]):
        return _WITHOUT_OUTER_TAGS.add_call(reading, words[-1], opening.start())
    if reading.calls and not reading.calls[-1].readable:  # the rest of that broken call
        return reading.set_aside(opening.start(), reading.block_end(opening.end()))
    return reading.add_unreadable("", opening.start(), opening.end())


FORMAT = Format(opening=rf"<tool_call>\s*+{_NAME}(?=\s*+(?:<arg_key>|</tool_call>))|<arg_key>", read=_read)
