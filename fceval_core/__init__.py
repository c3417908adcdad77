"""fceval's Python API. Whatever is not named here is internal, and may change."""

from importlib import import_module
from typing import TYPE_CHECKING

from fceval_core.errors import FcevalError

if TYPE_CHECKING:
    from fceval_core.api import Environment, Result, evaluate, load_environment
    from fceval_core.call_log import log_calls

__all__ = ["Environment", "FcevalError", "Result", "evaluate", "load_environment", "log_calls"]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("fceval_core.call_log" if name == "log_calls" else "fceval_core.api"), name)
