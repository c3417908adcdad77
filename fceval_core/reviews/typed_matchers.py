"""How one value is checked, as a person fills it in: a choice of ways, and a box of text for each. No JSON."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject, printable
from fceval_core.model.case import Call, Tool
from fceval_core.model.in_words import truth_in_words
from fceval_core.model.rules import OWN_VALUE_CONDITIONS, Rules
from fceval_core.model.truth import (
    ANY,
    CONDITIONS,
    EXPECT,
    ONE_OF,
    OPTIONAL,
    alternatives,
    conditions_of,
    first_choice,
    is_literal,
    is_matcher,
    listed,
    lists_alternatives,
    matcher,
    matchers_in,
    may_be_left_out,
)
from fceval_core.reviews import typed
from fceval_core.scoring import matcher_syntax
from fceval_core.scoring.rules import ruled_calls
from fceval_core.scoring.schema import json_type, types_of

# The ways are `any`, each of CONDITIONS, and these. Only CONDITIONS can be combined.
EXACTLY: Final = "exactly"  # in a rule, no rule; for a reply, no check
AS_WRITTEN: Final = "as written"  # something from a file that is too intricate for the boxes, and is kept whole
OWN_MEANING: Final = "own means"
OWN_ITEMS: Final = "own unordered"
_OWN_VALUE_WAYS: Final = {"means": OWN_MEANING, "unordered": OWN_ITEMS}

# The boxes are named after their ways, but for these two of `between`.
LOW: Final = "low"
HIGH: Final = "high"

_CONDITIONS_BY_TYPE = {
    "string": ("contains", "excludes", "between", "regex", "means", "check"),
    "number": ("between", "check"),
    "integer": ("between", "check"),
    "boolean": ("check",),
    "array": ("contains", "excludes", "unordered", "means", "check"),
    "object": ("means", "check"),
}
_IN_ORDER = (OWN_MEANING, OWN_ITEMS, "means", "contains", "excludes", "between", "regex", "unordered", "check")
_WITH_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_NOTHING_TYPED = {
    "contains": "type what it must contain",
    "excludes": "type what it must not contain",
    "between": "type the lowest value, the highest, or both",
    "regex": "type the pattern",
    "unordered": "type the items, one a line",
    "means": "type what it should mean",
    "check": "type the name of the check",
}


class NothingTypedError(FcevalError):
    """A way has been chosen, and its box is still empty."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """What is being checked."""

    name: str
    branches: Sequence[JsonObject] = ()  # of its schema, as `ToolSchema.parameters` gives them; none if unknown
    role: Literal["argument", "rule", "reply"] = "argument"

    @property
    def schema(self) -> JsonObject:
        return {"anyOf": list(self.branches)}

    @property
    def kinds(self) -> list[str]:
        return list(types_of(list(self.branches)))

    @property
    def item_kinds(self) -> list[str]:
        """Of what `contains`, `excludes` and `unordered` list."""
        if self.kinds and "array" not in self.kinds:
            return ["string"]
        items = [branch["items"] for branch in self.branches if isinstance(branch.get("items"), dict)]
        return list(types_of(items))


REPLY: Final = Place(name="The reply's text", branches=({"type": "string"},), role="reply")


@dataclass(frozen=True, slots=True, kw_only=True)
class Filled:
    """What the form holds."""

    ways: tuple[str, ...]
    boxes: dict[str, str] = field(default_factory=dict)
    optional: bool = False


def suitable_ways(place: Place) -> list[str]:
    kinds = [kind for kind in place.kinds if kind != "null"] or list(_CONDITIONS_BY_TYPE)
    suitable = {name for kind in kinds for name in _CONDITIONS_BY_TYPE.get(kind, ())}
    choices = [branch for branch in place.branches if branch.get("type") != "null"]
    if choices and all("enum" in branch for branch in choices):
        suitable &= {"check"}
    if place.role == "reply":
        suitable.discard("between")
    if place.role == "rule":
        suitable |= {way for name, way in _OWN_VALUE_WAYS.items() if name in suitable}
    return [EXACTLY, ANY, *(way for way in _IN_ORDER if way in suitable)]


def fill(truth: Sequence[Json], place: Place) -> Filled:
    """`truth` holds the one truth, or nothing. Boxes that it does not use suggest its own value."""
    if not truth:
        return Filled(ways=(EXACTLY,))
    (written,) = truth
    optional = may_be_left_out(written)
    if not matchers_in(written):
        boxes = _suggestions(first_choice(written), place) | {EXACTLY: typed.written(written, place.kinds)}
        return Filled(ways=(EXACTLY,), boxes=boxes, optional=optional)
    if not is_matcher(written) or not is_literal(conditions_of(written)):
        return Filled(ways=(AS_WRITTEN,), optional=optional)
    conditions = conditions_of(written)
    boxes = {}
    if "means" in conditions or "unordered" in conditions:
        boxes[EXACTLY] = typed.written(first_choice(written), place.kinds)
    for name, asked in conditions.items():
        boxes |= _boxes_of(name, asked, place)
    return Filled(ways=tuple(conditions) or (ANY,), boxes=boxes, optional=optional)


def _suggestions(own: Json, place: Place) -> dict[str, str]:
    if own is None:
        return {}
    boxes = _boxes_of("means", own if isinstance(own, str) else json.dumps(own, ensure_ascii=False), place)
    if isinstance(own, list):
        boxes |= _boxes_of("unordered", own, place)
    if json_type(own) == "number":
        boxes |= _boxes_of("between", [own, own], place)
    return boxes


def _boxes_of(name: str, asked: Json, place: Place) -> dict[str, str]:
    if name == "between":
        return {box: "" if end is None else str(end) for box, end in zip((LOW, HIGH), asked, strict=True)}
    if name in ("contains", "excludes", "unordered"):
        return {name: "\n".join(typed.written(item, place.item_kinds) for item in listed(asked))}
    return {name: printable(asked)}


def read(filled: Filled, place: Place, before: Sequence[Json] = ()) -> list[Json]:
    """The truth, in a list; an empty one for none. Whatever still reads as it did `before` stays exactly as it was."""
    way = filled.ways[0]
    if way == AS_WRITTEN:
        return [_with_optional(truth, filled.optional) for truth in before]
    if way == EXACTLY and place.role != "argument":
        return []
    if way == EXACTLY:
        values = [value for truth in before for value in alternatives(truth)]
        truths = typed.read(place.name, filled.boxes.get(EXACTLY, ""), filled.optional, place.kinds, values)
    elif way == ANY:
        truths = [matcher(ANY, optional=filled.optional)]
    else:
        earlier = next((conditions_of(truth) for truth in before if is_matcher(truth)), {})
        conditions = {name: _read_condition(name, filled.boxes, place, earlier) for name in filled.ways}
        truths = [matcher(conditions, optional=filled.optional)]
    try:
        matcher_syntax.check_truth(truths)
    except ValueError as problem:
        raise FcevalError(f"{place.name}: {problem}.") from None
    return truths


def _with_optional(truth: Json, optional: bool) -> Json:
    if optional == may_be_left_out(truth):
        return truth
    if not is_matcher(truth) and not lists_alternatives(truth):
        return {ONE_OF: [truth], OPTIONAL: True}
    required = {key: value for key, value in truth.items() if key != OPTIONAL}
    return required | {OPTIONAL: True} if optional else required


def _read_condition(name: str, boxes: dict[str, str], place: Place, earlier: JsonObject) -> Json:
    if name in earlier and _boxes_of(name, earlier[name], place).items() <= boxes.items():
        return earlier[name]
    texts = [boxes.get(box, "") for box in ((LOW, HIGH) if name == "between" else (name,))]
    if not "".join(texts).strip():
        raise NothingTypedError(f"{place.name}: {_NOTHING_TYPED[name]}.")
    if name == "between":
        return [_read_end(text.strip(), place) for text in texts]
    (text,) = texts
    if name == "regex":
        return text
    if name == "check" and not text.strip().isidentifier():
        raise FcevalError(f"{place.name}: a check is named by its function alone, such as is_polite.")
    if name in ("means", "check"):
        return text.strip()
    lines = filter(None, (line.strip() for line in text.split("\n")))
    items = [typed.read(f"Each item of {place.name}", line, False, place.item_kinds)[0] for line in lines]
    is_one_word = name != "unordered" and len(items) == 1 and isinstance(items[0], str)
    return items[0] if is_one_word else items


def _read_end(text: str, place: Place) -> Json:
    if not text:
        return None
    try:
        number = jsontext.loads(text.replace(",", "") if _WITH_THOUSANDS.fullmatch(text) else text)
    except ValueError:
        number = None
    if json_type(number) == "number":
        return number
    if place.kinds and "string" not in place.kinds:
        raise FcevalError(f"{place.name}: each end should be a number, such as 2.5, not {jsontext.shorten(text, 40)}.")
    return text


def fill_rule(rule: Json, place: Place) -> Filled:
    """`rule` is what `Rules.arguments` holds for one argument, or None."""
    if rule in OWN_VALUE_CONDITIONS:
        return Filled(ways=(_OWN_VALUE_WAYS[rule],))
    return fill([] if rule is None else [matcher(rule)], place)


def read_rule(filled: Filled, place: Place, before: Json = None) -> Json:
    """None for no rule."""
    for rule, way in _OWN_VALUE_WAYS.items():
        if filled.ways[0] == way:
            return rule
    had_matcher = before is not None and before not in OWN_VALUE_CONDITIONS
    return next((truth[EXPECT] for truth in read(filled, place, [matcher(before)] if had_matcher else [])), None)


def rule_note(truth: Sequence[Json], place: Place, tool: Tool, rules: Rules) -> str | None:
    """What a rule of the suite makes of this truth for an argument of `tool`; None if it has no bearing."""
    if place.name not in rules.for_tool(tool.name):
        return None
    if not all(map(is_literal, truth)):
        return "In this case, this takes the place of the suite's rule for the argument."
    own = Call(name=tool.name, arguments={place.name: truth[0]} if truth else {})
    (ruled,) = ruled_calls([own], [tool], rules)
    if not is_matcher(judged := ruled.values.get(place.name)):
        return None
    return f"The suite's rule applies in place of an exact match: {truth_in_words(judged, place.schema)}."


def can_be_combined(way: str) -> bool:
    return way in CONDITIONS
