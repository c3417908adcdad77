"""Whether a text that was sent looks like the expected one in other words, or like another value altogether."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from fceval_core.analysis import argument_words as known
from fceval_core.analysis.free_text import is_label, words_of
from fceval_core.analysis.tool_catalog import Catalog
from fceval_core.model.truth import alternatives, matchers_in
from fceval_core.model.verdict import Fault, Finding

# unclear: it may mean the same, but only a judge could tell. borrowed: it is what another case expects.
Change: TypeAlias = Literal["reworded", "unclear", "other value", "borrowed"]
OTHER_VALUES: tuple[Change, ...] = ("other value", "borrowed")

_MOST_SWAPPED = 2  # words
_MOST_CHOICES, _USES_OF_A_CHOICE = 8, 3
_LETTERS_OF_A_STEM = 4
_TOKEN = re.compile(r"[a-z\d]+(?:[-_.,:/@]+[a-z\d]+)*")
_FIGURE_OR_ADDRESS = re.compile(r"[\d@]|://")
_NEGATION = re.compile(r"\b(no|not|never|without|cannot)\b|n['\u2019]t\b", re.I)


def change_of(expected: str, sent: str) -> Change:
    if not _facts(expected) <= _facts(sent):
        return "other value"
    is_negated = bool(_NEGATION.search(expected)) != bool(_NEGATION.search(sent))
    if _stems(expected) & _stems(sent) and not is_negated and not _swaps_words(expected, sent):
        return "reworded"
    return "other value" if is_label(expected) and is_label(sent) else "unclear"


def _facts(text: str) -> set[str]:
    """Its numbers, ids, addresses on the web, days and units. "two" and "2" are one fact."""
    words = words_of(text)
    return {
        *filter(_FIGURE_OR_ADDRESS.search, _TOKEN.findall(text.casefold())),
        *(known.NUMBERS[word] for word in words if word in known.NUMBERS),
        *(word.removesuffix("s") for word in words if word in known.DATES_AND_AMOUNTS),
        *(character for character in text if character in known.DATES_AND_AMOUNTS_UNSPACED),
    }


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_LETTERS_OF_A_STEM] for word in words_of(text) if word not in known.FILLERS}


def _swaps_words(expected: str, sent: str) -> bool:
    """As "john smith" to "jane smith", or "Oslo to Rome" to "Rome to Oslo": the frame stays, and what fills it goes."""
    before, after = words_of(expected), words_of(sent)
    if len(before) != len(after):
        return False
    swaps = [(one, other) for one, other in zip(before, after, strict=True) if one != other]
    gone, come = {one for one, _ in swaps}, {other for _, other in swaps}
    has_only_shifted = gone != come and not gone.isdisjoint(come)
    return 0 < len(swaps) <= _MOST_SWAPPED and len(swaps) < len(before) and not has_only_shifted


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


class Changes:
    """How the failures' texts differ from the expected ones, argument by argument."""

    def __init__(self, catalog: Catalog, findings: Iterable[Finding]) -> None:
        self._catalog = catalog
        self._expected: dict[tuple[str, str], list[str]] = {}
        self._seen: dict[tuple[str, str], list[Change]] = defaultdict(list)
        for finding in findings:
            if change := self.of(finding):
                self._seen[finding.tool, str(finding.argument)].append(change)

    def of(self, finding: Finding) -> Change | None:
        """None unless one text was sent in place of another."""
        truth, sent = finding.compared or (None, None)
        if finding.fault != Fault.PARAMETER_VALUE_MISMATCH or not isinstance(sent, str) or matchers_in(truth):
            return None
        changes = {change_of(each, sent) for each in alternatives(truth) if isinstance(each, str) and each}
        if not changes:
            return None
        if _plain(sent) in self._texts(finding.tool, str(finding.argument)):
            return "borrowed"
        if "reworded" in changes:
            return "reworded"
        return "unclear" if "unclear" in changes else "other value"

    def seen(self, tool: str, argument: str) -> Sequence[Change]:
        return self._seen.get((tool, argument), [])

    def point_to_choices(self, tool: str, argument: str) -> bool:
        """The truths use a few short values again and again, or the models mostly pick among the truths' values."""
        texts, seen = self._texts(tool, argument), self.seen(tool, argument)
        distinct = set(texts)
        recur = 1 < len(distinct) <= _MOST_CHOICES and len(texts) >= len(distinct) * _USES_OF_A_CHOICE
        return (recur and all(map(is_label, distinct))) or seen.count("borrowed") * 2 > len(seen)

    def _texts(self, tool: str, argument: str) -> list[str]:
        if (tool, argument) not in self._expected:
            values = self._catalog.values(tool, argument)
            self._expected[tool, argument] = [_plain(each) for each in values if isinstance(each, str) and each]
        return self._expected[tool, argument]
