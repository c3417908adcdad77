"""Finding cases worth a look, and everything about one of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from fceval_core.analysis import tables
from fceval_core.analysis.summary import OWN_VERDICT_ONLY
from fceval_core.cases import Call
from fceval_core.jsontext import JsonObject
from fceval_core.results import Attempt, Fault, Finding, TurnReport, Verdict
from fceval_core.runs import journal, snapshot
from fceval_core.runs.folder import Run
from fceval_core.runs.snapshot import StoredCase

Show: TypeAlias = Literal["failures", "disagreements", "differences", "errors", "passes", "all"]
_KEPT: dict[Show, str] = {
    "failures": "bool_or(NOT passed)",
    "disagreements": "bool_or(passed) AND bool_or(NOT passed)",
    "differences": "bool_or(passed != strict)",
    "errors": "bool_or(passed IS NULL)",
    "passes": "bool_or(passed)",
    "all": "true",
}


@dataclass(frozen=True, slots=True)
class Filter:
    show: Show = "failures"
    categories: tuple[str, ...] = ()
    fault: str | None = None
    search: str = ""


@dataclass(frozen=True, slots=True)
class Outcome:
    """One run on one case, over its rollouts. The reason is that of the first rollout to go wrong."""

    passed: int
    scored: int
    errored: int
    differs: bool  # the two verdicts do
    reason: str


@dataclass(frozen=True, slots=True)
class Listed:
    key: str
    id: str
    category: str
    request: str
    outcomes: dict[int, Outcome]  # by the run's position


@dataclass(frozen=True, slots=True)
class Page:
    total: int
    start: int  # the position of the first row among all that match
    rows: list[Listed]
    current: int | None  # the position of the case asked for, if it matches


def _matching(kept: Filter) -> tuple[str, dict[str, Any]]:
    """SQL for the matching cases, each with its position. Whatever a user typed is a parameter."""
    on_attempts, on_cases = [_KEPT[kept.show]], ["true"]
    parameters: dict[str, Any] = {}
    if kept.fault == OWN_VERDICT_ONLY:
        on_attempts.append("bool_or(strict AND NOT passed)")
    elif kept.fault:
        failed = "AND passed IS NOT TRUE" if kept.show == "failures" else ""
        on_attempts.append(f"bool_or(list_contains(faults, $fault) {failed})")
        parameters["fault"] = kept.fault
    if kept.categories:
        on_cases.append("list_contains($categories, category)")
        parameters["categories"] = list(kept.categories)
    if kept.search.strip():
        in_replies = (
            "SELECT case_key FROM attempts WHERE contains(lower(concat_ws(' ', reason, difference, calls)), $search)"
        )
        on_cases.append(f"(contains(lower(case_id || ' ' || request), $search) OR case_key IN ({in_replies}))")
        parameters["search"] = kept.search.strip().lower()
    sql = f"""
        SELECT case_key, arg_min(case_id, run) AS case_id, list(case_id) AS ids,
            row_number() OVER (ORDER BY min((run, case_offset))) - 1 AS position
        FROM cases
        WHERE {" AND ".join(on_cases)}
            AND case_key IN (SELECT case_key FROM attempts GROUP BY case_key HAVING {" AND ".join(on_attempts)})
        GROUP BY case_key"""
    return sql, parameters


def list_cases(runs: Sequence[Run], kept: Filter, size: int, case_id: str | None, position: int = 0) -> Page:
    """The page that holds `case_id` or, failing that, the one that holds `position`."""
    matching, parameters = _matching(kept)
    found = tables.query(
        runs,
        f"""WITH matching AS MATERIALIZED ({matching}), aim AS (
            SELECT count(*) AS total,
                arg_min(position, (case_id != $id, position)) FILTER (list_contains(ids, $id)) AS current
            FROM matching)
        SELECT case_key, position, total, current FROM matching, aim
        WHERE position // $size = coalesce(current, least($position, total - 1)) // $size""",
        parameters | {"id": case_id or "", "size": size, "position": position},
    )
    if not found:
        return Page(0, 0, [], None)
    found.sort(key=lambda row: row["position"])
    first = found[0]
    return Page(first["total"], first["position"], _rows(runs, [row["case_key"] for row in found]), first["current"])


def _rows(runs: Sequence[Run], keys: list[str]) -> list[Listed]:
    wanted = ", ".join(f"$k{index}" for index in range(len(keys)))
    found = tables.query(
        runs,
        f"""SELECT * FROM (
            SELECT run, case_key, count(*) FILTER (passed) AS passed, count(passed) AS scored,
                count(*) - count(passed) AS errored, bool_or(passed != strict) AS differs,
                arg_min(coalesce(difference, reason), (passed IS TRUE, strict IS TRUE, rollout)) AS reason
            FROM attempts WHERE case_key IN ({wanted}) GROUP BY run, case_key
        ) JOIN (SELECT * FROM cases WHERE case_key IN ({wanted})) USING (run, case_key)""",
        {f"k{index}": key for index, key in enumerate(keys)},
    )
    listed: dict[str, Listed] = {}
    for row in sorted(found, key=lambda row: row["run"]):
        key = row["case_key"]
        entry = listed.setdefault(key, Listed(key, row["case_id"], row["category"], row["request"], {}))
        entry.outcomes[row["run"]] = Outcome(
            row["passed"], row["scored"], row["errored"], bool(row["differs"]), row["reason"]
        )
    return [listed[key] for key in keys if key in listed]


@dataclass(frozen=True, slots=True)
class Judged:
    attempt: Attempt
    verdict: Verdict | None  # None when errored
    reason: str


@dataclass(frozen=True, slots=True)
class Answer:
    """What one run holds on a case."""

    run: Run
    stored: StoredCase | None  # None when the run has not got this case
    rollouts: list[Judged]

    def pick(self, rollout: int | None) -> Judged | None:
        """That rollout; by default the first that went wrong."""
        if rollout is not None:
            return next((judged for judged in self.rollouts if judged.attempt.rollout == rollout), None)

        def soundness(judged: Judged) -> tuple[bool, bool]:
            return (judged.verdict.passed, bool(judged.verdict.strict)) if judged.verdict else (False, False)

        return min(self.rollouts, key=soundness, default=None)


def key_of(runs: Sequence[Run], case_id: str) -> str | None:
    sql = "SELECT arg_min(case_key, run) AS key FROM cases WHERE case_id = $id"
    key: str | None = tables.query(runs, sql, {"id": case_id})[0]["key"]
    return key


def answers(runs: Sequence[Run], key: str) -> list[Answer]:
    rows = tables.query(
        runs,
        """SELECT * FROM (SELECT * FROM attempts WHERE case_key = $key)
        JOIN (SELECT run, case_offset FROM cases WHERE case_key = $key) USING (run)""",
        {"key": key},
    )
    found = []
    for position, run in enumerate(runs):
        own = sorted((row for row in rows if row["run"] == position), key=lambda row: row["rollout"])
        stored = snapshot.read_at(run.cases_file, own[0]["case_offset"]) if own else None
        found.append(Answer(run, stored, [judged(run, row) for row in own]))
    return found


def judged(run: Run, row: JsonObject) -> Judged:
    attempt = journal.read_at(run.journal_file, row["journal_offset"])
    if row["passed"] is None:
        return Judged(attempt, None, row["reason"])
    verdict = Verdict(
        row["passed"],
        row["strict"],
        row["function_score"] or 0,
        row["parameter_score"] or 0,
        row["validity_score"] or 0,
        row["reason"],
        tuple(Call(**call) for call in json.loads(row["calls"])),
        tuple(map(tuple, row["pairs"])),
        tuple(
            Finding(**finding | {"fault": finding["fault"] and Fault(finding["fault"])}) for finding in row["findings"]
        ),
        row["figures"],
        tuple(TurnReport(*turn) for turn in json.loads(row["turns"] or "[]")),
        row["difference"] or "",
    )
    return Judged(attempt, verdict, row["reason"])
