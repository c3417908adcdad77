"""One record an attempt, in the order of the cases."""

import json
from collections.abc import Iterator

from fceval_core.analysis import tables
from fceval_core.jsontext import JsonObject
from fceval_core.runs import journal
from fceval_core.runs.folder import Run

_CASES_AT_ONCE = 2000


def attempt_records(run: Run, raw: bool = False) -> Iterator[JsonObject]:
    """With `raw`, each record also has what was sent and received."""
    return (_record(run, row, raw) for row in attempt_rows(run))


def attempt_rows(run: Run) -> Iterator[JsonObject]:
    offsets = sorted(row["case_offset"] for row in tables.query([run], "SELECT case_offset FROM cases"))
    for start in range(0, len(offsets), _CASES_AT_ONCE):
        batch = offsets[start : start + _CASES_AT_ONCE]
        rows = tables.query(
            [run],
            """SELECT attempts.*, case_offset, suspect FROM attempts JOIN cases USING (case_key)
            WHERE case_offset BETWEEN $first AND $last""",
            {"first": batch[0], "last": batch[-1]},
        )
        yield from sorted(rows, key=lambda row: (row["case_offset"], row["rollout"]))


def _record(run: Run, row: JsonObject, raw: bool) -> JsonObject:
    attempt = journal.read_at(run.journal_file, row["journal_offset"])
    record = {name: row[name] for name in ("case_id", "rollout", "category")}
    record |= {"calls": json.loads(row["calls"]), "text": attempt.reply.text}
    record |= {name: row[name] for name in ("passed", "strict", "score")}
    record |= {
        "errors": row["faults"],
        "reason": " ".join(filter(None, [row["reason"], row["difference"]])),
        "buckets": row["buckets"],
    }
    record["score_parts"] = {
        "function": row["function_score"],
        "parameters": row["parameter_score"],
        "validity": row["validity_score"],
    }
    record["findings"] = [
        {name: finding[name] for name in ("tool", "argument", "fault", "note", "turn")}
        for finding in row["findings"] or ()
    ]
    record |= {name: row[name] for name in ("suspect", "input_tokens", "output_tokens", "latency_ms", "cost")}
    record["figures"] = row["figures"] or {}
    if raw:
        record["exchanges"] = [{"request": reply.request, "response": reply.raw} for reply in attempt.replies()]
    return record
