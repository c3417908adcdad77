"""The one cache. A key holds all that its answer depends on, so no answer ever has to be withdrawn."""

import hashlib
import json
import threading
from collections.abc import Callable, Hashable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache

from fceval_core import sharing, storage

Answer = TypeVar("Answer")  # shared between callers, who must not change it
_MOST_VALUES, _VALUES_AN_ENTRY = 3_000_000, 50


def _count_values(answer: object) -> int:
    parts = answer if isinstance(answer, list) else [answer]
    return _VALUES_AN_ENTRY + sum(len(part) if isinstance(part, Sized) else 1 for part in parts)


_recent: LRUCache[Hashable, Any] = LRUCache(_MOST_VALUES, getsizeof=_count_values)
_lock = threading.Lock()


@dataclass(frozen=True, slots=True, kw_only=True)
class OnDisk:
    """The key of an answer that outlives the process. JSON must give the answer back unchanged."""

    file: Path  # holds the latest answer only
    fingerprint: str
    inode: int = 0  # of the file that was asked. It is left out of the fingerprint, so that a copy keeps its answers


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogatepass")).hexdigest()


def remember(key: Hashable, work: Callable[[], Answer]) -> Answer:
    """In memory."""
    answer: Answer | None = recall(key)
    return _keep(key, work()) if answer is None else answer


def remember_all(keys: Sequence[Hashable], work: Callable[[list[int]], Sequence[Answer]]) -> list[Answer]:
    """`work` is called once, with the positions of all keys whose answers are not known. None is not remembered."""
    answers = [recall(key) for key in keys]
    if missing := [position for position, answer in enumerate(answers) if answer is None]:
        for position, answer in zip(missing, work(missing), strict=True):
            answers[position] = _keep(keys[position], answer)
            if isinstance(key := keys[position], OnDisk) and answer is not None and not sharing.is_read_only():
                with suppress(OSError):
                    key.file.parent.mkdir(exist_ok=True)  # and not its parents: the run may have been deleted
                    storage.replace_text(key.file, json.dumps({key.fingerprint: answer}))
    return answers


def recall(key: Hashable) -> Any:
    with _lock:
        answer = _recent.get(key)
    if answer is None and isinstance(key, OnDisk):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return _keep(key, json.loads(key.file.read_bytes())[key.fingerprint])
    return answer


def _keep(key: Hashable, answer: Answer) -> Answer:
    with _lock, suppress(ValueError):  # too large to keep
        _recent[key] = answer
    return answer
