"""Rows that come in two halves: BFCL's questions and answers, and a batch's requests and results."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fceval_core.jsontext import JsonObject
from fceval_core.readers import bfcl_style
from fceval_core.readers.containers.rows import Row

_COUNTERPARTS = (("input", "output"), ("requests", "results"), ("request", "results"), ("question", "answer"))


def side(fields: JsonObject) -> tuple[str, str] | None:
    """For a half: "asking" or "answering", and the id that the two share."""
    if "custom_id" in fields:
        asks, answers = fields.keys() & {"body", "params"}, fields.keys() & {"response", "result", "error"}
        return None if bool(asks) == bool(answers) else ("asking" if asks else "answering", str(fields["custom_id"]))
    if bfcl_style.is_answer(fields):
        return "answering", str(fields["id"])
    return (
        ("asking", str(fields.get("id"))) if bfcl_style.is_question(fields) and "ground_truth" not in fields else None
    )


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
        match side(row.fields):
            case ("asking", shared):
                asking.append((shared, row))
            case (_, shared):
                answering[shared] = row
            case None:
                yield row
    for shared, row in asking:
        yield replace(row, fields=(answering[shared].fields if shared in answering else {}) | row.fields)
    asked = {shared for shared, _ in asking}
    # An answer file may well cover more questions than were given.
    yield from (
        row for shared, row in answering.items() if shared not in asked and (not asking or "custom_id" in row.fields)
    )
