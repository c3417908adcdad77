"""MiniMax M3: an element for each argument, member and list item, with a special token before every tag."""

import re
from dataclasses import dataclass, field

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call
from fceval_core.parsing.reading import Format, Reading
from fceval_core.parsing.typed_values import Expected

_TOKEN = re.escape("]<]minimax[>[")
_TAG = re.compile(rf"{_TOKEN}<(?P<closes>/)?(?P<name>[^<>\n]{{1,200}}+)>")


@dataclass(slots=True, kw_only=True)
class _Element:
    name: str
    text: str = ""
    children: list["_Element"] = field(default_factory=list)


def _read(reading: Reading, opening: re.Match[str]) -> int:
    text, position = reading.text, opening.end()
    if not opening[0].endswith('">'):
        return reading.add_unreadable("", opening.start(), position)
    name, invoke = opening[0].split('"')[1], _Element(name="invoke")
    unclosed = [invoke]
    while unclosed:
        tag = _TAG.search(text, position)
        if tag is None:
            return reading.add_unreadable(name, opening.end(), len(text))
        if len(unclosed) > jsontext.MAX_DEPTH or (tag["closes"] and tag["name"] != unclosed[-1].name):
            return reading.add_unreadable(name, opening.end(), tag.end())
        if tag["closes"]:
            unclosed.pop().text = text[position : tag.start()]
        else:
            unclosed[-1].children.append(_Element(name=tag["name"]))
            unclosed.append(unclosed[-1].children[-1])
        position = tag.end()
    reading.calls.append(Call.read(name, _members(invoke, reading.expected(name))))
    return position


def _members(element: _Element, expected: Expected) -> JsonObject:
    return {child.name: _value(child, expected.member(child.name)) for child in element.children}


def _value(element: _Element, expected: Expected) -> Json:
    is_empty = not element.children and not element.text.strip()
    if is_empty and expected.declares("array"):
        return []
    if is_empty and expected.declares("object"):
        return {}
    if not element.children:
        return expected.value_of(element.text)
    if all(child.name == "item" for child in element.children) and not expected.has_member("item"):
        return [_value(child, expected.item(index)) for index, child in enumerate(element.children)]
    return _members(element, expected)


FORMAT = Format(opening=rf'{_TOKEN}<invoke\b(?: name="[^"<>\n]{{1,200}}+">)?', closing=_TOKEN, read=_read)
