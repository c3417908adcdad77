"""Pure scoring: the same case, rules, calls and recorded judgements always give the same verdict."""

from fceval_core.scoring.matchers import UnscorableError
from fceval_core.scoring.rubric import judge, judge_reply
from fceval_core.scoring.rules import under_rules
from fceval_core.scoring.suspects import truth_conflicts

# Raise it whenever a rule changes a verdict, so that stored runs show they are due a re-score.
VERSION = 3

__all__ = ["VERSION", "UnscorableError", "judge", "judge_reply", "truth_conflicts", "under_rules"]
