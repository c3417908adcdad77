"""Pure scoring: the same case and calls always give the same verdict."""

from fceval_core.scoring.rubric import judge, judge_reply
from fceval_core.scoring.suspects import truth_conflicts

# Raise it whenever a rule changes a verdict, so that stored runs show they are due a re-score.
VERSION = 2

__all__ = ["VERSION", "judge", "judge_reply", "truth_conflicts"]
