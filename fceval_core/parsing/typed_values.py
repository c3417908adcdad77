"""Giving a type to a value that a format wrote as plain text."""

import re
from dataclasses import dataclass
from typing import Self

from fceval_core import jsontext
from fceval_core.jsontext import Json, JsonObject
from fceval_core.parsing import python_calls, schemas

# Chat templates are run by Python, so models learn its spellings as well as JSON's.
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_LOOSE_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,300}+(?:\.[0-9]*+)?|\.[0-9]++)")


def literal_or_text(text: str) -> Json:
    """The number, truth value, null, list or object that `text` spells; otherwise the text itself."""
    source = text.strip()
    if source in _WORDS:
        return _WORDS[source]
    try:
        value = jsontext.loads(source)
    except ValueError:
        if not source.startswith(("[", "{", "(")):
            return text
        try:
            value = python_calls.literal(python_calls.parse_expression(source))
        except (ValueError, RecursionError):
            return text
        return value if isinstance(value, list | dict) else text
    return text if isinstance(value, str) else value


def _listed_values(branch: JsonObject) -> list[Json]:
    return [branch["const"]] if "const" in branch else list(branch.get("enum", ()))


def _with_type(branch: JsonObject) -> JsonObject:
    """A schema that declares no type may still imply one."""
    types = schemas.declared_types(branch) or [schemas.json_type(value) for value in _listed_values(branch)]
    if not types and "properties" in branch:
        types = ["object"]
    if not types and "items" in branch:
        types = ["array"]
    if types and branch.get("nullable") is True:
        types.append("null")
    return branch | {"type": types}


@dataclass(frozen=True, slots=True, kw_only=True)
class Expected:
    """What a tool's schema allows at one place in its arguments."""

    root: JsonObject
    branches: list[JsonObject]

    @classmethod
    def of(cls, root: JsonObject) -> Self:
        return cls(root=root, branches=schemas.branches_of(root, root))

    def _inner(self, parts: list[Json]) -> "Expected":
        found = [branch for part in parts if part for branch in schemas.branches_of(self.root, part)]
        return Expected(root=self.root, branches=[_with_type(branch) for branch in found or [{}]])

    def member(self, name: str) -> "Expected":
        return self._inner([schemas.property_schema(branch, name) for branch in self.branches])

    def item(self, index: int) -> "Expected":
        return self._inner([schemas.item_schema(branch, index) for branch in self.branches])

    def has_member(self, name: str) -> bool:
        return any(name in branch.get("properties", ()) for branch in self.branches)

    def declares(self, kind: str) -> bool:
        return any(kind in schemas.declared_types(branch) for branch in self.branches)

    def value_of(self, text: str) -> Json:
        """Text that fits none of the allowed types stays text, and is then judged to have the wrong type."""
        source = text.strip()
        if any(source in _listed_values(branch) for branch in self.branches):
            return source
        if all(branch["type"] == ["string"] for branch in self.branches):
            return text
        value = literal_or_text(text)
        if self.declares("string"):
            return value if any(_accepts(branch, value) for branch in self.branches) else text
        if isinstance(value, str):
            value = self._loosely_spelled(text)
        fits = any(schemas.fits_type(value, branch) for branch in self.branches)
        return value if fits or value is None else text

    def _loosely_spelled(self, text: str) -> Json:
        """Where text is not allowed, servers also take 07, +5, .5 and TRUE for what they plainly mean."""
        source = text.strip().lower()
        if self.declares("boolean") and source in ("true", "false"):
            return source == "true"
        if (self.declares("integer") or self.declares("number")) and _LOOSE_NUMBER.fullmatch(source):
            return float(source) if "." in source else int(source)
        return text


def _accepts(branch: JsonObject, value: Json) -> bool:
    listed = _listed_values(branch)
    return schemas.fits_type(value, branch) and (value is None or not listed or value in listed)
