"""Finding keys. They are read when needed and never written anywhere."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from dotenv import dotenv_values

from fceval_core.errors import FcevalError

Typed: TypeAlias = Mapping[str, str]  # keys entered in a password field, by variable name


def lookup(variable: str, typed: Typed | None = None) -> str | None:
    """From a password field, else the environment, else .env, else Streamlit's secrets."""
    value = (typed or {}).get(variable) or os.environ.get(variable) or _dotenv(variable) or _secret(variable)
    return value.strip() or None if isinstance(value, str) else None


def _dotenv(variable: str) -> str | None:
    path = Path(".env")
    if not path.is_file():
        return None
    # Windows PowerShell's ">" writes UTF-16.
    encoding = "utf-16" if path.read_bytes()[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return dotenv_values(path, encoding=encoding).get(variable)
    except UnicodeError:
        raise FcevalError(f"{path.absolute()} is not UTF-8 text; save it as UTF-8.") from None


def _secret(variable: str) -> object:
    for folder in (Path.cwd(), Path.home()):
        path = folder / ".streamlit" / "secrets.toml"
        if not path.is_file():
            continue
        try:
            value = tomllib.loads(path.read_text("utf-8-sig")).get(variable)
        except ValueError:
            raise FcevalError(f'{path} is not valid TOML; each line should read NAME = "value".') from None
        if value is not None:
            return value
    return None


def has_login() -> bool:
    """Whether Streamlit's OIDC login is set up."""
    return isinstance(_secret("auth"), dict)
