"""Model text to calls. Nothing is evaluated, and nothing broken is repaired."""

from fceval_core.parsing.text import read_calls

__all__ = ["read_calls"]
