"""Answers to queries, remembered. A key holds all that its answer depends on, so none needs to be withdrawn."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from cachetools import LRUCache

from fceval_core import sharing, storage
from fceval_core.jsontext import JsonObject

Rows: TypeAlias = Sequence[JsonObject]  # shared between callers, who must not change them
_MOST_ROWS, _ROWS_AN_ENTRY = 300_000, 50
_recent: LRUCache[str, Rows] = LRUCache(_MOST_ROWS, getsizeof=lambda rows: len(rows) + _ROWS_AN_ENTRY)
_lock = threading.Lock()


def key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogatepass")).hexdigest()


def recall(key: str) -> Rows | None:
    with _lock:
        return _recent.get(key)


def keep(key: str, rows: Rows) -> Rows:
    with _lock, suppress(ValueError):  # too large to keep
        _recent[key] = rows
    return rows


def in_memory(key: str, ask: Callable[[], Rows]) -> Rows:
    return keep(key, ask()) if (rows := recall(key)) is None else rows


def read(path: Path, key: str) -> Rows | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept: Rows = json.loads(path.read_bytes())[key]
        return kept
    return None


def write(path: Path, key: str, rows: Rows) -> Rows:
    """The file holds the latest answer only, which must be one that JSON gives back unchanged."""
    with suppress(OSError):
        if not sharing.is_read_only():
            path.parent.mkdir(exist_ok=True)  # and not its parents: the run may have been deleted
            storage.replace_text(path, json.dumps({key: rows}))
    return rows


def on_disk(path: Path, key: str, ask: Callable[[], Rows]) -> Rows:
    return write(path, key, ask()) if (rows := read(path, key)) is None else rows
