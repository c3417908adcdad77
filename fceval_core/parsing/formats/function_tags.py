"""<function=NAME>, followed by Qwen3-Coder's <parameter=KEY>VALUE</parameter> tags or by Llama's JSON."""

import re

from fceval_core.parsing.reading import Format, Reading
from fceval_core.parsing.tagged_arguments import Tags

_TAGS = Tags(
    before_value=re.compile(r"\s*+<parameter=(?P<name>[^<>\n]{1,200}+)>"),
    after_value=re.compile("</parameter>"),
    after_call=re.compile(r"\s*+(?:</function>|(?=</tool_call>))"),
    on_own_lines=True,
)


def _read(reading: Reading, opening: re.Match[str]) -> int:
    name = opening[0].removeprefix("<function=").removesuffix(">").strip()
    if not opening[0].endswith(">"):
        return reading.add_unreadable("", opening.start(), opening.end())
    if reading.text.startswith("<", reading.skip_fence(opening.end())):
        return _TAGS.add_call(reading, name, opening.end())
    return reading.add_with_json(name, opening.end())


FORMAT = Format(opening=r"<function=[^<>\n]{0,200}+>?", closing="</function>", read=_read)
