"""Trying a judge on labelled pairs, asked just as a run would ask it."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from fceval_core.analysis.statistics import Share
from fceval_core.jsontext import JsonObject
from fceval_core.judging import panel
from fceval_core.judging.pairs import Pair
from fceval_core.judging.panel import Asker, Panel
from fceval_core.judging.prompt import NoAnswerError
from fceval_core.model.spec import ModelSpec, ScoringOptions, new_launch
from fceval_core.providers.local.catalog import Report
from fceval_core.runs.budget import Budget
from fceval_core.store import judgements


@dataclass(frozen=True, slots=True, kw_only=True)
class Tried:
    pair: Pair
    said_same: bool | None  # None: it gave no verdict
    reason: str  # the judge's, or why there is no verdict

    @property
    def is_wrong(self) -> bool:
        return self.said_same is not None and self.said_same != self.pair.same

    def record(self) -> JsonObject:
        return asdict(self.pair) | {"said_same": self.said_same, "reason": self.reason}


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    """Each share is of pairs that got a verdict."""

    pairs: int
    unanswered: int
    agreed: Share
    wrongly_accepted: Share  # of those labelled as different
    wrongly_refused: Share  # of those labelled as the same

    def record(self) -> JsonObject:
        return {
            "pairs": self.pairs,
            "unanswered": self.unanswered,
            "agreed": self.agreed.record(),
            "wrongly_accepted": self.wrongly_accepted.record(),
            "wrongly_refused": self.wrongly_refused.record(),
        }


def agreement_in(tried: Sequence[Tried]) -> Agreement:
    answered = [each for each in tried if each.said_same is not None]
    same = [each for each in answered if each.pair.same]
    different = [each for each in answered if not each.pair.same]
    return Agreement(
        pairs=len(tried),
        unanswered=len(tried) - len(answered),
        agreed=Share(count=sum(not each.is_wrong for each in answered), of=len(answered)),
        wrongly_accepted=Share(count=sum(each.is_wrong for each in different), of=len(different)),
        wrongly_refused=Share(count=sum(each.is_wrong for each in same), of=len(same)),
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    judge: str
    tried: Sequence[Tried]
    costs: Sequence[float | None]  # of each reply. An answer that the store had already takes none

    @property
    def cost(self) -> float | None:
        return None if None in self.costs else sum(cost or 0 for cost in self.costs)

    def by_kind(self) -> dict[str, Agreement]:
        kinds = dict.fromkeys(each.pair.kind for each in self.tried if each.pair.kind)
        return {kind: agreement_in([each for each in self.tried if each.pair.kind == kind]) for kind in kinds}

    def record(self) -> JsonObject:
        return {
            "judge": self.judge,
            **agreement_in(self.tried).record(),
            "kinds": {kind: agreement.record() for kind, agreement in self.by_kind().items()},
            "replies": len(self.costs),
            "cost": self.cost,
            "wrong": [each.record() for each in self.tried if each.is_wrong],
            "failures": [each.record() for each in self.tried if each.said_same is None],
        }


async def carry_out(judge: ModelSpec, pairs: Sequence[Pair], *, concurrency: int, report: Report) -> Trial:
    options = ScoringOptions(judge=judge)
    asker = Asker(run_id=f"trial-{new_launch()}", options=options, payer=Budget(cap=None, spent=0), report=report)
    room = asyncio.Semaphore(concurrency)
    done = 0

    async def try_in_turn(pair: Pair, judges: Panel) -> Tried:
        nonlocal done
        async with room:
            tried = await _try(pair, judges, asker)
        done += 1
        report("Asking the judge", done / len(pairs))
        return tried

    async with panel.convened([options], may_run_checks=False) as judges:
        tried = await asyncio.gather(*(try_in_turn(pair, judges) for pair in pairs))
    return Trial(judge=judge.name, tried=tried, costs=judgements.costs_of(asker.run_id))


async def _try(pair: Pair, judges: Panel, asker: Asker) -> Tried:
    if pair.is_equal_already:
        return Tried(pair=pair, said_same=True, reason="The values are equal, so the judge was not asked.")
    failure = reason = ""
    for question in pair.questions():
        try:
            await judges.ask(question, asker)
        except NoAnswerError as error:
            failure = str(error)
            continue
        judgement = judgements.recorded_for(asker.options)[question.key()]
        if judgement.holds:
            return Tried(pair=pair, said_same=True, reason=judgement.reason)
        reason = reason or judgement.reason
    return Tried(pair=pair, said_same=None if failure else False, reason=failure or reason)
