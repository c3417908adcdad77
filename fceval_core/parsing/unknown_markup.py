"""Noticing a call in a format that no module reads, so that it is not taken for an abstention.

Prose, HTML and programs may name a tool without calling it, so a name alone is never enough. It takes markup that
speaks of calling, or a tool's name followed at once by one of its own parameters with a value.
"""

import re

from fceval_core.model.case import Call
from fceval_core.parsing.reading import Reading

_BEFORE = 80  # characters
_AFTER = 300  # characters
_LONGEST_SHOWN = 2000  # characters

_TOOL = r"(?:tool|function|func|fn|mcp)s?"
_USE = r"(?:calls?|use|invoke|invocation|request|code|exec|run)"
_TOOL_USE = rf"(?:[a-z]{{1,20}}+[_:-])?(?:{_TOOL}[_▁:-]?{_USE}|{_USE}[_▁-](?:mcp_)?{_TOOL})(?:[_▁-](?:begin|start))?"
# Such as <|action_start|>, <tool_use id="1">, [TOOL_REQUEST], ```tool_call and ReAct's two lines.
_CALL_MARKUP = re.compile(
    r"<[|｜][\w▁ ]{0,30}?(?:tool|function|call|action|plugin|invoke)[\w▁ ]{0,30}+[|｜]?>"
    rf"|<{_TOOL_USE}(?:\s[^<>]{{0,200}}+)?>|(?<!\w)\[{_TOOL_USE}\](?![(:])|```tool_?calls?\b"
    r"|✿FUNCTION✿|\bAction: (?!none\b)[\w.-]++\s++Action Input:",
    re.IGNORECASE,
)
_NO_CALL_BEGINS = re.compile(r"(?<![a-z])end|response|result|output|^<\|call\|>", re.IGNORECASE)
_NOTHING_INSIDE = re.compile(r"\s*+(?:\[\s*+\]|</|\[/)")
_NAMED_AS_A_TAG = re.compile(r" (?:tag|token|block|marker|element)s?\b")
_TYPE_ARGUMENT = re.compile(r"(?<=\w)<(?:[A-Z][a-z]+)+>")

_WORD = re.compile(r"\w[\w-]*+(?:\.\w[\w-]*+)*+")
_CALL_WORD = rf"(?:{_TOOL}|calls?|calling|invoke|action|plugin|command|execute)(?:[_-]?(?:name|{_USE}))?(?![a-z])"
# Such as <tool name="NAME, <action>NAME, [[call: NAME and <call><name>NAME.
_MARKUP_BEFORE = re.compile(
    rf"(?:[<\[⟦«【]|\{{[{{%]|@@)[^\w\n/]{{0,3}}(?:[a-z]++[_:-])?{_CALL_WORD}"
    r"""(?:\s++\w++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+(?:\s++\w++\s*+=)?[^\w<]{0,12}+(?:<name>\s*+)?\Z""",
    re.IGNORECASE,
)
# Such as <|use|>NAME, <act name="NAME and "TOOL_CALL: NAME". No prose has these before a tool's name.
_UNMISTAKABLE_BEFORE = re.compile(
    r"<[|｜](?!im_|start|message|end|eot|assistant)[\w▁]{1,30}+[|｜]>\Z"
    r"""|<(?!a |input|button|option|meta|select|textarea|label|param)[\w:-]++ (?:name|fn|tool|function)=["']\Z"""
    rf"|(?:^|\n)(?:{_TOOL}_{_USE}|{_USE}_{_TOOL}): *+\Z",
    re.IGNORECASE,
)
_IN_AN_ADDRESS = re.compile(r"https?://\S*\Z")
# Such as "[Function: NAME] is not suitable here": the sentence goes on, so it speaks of the tool.
_SENTENCE_GOES_ON = re.compile(r"\] +(?:is|isn't|was|does|doesn't|can|cannot|can't|would|won't|needs|requires)\b")
# A form's address and fields may well be spelled like a tool and its parameters.
_HTML_FORM = re.compile(r"<form\b[^<>]*+\Z", re.IGNORECASE)
# Such as "Action: NAME" at the start of a line.
_LABEL_BEFORE = re.compile(rf"(?:^|\n)[^\w\n]*+(?:{_CALL_WORD}[ :]*+|name: *+)+\Z", re.IGNORECASE)

_ARGUMENTS = r"(?:(?:action|tool|function)[ _]?)?(?:arguments?|args?|parameters?|params?|inputs?)\b"
# What stands between a name and its first parameter. Sentences and lists have other words, commas or dashes there.
_BETWEEN = re.compile(rf"""(?:["'],|</[\w:-]++>|<\|\w++\|>|<?{_ARGUMENTS}|--(?=\w)|[^\w(),.=*`#+-])*+""", re.IGNORECASE)
# Such as "KEY": 1, KEY=1, {KEY: 1, <KEY>1, name="KEY" and <key>KEY.
_ASSIGNMENT = re.compile(
    r"""(?:name|key)=["']?(?P<attribute>[\w.-]++)|(?:name|key)>(?P<content>[\w.-]++)<"""
    r"""|(?P<key>[\w.-]++)(?:["']\s*+:|=(?!=)|\s=>|>|(?P<colon>:) *+\S)"""
)
_INPUT_FOLLOWS = re.compile(rf"""["',\s]*+(?:action input:|{_ARGUMENTS}["']?\s*+[:=]\s*+\{{\s*+\}})""", re.IGNORECASE)
_EMPTY_ELEMENT = re.compile(r"\s*+(?:/>|>\s*+</)")


def is_only_mentioned(markup: re.Match[str]) -> bool:
    """Markup that a sentence calls a tag, that stands alone between backticks, or that is a type: List<ToolCall>."""
    text, start, end = markup.string, markup.start(), markup.end()
    if text[start - 1 : start] == " " and _NAMED_AS_A_TAG.match(text, end):
        return True
    is_quoted = text[start - 1 : start] == "`" and text[end : end + 1] == "`" and text[end : end + 2] != "``"
    return is_quoted or bool(_TYPE_ARGUMENT.fullmatch(text, start, end))


def find_call(reading: Reading) -> Call | None:
    """An unreadable call for the first thing in the prose that looks like one, and that no call accounts for."""
    prose = reading.prose()
    called = {call.name for call in reading.calls}
    # Most replies name no other tool, and then need not be gone through word by word.
    only_named = {name for name in reading.tools if name not in called and name in prose}
    for word in _WORD.finditer(prose) if only_named else ():
        name = reading.tool_name(word[0])
        if name in only_named and _is_called(reading, name, word):
            line_start = prose.rfind("\n", max(0, word.start() - _BEFORE), word.start()) + 1
            return _unreadable(name, prose, max(line_start, word.start() - _BEFORE))
    if reading.calls:  # they stood inside whatever markup there is
        return None
    for markup in _CALL_MARKUP.finditer(prose):
        declines = _NO_CALL_BEGINS.search(markup[0].split()[0]) or _NOTHING_INSIDE.match(prose, markup.end())
        if not (declines or is_only_mentioned(markup)):
            return _unreadable("", prose, markup.start())
    return None


def _unreadable(name: str, prose: str, start: int) -> Call:
    return Call(name=name, arguments=prose[start : start + _LONGEST_SHOWN].strip())


def _is_called(reading: Reading, name: str, word: re.Match[str]) -> bool:
    before = word.string[max(0, word.start() - _BEFORE) : word.start()]
    after = word.string[word.end() : word.end() + _AFTER]
    if _HTML_FORM.search(before) or _IN_AN_ADDRESS.search(before) or _SENTENCE_GOES_ON.match(after):
        return False
    if _MARKUP_BEFORE.search(before) or _UNMISTAKABLE_BEFORE.search(before) or _INPUT_FOLLOWS.match(after):
        return True
    # A tool with a plain word for its name may share it with an element of HTML.
    if before.endswith("<") and not (name.isalpha() and name.islower()) and _EMPTY_ELEMENT.match(after):
        return True
    between = _BETWEEN.match(after)
    assignment = _ASSIGNMENT.match(after, between.end() if between else 0)
    if assignment is None:
        return False
    key = assignment["attribute"] or assignment["content"] or assignment["key"]
    if key == "description" or not reading.expected(name).has_member(key):  # a definition has one after its name
        return False
    # "KEY: words" is also how prose describes a parameter.
    in_braces = "{" in after[: assignment.start()]
    return not assignment["colon"] or in_braces or bool(_LABEL_BEFORE.search(before))
