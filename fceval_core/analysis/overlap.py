"""Runs over only the cases that all of them have."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from fceval_core.analysis import summary
from fceval_core.analysis.summary import Summary
from fceval_core.query import engine, revision, sums, tables
from fceval_core.reviews import log
from fceval_core.reviews.log import Reviews
from fceval_core.store.folder import Run

_KEYS = "SELECT case_key FROM cases GROUP BY case_key HAVING count(DISTINCT run) = $runs"


def _keys(runs: Sequence[Run]) -> list[str]:
    """Runs that cover the same cases need only one of them to be read."""
    unlike = list({summary.summarise(run, reviewed=False).coverage: run for run in runs}.values())
    sql = f"SELECT to_json(list(case_key)) AS shared FROM ({_KEYS})"  # JSON is fetched far sooner than rows
    keys: list[str] = json.loads(tables.query(unlike, sql, {"runs": len(unlike)}, reviewed=False)[0]["shared"] or "[]")
    return keys


def size(runs: Sequence[Run]) -> int:
    return len(_keys(runs))


def rates(runs: Sequence[Run]) -> dict[str, float | None]:
    """By the runs' ids."""
    runs = sorted(runs, key=lambda run: run.id)
    sql = f"SELECT run, avg(passed::INT) AS rate FROM attempts WHERE case_key IN ({_KEYS}) GROUP BY run"
    return {runs[row["run"]].id: row["rate"] for row in tables.query(runs, sql, {"runs": len(runs)})}


def summaries(runs: Sequence[Run], reviewed: bool | None = None) -> list[Summary]:
    """With or without the reviews, as in `summarise`. With them, each case is judged by one truth in all the runs."""
    before, after = _before_and_after_review(tuple((run.path, engine.stamp(run)) for run in runs), log.read())
    return after if (tables.follows_reviews(runs) if reviewed is None else reviewed) else before


@lru_cache(maxsize=16)
def _before_and_after_review(
    stamped: tuple[tuple[Path, engine.Stamp], ...], reviews: Reviews
) -> tuple[list[Summary], list[Summary]]:
    runs = [Run.load(path) for path, _ in stamped]
    with engine.excerpt(runs, _keys(runs), (*sums.COLUMNS, *summary.FACT_COLUMNS)) as ask:
        facts = {row["run"]: row for row in ask(*tables.revise(summary.FACTS, {}, None))}

        def summarised(revised: revision.Revision | None) -> list[Summary]:
            found = sums.by_run(ask(*tables.revise(sums.SQL, {}, revised)), len(runs))
            return [summary.assemble(run, found[at], facts.get(at)) for at, run in enumerate(runs)]

        before, revised = summarised(None), revision.of_all(runs, reviews, ask)
        return before, before if revised.is_empty else summarised(revised)
