"""Attempts in words, for the exports that people read."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Call, Case
from fceval_core.query import overlay
from fceval_core.reports.exports.attempts import attempt_rows
from fceval_core.reports.views import truth_words
from fceval_core.store import journal, snapshot
from fceval_core.store.folder import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadableAttempt:
    row: JsonObject  # of `all_attempts`
    request: str
    expected: str
    answer: str


def readable_attempts(run: Run, reviewed: bool) -> Iterator[ReadableAttempt]:
    laid_over = overlay.judge_alone([run])[0] if reviewed else {}

    @lru_cache(maxsize=1)
    def case_at(offset: int) -> Case:
        stored = snapshot.read_at(run.cases_file, offset)
        return laid_over.get(stored.key, overlay.UNREVIEWED).judged(stored.case)

    for row in attempt_rows(run, reviewed):
        case = case_at(row["case_offset"])
        calls = "\n".join(Call(**call).written(5000) for call in json.loads(row["calls"]))
        said = "\n".join(message.content for turn in case.turns for message in turn.messages)
        yield ReadableAttempt(
            row=row,
            request=said or case.request,
            expected=truth_words.case_in_words(case, run.scoring.rules),
            answer=calls or journal.read_at(run.journal_file, row["journal_offset"]).reply.text,
        )
