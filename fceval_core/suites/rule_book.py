"""Which rules hold for a suite."""

from fceval_core.model.rules import Rules
from fceval_core.suites.base import Suite


def in_force(suite: Suite) -> Rules:
    """What a new run of the suite is judged by, unless it is given rules of its own."""
    return suite.rules()
