"""Paths as DuckDB must be given them. It reads meaning into characters that a folder's name may well hold."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from fceval_core import storage

# DuckDB takes a backslash for a separator on every system, and accepts only names that are valid UTF-8.
_UNSPELLABLE = re.compile(r"[\\\ud800-\udfff]")


def _is_spellable(path: Path) -> bool:
    return os.name == "nt" or not _UNSPELLABLE.search(str(path))


@cache
def _link_to(folder: Path) -> Path:
    link = storage.folder_until_exit() / "link"
    link.symlink_to(folder)
    return link


def pattern_for(path: Path) -> str:
    """DuckDB's readers take a pattern. This one matches `path` and nothing else."""
    reachable = path if _is_spellable(path) else _link_to(path.parent) / path.name
    return re.sub(r"[\[*?]", r"[\g<0>]", str(reachable))


@contextmanager
def place_to_build(target: Path) -> Iterator[Path]:
    """Where DuckDB can create the database that is to be at `target` when the block ends.

    It follows links, and takes a question mark for the start of a URL's query when it names its write-ahead log.
    """
    if _is_spellable(target) and "?" not in str(target.resolve()):
        yield target
        return
    with tempfile.TemporaryDirectory(prefix="fceval-") as folder:
        built = Path(folder, target.name)
        yield built
        shutil.copyfile(built, target)
