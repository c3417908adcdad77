"""Scoring stored runs under other rules, or with another judge. The model under test is never called."""

from dataclasses import replace

from fceval_core.analysis.summary import summarise
from fceval_core.model.spec import ScoringOptions
from fceval_core.reviews import log
from fceval_core.runs import control
from fceval_core.store.folder import EarlierScoring, Run


def change_scoring(run: Run, options: ScoringOptions) -> Run:
    """The run keeps its figure from before. What needs a judgement that has not been recorded is left pending."""
    if options == run.spec.scoring:
        return control.rescore(run)
    total = summarise(run).total
    earlier = EarlierScoring(until=log.now(), options=run.spec.scoring, passed=total.passed, scored=total.scored)

    def changed(current: Run) -> Run:
        spec = replace(current.spec, scoring=options)
        return replace(current, spec=spec, earlier_scorings=(*current.earlier_scorings, earlier))

    return control.rescore(run, changed)
