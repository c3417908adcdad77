"""The part of a summary that reviews can change, as whole numbers that can be added and taken away exactly."""

from collections import Counter
from typing import TypeAlias

from fceval_core.query.memo import Rows

Sums: TypeAlias = Counter[tuple[str, str]]  # by kind and name
UNIT = 10**15  # stands for 1 in sums of scores and figures
OWN_VERDICT_ONLY = "own_verdict_only"  # counted among the faults: failed by the suite, yet strictly right
SCORES = ("score", "function_score", "parameter_score", "validity_score")
_SUMMED = ("case_key", "category", "passed", "strict", *SCORES, "faults", "figures")
COLUMNS = (*_SUMMED, "reply_key", "journal_offset", "retried")  # the last three serve reviews
_SCORE_SUMS = ", ".join(f"sum(({name} * {UNIT})::BIGINT) AS {name}" for name in SCORES)

# An `outcome` is a category, and the attempts passed, scored and made; its amount is the cases that went so.
SQL = f"""
WITH every AS MATERIALIZED (
    SELECT run, {", ".join(_SUMMED)}, ruling IS NOT DISTINCT FROM 'excluded' AS excluded,
        label IS NOT NULL OR ruling != 'flagged' AS reviewed
    FROM all_attempts
), chosen AS NOT MATERIALIZED (FROM every WHERE NOT excluded
), totals AS (
    SELECT run, excluded, count(*) AS attempts, count_if(reviewed) AS reviewed, count(strict) AS judged,
        count_if(strict) AS strict, count_if(passed != strict) AS differing, count(score) AS scores, {_SCORE_SUMS}
    FROM every GROUP BY run, excluded
), outcomes AS (
    SELECT run, json_array(category, passed, scored, made)::TEXT AS name, count(*) AS cases, sum(hash(case_key)) AS keys
    FROM (
        SELECT run, case_key, category, count_if(passed IS TRUE) AS passed, count(passed) AS scored, count(*) AS made
        FROM chosen GROUP BY ALL)
    GROUP BY run, category, passed, scored, made
), figures AS (
    SELECT run, key, sum((value * {UNIT})::HUGEINT) AS total, count(value) AS size
    FROM (SELECT run, unnest(map_entries(figures), recursive := true) FROM chosen) GROUP BY run, key)
SELECT run, if(excluded, 'excluded', 'counted') AS kind, name, amount
    FROM totals UNPIVOT (amount FOR name IN (COLUMNS(* EXCLUDE (run, excluded))))
UNION ALL SELECT run, unnest(['outcome', 'coverage']), unnest([name, '']), unnest([cases, keys]) FROM outcomes
UNION ALL SELECT run, unnest(['figure', 'figure_count']), key, unnest([total, size]) FROM figures
UNION ALL SELECT run, 'fault', fault, count(*) FROM (
    SELECT run, unnest(if(strict, ['{OWN_VERDICT_ONLY}'], faults)) AS fault FROM chosen WHERE NOT passed) GROUP BY ALL
"""


def by_run(rows: Rows, runs: int) -> list[Sums]:
    found: list[Sums] = [Counter() for _ in range(runs)]
    for row in rows:
        found[row["run"]][row["kind"], row["name"]] += row["amount"]
    return found


def of_kind(sums: Sums, kind: str) -> dict[str, int]:
    return {name: amount for (own, name), amount in sorted(sums.items()) if own == kind and amount}
