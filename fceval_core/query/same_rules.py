"""Runs that are judged together are read under one set of rules, one judge and one file of checks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fceval_core.model.rules import Rules
from fceval_core.model.spec import ScoringOptions
from fceval_core.store import judgements
from fceval_core.store.folder import Run


def rules_in(options: ScoringOptions) -> Rules:
    return options.rules


def judge_in(options: ScoringOptions) -> str | None:
    """Two runs have the same judge if they are given the same answers, however each would call it."""
    return judgements.source_of(options.judge) if options.judge else None


def checks_in(options: ScoringOptions) -> str | None:
    """Runs with the same file of checks are scored alike, though each has answers of its own from it."""
    return options.checks.fingerprint if options.checks else None


def _parts(options: ScoringOptions) -> tuple[Rules, str | None, str | None]:
    return rules_in(options), judge_in(options), checks_in(options)


def _given_at(run: Run, part: Callable[[ScoringOptions], object]) -> str:
    """When the run was made, or that part of its scoring was last changed."""
    changes = (each.until for each in run.earlier_scorings if part(each.options) != part(run.spec.scoring))
    return max(changes, default=run.created)


def giver(runs: Sequence[Run], part: Callable[[ScoringOptions], object]) -> Run:
    """The run that was given that part most recently. Having none takes nothing away from the other runs."""
    return max(runs, key=lambda run: (bool(part(run.spec.scoring)), _given_at(run, part), run.id))


def givers(runs: Sequence[Run]) -> list[str]:
    """The ids of the few runs that, aligned with any one of `runs`, give it what all of them would."""
    banning = {tool: run.id for run in runs for tool in run.spec.scoring.rules.forbidden}
    newest = giver(runs, rules_in).spec.scoring.rules.forbidden
    further = {run_id for tool, run_id in banning.items() if tool not in newest}
    return sorted({giver(runs, part).id for part in (rules_in, judge_in, checks_in)} | further)


def align(runs: Sequence[Run]) -> list[Run]:
    """The runs, with `read_under` set on each whose own rules, judge or checks give way."""
    if len({_parts(run.scoring) for run in runs}) <= 1:
        return list(runs)
    # Every run's ban holds, or a gate's answer would depend on which of two branches was run last.
    forbidden = tuple(sorted({tool for run in runs for tool in run.spec.scoring.rules.forbidden}))
    rules = replace(giver(runs, rules_in).spec.scoring.rules, forbidden=forbidden)
    judge = giver(runs, judge_in).spec.scoring.judge
    with_checks = giver(runs, checks_in).spec.scoring

    def aligned(run: Run) -> Run:
        own = run.spec.scoring
        checks = own.checks if checks_in(own) == checks_in(with_checks) else with_checks.checks
        common = replace(own, rules=rules, judge=judge, checks=checks)
        return replace(run, read_under=None if _parts(common) == _parts(own) else common)

    return list(map(aligned, runs))
