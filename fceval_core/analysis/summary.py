"""A run in figures."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fceval_core.analysis import engine, revision, statistics, tables
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.results import Figure
from fceval_core.reviews import log
from fceval_core.reviews.log import Reviews
from fceval_core.runs.folder import Run
from fceval_core.runs.prompt_book import PromptBook
from fceval_core.suites.base import Headline, Tally

OWN_VERDICT_ONLY = "own_verdict_only"  # counted among the faults: failed by the suite, yet strictly right
CALL_ACCURACY = "chain_call_accuracy"


@dataclass(frozen=True, slots=True)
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
    cost: float | None  # None unless every reply has a price. Like the tokens, it counts excluded cases
    latency_ms: float | None  # median
    input_tokens: int | None
    output_tokens: int | None
    cached: int
    first_error: str | None
    categories: dict[str, Tally]
    faults: dict[str, int]  # failed attempts that have each fault
    figures: dict[str, float]  # means over the attempts that have each
    figure_counts: dict[str, int]


_SUMMARY = """
WITH every AS MATERIALIZED (
    SELECT case_key, category, journal_offset, passed, strict, score, function_score, parameter_score, validity_score,
        cost, latency_ms, input_tokens, output_tokens, cached, faults, figures,
        if(passed IS NULL, reason, NULL) AS error, ruling IS NOT DISTINCT FROM 'excluded' AS excluded,
        label IS NOT NULL OR ruling != 'flagged' AS reviewed
    FROM all_attempts WHERE {among}
), chosen AS NOT MATERIALIZED (FROM every WHERE NOT excluded
), by_case AS (
    SELECT case_key, category, count_if(passed IS TRUE) AS passed, count(passed) AS scored, count(*) AS made
    FROM chosen GROUP BY ALL)
FROM (
    SELECT avg(strict::INT) AS strict_rate, count(*) FILTER (passed != strict) AS differing, avg(score) AS score,
        [avg(function_score), avg(parameter_score), avg(validity_score)] AS parts,
        median(latency_ms) AS latency_ms, count(*) FILTER (cached) AS cached,
        arg_min(error, journal_offset) AS first_error
    FROM chosen
) POSITIONAL JOIN (
    SELECT count(*) FILTER (excluded) AS excluded, count(*) FILTER (reviewed) AS reviewed,
        CASE WHEN count(*) FILTER (cost IS NULL AND passed IS NOT NULL) = 0 THEN sum(cost) END AS cost,
        sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
    FROM every
) POSITIONAL JOIN (
    SELECT coalesce(bit_xor(hash(case_key, truth_key)), 0) AS truths FROM cases
) POSITIONAL JOIN (
    SELECT coalesce(bit_xor(keys), 0) AS coverage, list((category, passed, scored, made, cases)) AS outcomes FROM (
        SELECT category, passed, scored, made, count(*) AS cases, bit_xor(hash(case_key)) AS keys
        FROM by_case GROUP BY ALL)
) POSITIONAL JOIN (
    SELECT histogram(fault) AS faults FROM (
        SELECT unnest(if(strict, ['{own_verdict_only}'], faults)) AS fault FROM chosen WHERE NOT passed)
) POSITIONAL JOIN (
    SELECT list((key, mean, size)) AS figures FROM (
        SELECT key, avg(value) AS mean, count(*) AS size
        FROM (SELECT unnest(map_entries(figures), recursive := true) FROM chosen) GROUP BY key))
"""
_SHARED_KEYS = "SELECT case_key FROM cases GROUP BY case_key HAVING count(DISTINCT run) = $runs"
_AMONG = """case_key IN (SELECT unnest(from_json($shared::TEXT, '["TEXT"]')))"""


def summarise(run: Run, shared_with: Sequence[Run] = (), reviewed: bool | None = None) -> Summary:
    """Over all of the run's cases, or only those that the runs in `shared_with` have too.

    With or without the reviews; by default with them, unless the suite's figures are official.
    """
    runs = sorted({each.id: each for each in (run, *shared_with)}.values(), key=lambda each: each.id)
    reviews = log.read() if (tables.follows_reviews(runs) if reviewed is None else reviewed) else None
    if reviews and not reviews.history and len(runs) == 1:
        reviews = None  # the same figures, and then worked out only once
    return _summarise(run.path, tuple((each.path, engine.stamp(each)) for each in runs), reviews)


def census(run: Run) -> dict[str, int]:
    """The scored attempts in each category. A live run is spared the summary, which would be stale at once."""
    if not run.verdicts_file.exists():
        return {name: tally.scored for name, tally in summarise(run, reviewed=False).categories.items()}
    rows = tables.query([run], "SELECT category, count(passed) AS scored FROM attempts GROUP BY ALL", reviewed=False)
    return {row["category"]: row["scored"] for row in rows}


def prepare(runs: Sequence[Run], shared_with: Sequence[Run] = ()) -> None:
    """Work out their summaries side by side: most of a query's time goes on planning it, on one core."""

    def both(run: Run) -> None:
        with suppress(FcevalError):  # reported when the summary is asked for
            for reviewed in (False, True):
                summarise(run, shared_with, reviewed)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for run in runs:
            threads.submit(copy_context().run, both, run)


def before_and_after_review(run: Run, shared_with: Sequence[Run] = ()) -> tuple[Summary, Summary] | None:
    """None if no review has touched the run."""
    after = summarise(run, shared_with, reviewed=True)
    return (summarise(run, shared_with, reviewed=False), after) if after.reviewed else None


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
    return Tally(passed, scored, made - scored, sum(group.cases for group in groups))


def _tallied(groups: Sequence[_Alike]) -> JsonObject:
    total, interval = _tally(groups), None
    if (rate := total.rate) is not None:
        scatter = sum((group.passed - rate * group.scored) ** 2 * group.cases for group in groups)
        scored_cases = sum(group.cases for group in groups if group.scored)
        interval = statistics.pass_interval(total.passed, total.scored, scored_cases, scatter)
    categories = {name: _tally(list(own)) for name, own in groupby(groups, lambda group: group.category)}
    return {"total": total, "cases": total.cases, "interval": interval, "categories": categories}


@lru_cache(maxsize=1024)
def _summarise(path: Path, stamped: tuple[tuple[Path, tuple[int, ...]], ...], reviews: Reviews | None) -> Summary:
    runs, run = [Run.load(each) for each, _ in stamped], Run.load(path)
    revised = revision.of(runs).of_one([each.path for each in runs].index(path)) if reviews else None
    shared = {"shared": _shared_keys(runs)} if len(runs) > 1 else {}
    sql = _SUMMARY.format(among=_AMONG if shared else "true", own_verdict_only=OWN_VERDICT_ONLY)
    row = dict(tables.as_revised([run], sql, shared, revised, kept_as="" if shared else "summary")[0])
    row |= _tallied([_Alike(*each) for each in sorted(row.pop("outcomes") or ())])
    figures = sorted(row["figures"] or ())
    row |= {
        "score": row["score"] and round(row["score"], 12),
        "parts": tuple(row["parts"]),
        "faults": dict(row["faults"] or {}),
        "figures": {name: mean for name, mean, _ in figures},
        "figure_counts": {name: size for name, _, size in figures},
    }
    if run.spec.treatment.writer:
        written = PromptBook(run.prompts_file).cost
        row["cost"] = None if written is None or row["cost"] is None else row["cost"] + written
    if made := row["figures"].get(Figure.CHAIN_CALLS):
        row["figures"][CALL_ACCURACY] = row["figures"][Figure.CHAIN_RIGHT_CALLS] / made
    return Summary(**row)


def _shared_keys(runs: Sequence[Run]) -> str:
    """As a JSON list, which DuckDB takes far sooner than a list."""
    sql = f"SELECT to_json(list(case_key ORDER BY case_key)) AS shared FROM ({_SHARED_KEYS})"
    return tables.query(runs, sql, {"runs": len(runs)}, reviewed=False)[0]["shared"] or "[]"


def shared_cases(runs: Sequence[Run]) -> int:
    """Runs that cover the same cases need only one of them to be read."""
    unlike = {summarise(run, reviewed=False).coverage: run for run in runs}
    return len(json.loads(_shared_keys(list(unlike.values()))))


def rates_on_shared_cases(runs: Sequence[Run]) -> dict[str, float | None]:
    """By the runs' ids."""
    runs = sorted(runs, key=lambda run: run.id)
    sql = f"SELECT run, avg(passed::INT) AS rate FROM attempts WHERE case_key IN ({_SHARED_KEYS}) GROUP BY run"
    return {runs[row["run"]].id: row["rate"] for row in tables.query(runs, sql, {"runs": len(runs)})}


def headlines_of(run: Run, summary: Summary) -> dict[str, dict[str, Headline]]:
    """The suite's own summaries, which only a run that asks as the suite does may claim."""
    return {} if run.spec.is_treated else run.suite().summaries(summary.categories)
