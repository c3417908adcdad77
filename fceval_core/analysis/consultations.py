"""What an attempt's verdict asked of the judge and of checks, and who said what. Nobody is asked anything here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fceval_core.model.case import Case
from fceval_core.model.judgement import Judgement, Question
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Verdict
from fceval_core.reviews.log import Entry
from fceval_core.reviews.resolve import Settled, overrulings_in
from fceval_core.scoring.rules import can_ask
from fceval_core.store import judgements, ledger
from fceval_core.store.folder import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class Asked:
    question: Question
    judgement: Judgement | None  # of the judge or the check, if it has answered
    responses: Sequence[Entry]  # of each reviewer, with the one that counts last
    argument: str | None  # the top-level one; None for the text of the reply
    call: int | None  # the position of the call among those made; None in a chain, and for the text of the reply

    @property
    def holds(self) -> bool | None:
        """By the answer that counts. None if there is none yet."""
        if self.responses:
            return self.responses[-1].action == "same"
        return self.judgement.holds if self.judgement else None


def asked_about(attempt: Attempt, *, run: Run, case: Case, settled: Mapping[str, Settled]) -> list[Asked]:
    """A row does not store its questions, so the attempt is scored again from the recorded answers."""
    if not can_ask(case, run.scoring.rules):
        return []
    suite, spec = run.suite().for_corrected_cases(), replace(run.spec, scoring=run.scoring)
    recorded = judgements.recorded_for(run.scoring)

    def asked_under(overrulings: Mapping[str, Judgement]) -> list[Asked]:
        verdict = ledger.outcome_of(suite, spec, case, attempt, overrulings)
        if not isinstance(verdict, Verdict):
            return []
        return [
            Asked(
                question=each.question,
                judgement=recorded.get(each.question.key()),
                responses=settled[each.question.key()].responses if each.question.key() in settled else (),
                argument=each.argument,
                call=None if case.steps or each.argument is None else verdict.pairs[each.pair][1],
            )
            for each in verdict.consulted
        ]

    found = asked_under(overrulings_in(settled))
    if settled:  # an overruling can pair parallel calls otherwise, and must stay in sight to be taken back
        found += [each for each in asked_under({}) if each.responses]
    return list({(each.question.key(), each.call): each for each in found}.values())
