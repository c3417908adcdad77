"""Whether an argument holds free text, going by its schema, its name, its description and its values.

It errs towards "no": an id, an amount, a date or a choice that was taken for free text would let wrong calls pass.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, TypeAlias

from fceval_core.analysis import argument_words as known
from fceval_core.jsontext import Json, JsonObject
from fceval_core.scoring.schema import types_of

# A remark's wording seldom matters. The other kinds carry facts, which only a judge can compare.
TextKind: TypeAlias = Literal["remark", "text with facts", "message", "address", "sql"]

_CONSTRAINTS = ("enum", "const", "format", "pattern")
_SHORTEST_LIMIT = 40  # characters; a lower maxLength marks a code
_WORDS_OF_A_SENTENCE = 5
_MOST_WORDS_OF_A_DATE = 9
_MOST_WORDS_OF_A_LABEL = 3
_CHARACTERS_A_WORD = 2  # in scripts that have no spaces
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_SQL = re.compile(r"\s*(select\b.+\bfrom|insert\s+into|update\b.+\bset|delete\s+from|with\b.+\bselect)\b", re.I | re.S)
_LISTS_CHOICES = re.compile(
    r"\b(one of|must be (one|either)|either\b.+\bor|(valid|allowed|possible|supported|accepted) (values|options)|"
    r"options( are|:)|exact(ly)?|verbatim|iso[ -]?\d+|yyyy|hh:mm|e\.164)\b",
    re.I,
)
# 'a', 'b' or 'c'; or (a, b, c)
_A_LIST = re.compile(r"""['"`](,? or |, ?| ?[|/] ?)['"`]|\(([\w -]+[,|/]){2,}[\w -]+\)""")
_GIVES_EXAMPLES = re.compile(r"\b(e\.g|etc|examples?|such as|like)\b", re.I)
_SAYS_FREE = re.compile(r"\b(free[ -]?(text|form)|natural[ -]language|own words|plain[ -]language)\b", re.I)
_NAMES_A_THING = re.compile(
    r"\b(id|identifier|code|number|name|title|date|time|amount|price|url|path|e-?mail address)\b"
)
_NOT_PROSE = re.compile(r"[{}<>=|\\]|\w\(|\w_\w|://|\w@\w")
_NAMES_SOMETHING = re.compile(r"[\w,][ :][A-Z]\w")
_FIGURE_OR_ADDRESS = re.compile(rf"[\d@{known.DATES_AND_AMOUNTS_UNSPACED}]|://")
_COUNTS_RESULTS = re.compile(r"top [kn]|limit|(max|num|n) results|page size|per page")
_LOOKS_UP = re.compile(r"(get|list|search|find|look ?up|fetch|retrieve|read|view|show|track|describe|query)s?\b")
_JOINS_ACTS = re.compile(r"\b(and|or|then)\b")
# A whole claim: neither "makes a file read-only" nor "read-only unless commit is set".
_SAYS_READ_ONLY = re.compile(
    r"(^|[.;(] ?|\b(it|this|this tool) (is|has) )(read[ -]only|no side[ -]effects|changes nothing)\b"
    r"(?!.*\b(unless|except|but|if|when|default)\b)",
    re.I | re.S,
)
_CHANGES = re.compile(r"\b(create|update|delete|remove|send|book|cancel|set|add|replace|charge|mark|lock|reserve)s?\b")


def words_of(text: str) -> list[str]:
    """In small letters and without accents. `orderId` and `order_id` are both two words."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)
    plain = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", parted))
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", plain).casefold())


def kind_of(name: str, branches: Sequence[JsonObject], values: Sequence[Json], tool: str = "") -> TextKind | None:
    """None unless it is free text. `values` are the expected ones or, if no truth has any, those that were sent."""
    texts = [value for value in values if isinstance(value, str) and value.strip()]
    if any(not isinstance(value, str | None) for value in values) or not _is_open_text(branches):
        return None
    words, description = set(words_of(name)), " ".join(str(branch.get("description", "")) for branch in branches)
    if texts and all(_SQL.match(text) for text in texts):
        return "sql"
    if _is_named_exact(name) or _lists_choices(description, texts):
        return None
    if not texts:
        return "remark" if words <= known.REMARKS and words and not _names_a_thing(description) else None
    if words & known.ADDRESSES:
        is_postal = words.isdisjoint({"email", "mail"}) and all(_length(text) > 2 and "@" not in text for text in texts)
        return "address" if is_postal else None
    exact = sum(is_exact_value(text) or _is_half_exact(text) for text in texts)
    is_wording = exact * 2 < len(texts) and any(_length(text) > 1 for text in texts)
    if words & known.TITLES and not known.MAKING.isdisjoint(words_of(tool.rpartition(".")[2])):
        return "text with facts" if is_wording and words <= known.TITLES | set(words_of(tool)) else None
    is_named_free = bool(words & (known.REMARKS | known.MESSAGES) or _SAYS_FREE.search(description))
    if not is_named_free:
        is_prose = not exact and not _names_a_thing(description) and _are_sentences(texts)
        return "text with facts" if is_prose else None
    if not is_wording or _names_a_thing(description):
        return None
    if not words & known.REMARKS:
        return "message"
    mostly_names = sum(text.istitle() or bool(_NAMES_SOMETHING.search(text)) for text in texts) * 2 > len(texts)
    return "text with facts" if exact or mostly_names or any(map(_has_facts, texts)) else "remark"


def _is_open_text(branches: Sequence[JsonObject]) -> bool:
    if set(types_of(list(branches))) - {"null"} != {"string"}:
        return False
    limits = [branch["maxLength"] for branch in branches if isinstance(branch.get("maxLength"), int)]
    is_constrained = any(key in branch for branch in branches for key in _CONSTRAINTS)
    return not is_constrained and all(limit >= _SHORTEST_LIMIT for limit in limits)


def _is_named_exact(name: str) -> bool:
    words = set(words_of(name))
    if words & known.EXACT or any(part in word for word in words for part in known.EXACT_PARTS):
        return True
    return bool(words & known.EXACT_ALONE) and not words & (known.REMARKS | known.MESSAGES | known.ADDRESSES)


def _lists_choices(description: str, texts: Sequence[str]) -> bool:
    """It says so, or it holds a list, or it spells out most of the values."""
    if _LISTS_CHOICES.search(description) or (_A_LIST.search(description) and not _GIVES_EXAMPLES.search(description)):
        return True
    described = f" {' '.join(words_of(description))} "
    return sum(f" {' '.join(words_of(text))} " in described for text in texts) * 2 > len(texts)


def _names_a_thing(description: str) -> bool:
    """As "The id of the order" does, in its first words."""
    return bool(_NAMES_A_THING.search(" ".join(description.casefold().split()[:3])))


def _length(text: str) -> int:
    """In words."""
    return len(_UNSPACED.sub("", text).split()) + len(_UNSPACED.findall(text)) // _CHARACTERS_A_WORD


def is_label(text: str) -> bool:
    """Whether it is as short as a name, or one of some fixed choices."""
    return _length(text) <= _MOST_WORDS_OF_A_LABEL


def _has_facts(text: str) -> bool:
    in_words = any(word in known.DATES_AND_AMOUNTS or word in known.NUMBERS for word in words_of(text))
    return in_words or bool(_FIGURE_OR_ADDRESS.search(text))


def _is_half_exact(text: str) -> bool:
    """As "invoice INV-17", "next Friday" and "half a can" are."""
    tokens = [token for token in _UNSPACED.sub(r" \g<0> ", text).split() if token not in known.FILLERS]
    return is_label(text) and sum(map(_has_facts, tokens)) * 2 >= len(tokens)


def is_exact_value(text: str) -> bool:
    """Whether it is little but an id, an amount, a date, an address on the web or the like."""
    tokens = _UNSPACED.sub(r" \g<0> ", text).split()
    exact = [token for token in tokens if _has_facts(token) or _NOT_PROSE.search(token)]
    is_link = bool(tokens) and "://" in tokens[0]
    return len(exact) * 2 > len(tokens) or is_link or (len(tokens) == 1 and text.isupper())


def _are_sentences(texts: Sequence[str]) -> bool:
    """Most of them, and none is a short one with a figure or a date in it."""
    if any(_length(text) <= _MOST_WORDS_OF_A_DATE and _has_facts(text) for text in texts):
        return False
    return sum(map(_is_a_sentence, texts)) * 2 > len(texts)


def _is_a_sentence(text: str) -> bool:
    """Names and titles have capitals."""
    length, tokens = _length(text), text.split()
    if length < _WORDS_OF_A_SENTENCE or _NOT_PROSE.search(text) or text.count(",") * 3 >= length:
        return False
    return sum(token[0].isupper() for token in tokens[1:]) * 5 < len(tokens) * 2


def looks_read_only(name: str, description: str) -> bool:
    """A guess: its name or its description opens with a verb that may only read, and nothing tells of a second act."""
    named, described = " ".join(words_of(name.rpartition(".")[2])), " ".join(words_of(description))
    if _JOINS_ACTS.search(named) or _CHANGES.search(f"{named} {described}"):
        return False
    return bool(_LOOKS_UP.match(named) or _LOOKS_UP.match(described))


def says_read_only(description: str) -> bool:
    """No verb is proof: one can get a refund, and list an item for sale."""
    return bool(_SAYS_READ_ONLY.search(description))


def is_harmless_option(name: str, branches: Sequence[JsonObject], *, tool_only_reads: bool) -> bool:
    """Whether it only says how many results a look-up is to give."""
    is_a_count = set(types_of(list(branches))) - {"null"} == {"integer"}
    return tool_only_reads and is_a_count and bool(_COUNTS_RESULTS.fullmatch(" ".join(words_of(name))))
