"""Where fceval keeps things, and how a file is replaced without a moment of being half written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs


def home() -> Path:
    """Runs and settings: the things a user would miss."""
    return _folder("FCEVAL_HOME", platformdirs.user_data_dir("fceval"))


def cache() -> Path:
    """Downloads, which can be fetched again."""
    return _folder("FCEVAL_CACHE", platformdirs.user_cache_dir("fceval"))


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def scratch_beside(path: Path) -> Path:
    """An unused name on the same disk as `path`, to be renamed onto it when complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended well."""
    scratch = scratch_beside(path)
    try:
        with scratch.open("wb") as file:
            yield file
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
