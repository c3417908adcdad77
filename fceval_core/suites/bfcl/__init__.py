"""The Berkeley Function Calling Leaderboard: everything that is BFCL's lives in this package."""

from fceval_core.suites.bfcl.suite import Bfcl

__all__ = ["Bfcl"]
