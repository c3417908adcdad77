"""How two states of the simulators differ, in terms that a person can read."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

_MOST_LISTED = 12
_DEEPEST = 24  # a folder can be copied into itself
_LONGEST_VALUE = 300
_ABSENT = object()


def plain(value: Any, depth: int = 0) -> Any:
    """A copy made of JSON's types. Folders become objects, and files their content."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        return {key if isinstance(key, str) else f"#{key}": plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, set):
        return sorted(value, key=repr)
    for part in ("contents", "content"):
        if hasattr(value, part):
            return plain(getattr(value, part), depth + 1)
    return value if isinstance(value, str | int | float | None) else str(value)


def differences(expected: Any, found: Any) -> list[tuple[str, str, str]]:
    """(place, expected, found) for the first few places that differ."""
    return list(islice(_walk([], plain(expected), plain(found)), _MOST_LISTED))


def _walk(path: list[str], expected: Any, found: Any) -> Iterator[tuple[str, str, str]]:
    if expected == found:
        return
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in expected | found:
            yield from _walk([*path, key], expected.get(key, _ABSENT), found.get(key, _ABSENT))
    elif isinstance(expected, list) and isinstance(found, list) and len(str(expected) + str(found)) > 160:
        for index in range(max(len(expected), len(found))):
            ours, theirs = (items[index] if index < len(items) else _ABSENT for items in (expected, found))
            yield from _walk([*path, f"item {index + 1}"], ours, theirs)
    else:
        yield " › ".join(path), *_shown(expected, found)


def _shown(expected: Any, found: Any) -> tuple[str, str]:
    """Long values are shown from just before the point where they part."""
    first, second = ("absent" if v is _ABSENT else json.dumps(v, ensure_ascii=False) for v in (expected, found))
    shared = next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(map(len, (first, second)))
    )
    start = shared - 40 if shared > _LONGEST_VALUE // 2 else 0

    def cut(text: str) -> str:
        end = start + _LONGEST_VALUE
        before = "…" if start else ""
        after = "…" if len(text) > end else ""
        return before + text[start:end] + after

    return cut(first), cut(second)
