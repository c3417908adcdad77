"""What changed in the tools, as a table in which the changed words are marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from markupsafe import Markup

from fceval_core.analysis.comparison import Comparison
from fceval_core.analysis.tool_differences import Difference, among
from fceval_core.jsontext import printable
from fceval_core.reports import templating

_MOST_ROWS = 40


@dataclass(frozen=True, slots=True, kw_only=True)
class _Stretch:
    text: str
    is_changed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    difference: Difference
    before: list[_Stretch]
    after: list[_Stretch]
    cases: int


def _row(difference: Difference, cases: int) -> _Row:
    old, new = (re.findall(r"\s*\w+|\s*\S|\s+", printable(text)) for text in (difference.before, difference.after))
    before, after = [], []
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(a=old, b=new).get_opcodes():
        before.append(_Stretch(text="".join(old[old_start:old_end]), is_changed=operation != "equal"))
        after.append(_Stretch(text="".join(new[new_start:new_end]), is_changed=operation != "equal"))
    return _Row(difference=difference, before=before, after=after, cases=cases)


def of_comparison(result: Comparison, baseline: str, candidate: str) -> Markup | None:
    """None if the runs have the same tools."""
    differences = among(result.tool_edits()) if result.tools_changed else []
    return table(differences, baseline, candidate) if differences else None


def table(differences: Sequence[tuple[Difference, int]], baseline: str, candidate: str) -> Markup:
    return templating.render(
        "tool_differences.html",
        rows=[_row(difference, cases) for difference, cases in differences[:_MOST_ROWS]],
        more=max(0, len(differences) - _MOST_ROWS),
        baseline=baseline,
        candidate=candidate,
    )
