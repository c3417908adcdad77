"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class FcevalError(Exception):
    """Something the user can put right. The message names the cause and the cure."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> FcevalError:
    """An error for a name that is not among `choices`, with the nearest one as a hint."""
    known = list(choices)
    nearest = get_close_matches(name, known, n=1)
    hint = f" (did you mean '{nearest[0]}'?)" if nearest else ""
    if not known:
        return FcevalError(f"Unknown {kind} '{name}'; leave it out, as there are none to choose from.")
    listed = ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
    return FcevalError(f"Unknown {kind} '{name}'{hint}; choose from {listed}.")


def first_line(error: BaseException, limit: int = 300) -> str:
    """A library's error, cut to fit inside one of our sentences."""
    lines = str(error).strip().splitlines()
    return lines[0][:limit].rstrip(". ") if lines else type(error).__name__
