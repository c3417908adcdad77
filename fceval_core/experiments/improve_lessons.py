"""The failures that Improve shows its writer."""

from collections.abc import Sequence
from itertools import zip_longest

from fceval_core.analysis import case_detail
from fceval_core.experiments.rewriting import Failure
from fceval_core.model.in_words import expected_in_words
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Reply
from fceval_core.providers import connect
from fceval_core.query import tables
from fceval_core.scoring import under_rules
from fceval_core.store.folder import Run
from fceval_core.store.prompt_book import PromptBook, key_of
from fceval_core.store.snapshot import StoredCase

_FAILURES_SHOWN = 20
_FAILURES_SHOWN_TO_EMBEDDED = 5


def for_round(number: int, run: Run, half: Sequence[StoredCase], writer: ModelSpec) -> list[Failure]:
    """Empty when the run fails none of that half."""
    if not (failing := _failing(run, half)):
        return []
    shown = _FAILURES_SHOWN_TO_EMBEDDED if connect.is_local(writer.name) else _FAILURES_SHOWN
    skipped = (number - 1) * shown % len(failing)  # so that a round after a fruitless one sees others
    return _failures(run, (failing[skipped:] + failing[:skipped])[:shown])


def _failing(run: Run, half: Sequence[StoredCase]) -> list[str]:
    """Keys, taken from each category in turn."""
    failed = {
        row["case_key"] for row in tables.query([run], "SELECT case_key FROM attempts WHERE NOT passed", reviewed=True)
    }
    by_category: dict[str, list[str]] = {}
    for stored in (stored for stored in half if stored.key in failed):
        by_category.setdefault(stored.case.category, []).append(stored.key)
    return [key for turn in zip_longest(*by_category.values()) for key in turn if key]


def _failures(run: Run, wanted: Sequence[str]) -> list[Failure]:
    found, book = [], PromptBook(run.prompts_file)
    for detail in case_detail.load([run], wanted):
        case, attempts = detail.case, detail.answers[0].rollouts
        failed = ((each, each.verdict) for each in attempts if each.verdict and not each.verdict.passed)
        judged, verdict = min(failed, key=lambda pair: pair[1].is_pending)  # a pending one may yet pass
        names = {call.name for call in (*case.expected_calls, *verdict.calls[:5])}
        made = "; ".join(call.written() for call in verdict.calls[:5]) or judged.attempt.reply.text
        written = book.replies.get(key_of(case.tools), Reply()).text
        tools = tuple(tool for tool in case.offered_tools if tool.name in names)
        found.append(
            Failure(
                case=case,
                expected=expected_in_words(under_rules(case, run.spec.scoring.rules)),
                made=made,
                reason=f"{judged.reason} {verdict.difference}".strip(),
                tools=tools,
                written_prompt=written,
            )
        )
    return found
