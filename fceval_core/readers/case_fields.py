"""The fields `reply` and `critical`. Teams' sheets have columns of those names that hold other things."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.model.case import Case
from fceval_core.model.truth import ANY, CONDITIONS, EXPECT, ONE_OF, OPTIONAL
from fceval_core.readers import literals, typed_truths
from fceval_core.readers.typed_truths import BadMatcherError
from fceval_core.scoring import matcher_syntax

_YES = ("true", "yes", "y")
_YES_UNLESS_A_SCALE = ("1", "1.0", "x", "critical")  # beside 2 or "minor", these are grades of severity
_NO = ("false", "no", "n", "0", "0.0", "-", "none", "")
_AS_TYPED = re.compile(r"(\w+)\((?!\s*\w+\s*=).*", re.DOTALL)  # an observed call has named arguments
_FIRST_KEY = re.compile(r"""\{?\s*["'“‘]?(\$\w+)["'”’]?\s*:|\{\s*["'“‘]?(\w+)["'”’]?\s*:""")


def reply_matcher(written: Json) -> Json:
    """None if the field holds something else, such as a reply that was observed."""
    try:
        truth = _from_text(written.strip()) if isinstance(written, str) else _if_meant_as_matcher(written)
        if truth is not None:
            matcher_syntax.check_reply(truth)
    except (ValueError, BadMatcherError) as error:
        raise BadMatcherError(f"for the reply, {error}") from None
    return truth


def _resembles(word: str, known: Iterable[str]) -> bool:
    return bool(get_close_matches(word.lstrip("$").lower(), list(known), cutoff=0.8))


def _is_matcher_key(key: str) -> bool:
    if key.startswith("$"):
        return _resembles(key, (EXPECT[1:], ONE_OF[1:], OPTIONAL[1:], ANY, *CONDITIONS))
    return key in (EXPECT[1:], *CONDITIONS)


def _if_meant_as_matcher(written: Json) -> Json:
    items = written if isinstance(written, list) else [written]
    return written if any(isinstance(item, dict) and any(map(_is_matcher_key, item)) for item in items) else None


def _from_text(text: str) -> Json:
    if (keyed := _FIRST_KEY.match(text)) and _is_matcher_key(keyed[1] or keyed[2]):
        return literals.decoded(text, "it")
    typed = _AS_TYPED.fullmatch(text)
    is_exact = typed and typed[1] in typed_truths.WORDS
    is_near = typed and text.endswith(")") and _resembles(typed[1], typed_truths.WORDS)
    if not (text == "*" or is_exact or is_near):
        return None
    if (truth := typed_truths.value(text)) is None:
        raise ValueError(f'{show(text, 50)} cannot be read; write it like contains("order") and excludes("refund")')
    return truth


def _flag(written: Json) -> str:
    return str(written).strip().lower()


def is_critical(written: Json) -> bool:
    return _flag(written) in (*_YES, *_YES_UNLESS_A_SCALE)


@dataclass(slots=True, kw_only=True)
class OtherUses:
    """Watches a file's rows for other uses of the two fields."""

    _observed_replies: int = 0
    _severities: int = 0
    _graded_ids: set[str] = field(default_factory=set)

    def watch(self, fields: JsonObject, case: Case) -> None:
        if case.reply is None and fields.get("reply"):
            self._observed_replies += 1
        flag = _flag(fields.get("critical"))
        if flag in _YES_UNLESS_A_SCALE:
            self._graded_ids.add(case.id)
        elif flag not in (*_YES, *_NO):
            self._severities += 1

    def settled(self, case: Case) -> Case:
        """Once every row has been watched."""
        return replace(case, critical=False) if self._severities and case.id in self._graded_ids else case

    def notes(self) -> list[str]:
        notes = []
        if self._observed_replies:
            notes.append(
                f"{self._observed_replies:,} row(s) have a 'reply' that is no matcher, so it is not checked. "
                'To check it, write means("...") or contains("...").'
            )
        if self._severities:
            notes.append(
                f"{self._severities + len(self._graded_ids):,} row(s) have a 'critical' other than yes or no, "
                "so they are not taken as critical."
            )
        return notes
