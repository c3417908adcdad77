"""Rows that come in two halves: BFCL's questions and answers, and a batch's requests and results."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fceval_core.jsontext import JsonObject
from fceval_core.readers import bfcl_style
from fceval_core.readers.containers.rows import Row

_COUNTERPARTS = (("input", "output"), ("requests", "results"), ("request", "results"), ("question", "answer"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Half:
    side: Literal["asking", "answering"]
    id: str  # which the two halves share


def half_of(fields: JsonObject) -> Half | None:
    """None for a row that is whole."""
    if "custom_id" in fields:
        asks = bool(fields.keys() & {"body", "params"})
        answers = bool(fields.keys() & {"response", "result", "error"})
        if asks == answers:
            return None
        return Half(side="asking" if asks else "answering", id=str(fields["custom_id"]))
    if bfcl_style.is_answer(fields):
        return Half(side="answering", id=str(fields["id"]))
    if bfcl_style.is_question(fields) and "ground_truth" not in fields:
        return Half(side="asking", id=str(fields.get("id")))
    return None


def counterpart(path: Path) -> Path | None:
    """The file with the other halves, if it stands where such files do."""
    names = {re.sub(a, b, path.name) for pair in _COUNTERPARTS for a, b in (pair, pair[::-1])} - {path.name}
    swapped = [
        path.with_name(name).with_suffix(suffix)
        for name in sorted(names)
        for suffix in (path.suffix, ".jsonl", ".json")
    ]
    folder = path.absolute().parent
    nested = folder.parent / path.name if folder.name == "possible_answer" else folder / "possible_answer" / path.name
    return next((other for other in (nested, *swapped) if other.is_file()), None)


def joined(rows: Iterable[Row]) -> Iterator[Row]:
    """Whole rows as they come; then the halves, joined, in the order of the asking ones; then stray answers."""
    asking: list[tuple[str, Row]] = []
    answering: dict[str, Row] = {}
    for row in rows:
        half = half_of(row.fields)
        if half is None:
            yield row
        elif half.side == "asking":
            asking.append((half.id, row))
        else:
            answering[half.id] = row
    for shared, row in asking:
        yield replace(row, fields=(answering[shared].fields if shared in answering else {}) | row.fields)
    asked = {shared for shared, _ in asking}
    # An answer file may well cover more questions than were given.
    yield from (
        row for shared, row in answering.items() if shared not in asked and (not asking or "custom_id" in row.fields)
    )
