"""fceval's Python API. Whatever is not named here is internal, and may change."""

from typing import TYPE_CHECKING

from fceval_core.errors import FcevalError

if TYPE_CHECKING:
    from fceval_core.api import Environment, Result, evaluate, load_environment

__all__ = ["Environment", "FcevalError", "Result", "evaluate", "load_environment"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fceval_core import api

    return getattr(api, name)
