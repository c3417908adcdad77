"""A run in figures."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fceval_core.analysis import statistics
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.model.tally import Tally
from fceval_core.model.verdict import Figure
from fceval_core.query import engine, sums, tables, upkeep
from fceval_core.query.sums import UNIT, Sums
from fceval_core.reviews import log
from fceval_core.reviews.log import Reviews
from fceval_core.store.folder import Run
from fceval_core.store.prompt_book import PromptBook
from fceval_core.suites.official import Headline

CALL_ACCURACY = "chain_call_accuracy"


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """Rates and means are over scored attempts, and None when there are none."""

    total: Tally
    cases: int
    coverage: int  # equal for runs that cover the same cases
    truths: int  # equal for runs that stored the same ground truths
    reviewed: int  # attempts, counted or excluded, with a label or a corrected truth
    excluded: int  # attempts
    interval: tuple[float, float] | None
    strict_rate: float | None
    differing: int  # attempts whose two verdicts differ
    score: float | None
    parts: tuple[float | None, float | None, float | None]  # function, parameters, validity
    cost: float | None  # None unless every reply has a price. This and the next four count excluded cases
    latency_ms: float | None  # median
    input_tokens: int | None
    output_tokens: int | None
    cached: int
    categories: dict[str, Tally]
    faults: dict[str, int]  # failed attempts that have each fault
    figures: dict[str, float]  # means over the attempts that have each
    figure_counts: dict[str, int]


# What no review changes.
FACT_COLUMNS = ("latency_ms", "cost", "input_tokens", "output_tokens", "cached")
FACTS = """
SELECT * FROM (
    SELECT run, median(latency_ms) AS latency_ms, count(*) FILTER (cached) AS cached,
        CASE WHEN count(*) FILTER (cost IS NULL AND passed IS NOT NULL) = 0 THEN sum(cost) END AS cost,
        sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
    FROM attempts GROUP BY run
) JOIN (SELECT run, bit_xor(hash(case_key, truth_key)) AS truths FROM cases GROUP BY run) USING (run)
"""
_NO_FACTS = dict.fromkeys(FACT_COLUMNS) | {"cached": 0, "truths": 0}
_FIRST_ERROR = "SELECT arg_min(reason, journal_offset) AS reason FROM attempts WHERE passed IS NULL"


def summarise(run: Run, reviewed: bool | None = None) -> Summary:
    """With or without the reviews; by default with them, unless the suite's figures are official."""
    reviews = log.read() if (tables.follows_reviews([run]) if reviewed is None else reviewed) else None
    return _summarise(run.path, engine.stamp(run), reviews if reviews and reviews.history else None)


@lru_cache(maxsize=1024)
def _summarise(path: Path, stamp: engine.Stamp, reviews: Reviews | None) -> Summary:
    run = Run.load(path)
    facts = tables.as_revised([run], FACTS, {}, None, kept_as="facts")
    return _with_unlisted_cost(assemble(run, upkeep.of(run, reviews), *facts), run)


def _with_unlisted_cost(summary: Summary, run: Run) -> Summary:
    """Some replies were paid for, yet are in no row: those of unfinished conversations, and of replaced attempts."""
    unlisted = run.last_report().unlisted_cost
    if summary.cost is not None:
        return replace(summary, cost=summary.cost + unlisted)
    if summary.total.scored or summary.excluded:  # some reply's price is unknown
        return summary
    return replace(summary, cost=unlisted + PromptBook(run.prompts_file).spent or None)


def prepare(runs: Sequence[Run]) -> None:
    """Before many are summarised: new reviews are worked into all of them at once."""
    with suppress(FcevalError):  # reported when the summary is asked for
        if (reviews := log.read()).history:
            upkeep.catch_up(runs, reviews)


def first_error(run: Run) -> str | None:
    reason: str | None = tables.as_revised([run], _FIRST_ERROR, {}, None, kept_as="first-error")[0]["reason"]
    return reason


def census(run: Run) -> dict[str, int]:
    """The scored attempts in each category. A live run is spared the summary, which would be stale at once."""
    if not run.verdicts_file.exists():
        return {name: tally.scored for name, tally in summarise(run, reviewed=False).categories.items()}
    rows = tables.query([run], "SELECT category, count(passed) AS scored FROM attempts GROUP BY ALL", reviewed=False)
    return {row["category"]: row["scored"] for row in rows}


def before_and_after_review(run: Run) -> tuple[Summary, Summary] | None:
    """None if no review has touched the run."""
    after = summarise(run, reviewed=True)
    return (summarise(run, reviewed=False), after) if after.reviewed else None


class _Alike(NamedTuple):
    """Cases of one category that went alike. The counts of attempts are for each of them."""

    category: str
    passed: int
    scored: int
    made: int
    cases: int


def _tally(groups: Sequence[_Alike]) -> Tally:
    passed = sum(group.passed * group.cases for group in groups)
    scored = sum(group.scored * group.cases for group in groups)
    made = sum(group.made * group.cases for group in groups)
    return Tally(passed=passed, scored=scored, errored=made - scored, cases=sum(group.cases for group in groups))


def _tallied(groups: Sequence[_Alike]) -> JsonObject:
    total, interval = _tally(groups), None
    if (rate := total.rate) is not None:
        scatter = sum((group.passed - rate * group.scored) ** 2 * group.cases for group in groups)
        scored_cases = sum(group.cases for group in groups if group.scored)
        interval = statistics.pass_interval(total.passed, total.scored, scored_cases, scatter)
    categories = {name: _tally(list(own)) for name, own in groupby(groups, lambda group: group.category)}
    return {"total": total, "cases": total.cases, "interval": interval, "categories": categories}


def assemble(run: Run, amounts: Sums, facts: JsonObject | None = None) -> Summary:
    facts = facts or _NO_FACTS
    counted, excluded = (Counter(sums.of_kind(amounts, kind)) for kind in ("counted", "excluded"))
    score, *parts = (counted[name] / (counted["scores"] * UNIT) if counted["scores"] else None for name in sums.SCORES)
    sizes = sums.of_kind(amounts, "figure_count")
    figures = {name: amounts["figure", name] / (size * UNIT) for name, size in sizes.items()}
    if made := figures.get(Figure.CHAIN_CALLS):
        figures[CALL_ACCURACY] = figures[Figure.CHAIN_RIGHT_CALLS] / made
    outcomes = sums.of_kind(amounts, "outcome").items()
    fields: JsonObject = {name: facts[name] for name in _NO_FACTS} | {"parts": tuple(parts)}
    if run.spec.treatment.writer:
        written = PromptBook(run.prompts_file).cost
        fields["cost"] = None if written is None or facts["cost"] is None else facts["cost"] + written
    return Summary(
        **fields,
        **_tallied(sorted(_Alike._make((*json.loads(outcome), cases)) for outcome, cases in outcomes)),
        coverage=amounts["coverage", ""],
        reviewed=counted["reviewed"] + excluded["reviewed"],
        excluded=excluded["attempts"],
        strict_rate=counted["strict"] / counted["judged"] if counted["judged"] else None,
        differing=counted["differing"],
        score=score and round(score, 12),
        faults=sums.of_kind(amounts, "fault"),
        figures=figures,
        figure_counts=sizes,
    )


def headlines_of(run: Run, summary: Summary) -> dict[str, dict[str, Headline]]:
    """The suite's own summaries, which only a run that asks as the suite does may claim."""
    official = run.suite().official_results
    return official.summaries(summary.categories) if official and not run.spec.is_treated else {}
