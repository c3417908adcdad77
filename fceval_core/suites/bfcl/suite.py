"""BFCL behind the suite protocol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fceval_core.jsontext import digest
from fceval_core.model.case import Case, Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode
from fceval_core.model.verdict import Fault, Finding, Verdict
from fceval_core.providers.base import Request
from fceval_core.suites.base import Headline, Listing, Reaction, Recorded, Suite, Tally
from fceval_core.suites.bfcl import (
    catalog,
    conversation,
    convert,
    multi_turn,
    result_files,
    single_turn,
    summaries,
    wording,
)
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.sampling import spread


def _entry(case: Case) -> Entry:
    return catalog.entries(case.category)[case.id]


def _listing(entry: Entry) -> Listing:
    request = next((m["content"] for m in reversed(entry.turns[0]) if m["role"] == "user"), "")
    return Listing(
        id=entry.id,
        category=entry.category,
        request=request,
        load=partial(convert.to_case, entry),
        family=entry.source.id if entry.source else "",
    )


class Bfcl(Suite):
    name = "bfcl"
    title = "BFCL"
    about = "The Berkeley Function Calling Leaderboard's cases (Apache-2.0), judged by its own checker."
    argument_names = ("test_categories", "examples_per_category")
    suggested_categories = ("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance")
    every_category = ("all",)
    prompt_only = (catalog.FORMAT_SENSITIVITY,)
    layout = "bfcl"
    needs_download = True
    temperature = 0.001  # the official harness's
    own_verdict = "The official checker"
    official = True

    @property
    def sizes_itself(self) -> bool:
        return self.arguments.get("examples_per_category") is not None

    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        written = self.arguments.get("test_categories") or ["all" if categories else "all_scoring"]
        names = written if isinstance(written, list) else str(written).split(",")
        pool = catalog.expand(str(name).strip() for name in names)
        wanted = catalog.expand(categories) or pool
        size = self.size_argument("examples_per_category")
        return [
            listing
            for category in wanted
            if category in pool
            for listing in spread([_listing(entry) for entry in catalog.entries(category).values()], size, seed)
        ]

    def prompts(self, case: Case, mode: Mode, extra_tool_fields: bool = True) -> list[Request]:
        return wording.prompts(_entry(case), case, mode, extra_tool_fields)

    def checked_tools(self, case: Case, mode: Mode) -> Sequence[Tool]:
        """In its own prompts the tools have their authors' types; offered natively, many of those become text."""
        return single_turn.with_typed_tools(_entry(case), case).tools if mode == "prompt" else case.tools

    def react(self, case: Case, so_far: Attempt) -> Reaction:
        return conversation.react(_entry(case), so_far) if case.turns else Reaction()

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        entry, reply = _entry(case), attempt.reply
        verdict = self._judge(entry, case, attempt, options)
        if not verdict.strict and any(each.rejected for each in attempt.replies()):
            # The checker takes whatever it cannot read for no call, but here the server has said that there was one.
            verdict = replace(verdict, passed=False, difference="")
        if entry.prompt_format:
            verdict = replace(verdict, figures={entry.prompt_format: float(verdict.passed)})
        if reply.request is None and reply.text.startswith(result_files.ERROR_PREFIX):
            # Published figures count such a row as the model's reply, so `passed` does too.
            passed = verdict.passed and not case.turns
            reason = "The file records an error in place of a reply" + ", which counts officially as no call" * passed
            finding = Finding(pair=0, tool="", argument=None, fault=Fault.RUNTIME_ERROR, bucket=None, note="no reply")
            return Verdict(
                passed=passed,
                strict=None,
                function=0,
                parameters=0,
                validity=0,
                reason=f"{reason}.",
                findings=(finding,),
                figures=verdict.figures,
            )
        return verdict

    def _judge(self, entry: Entry, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        return (multi_turn.judge if case.turns else single_turn.judge)(entry, case, attempt, options)

    def for_corrected_cases(self) -> Suite:
        return _WithoutChecker(self.arguments)

    def key(self, case: Case) -> str:
        # Some of these repeat a case of another category word for word, with the opposite truth.
        return digest([case.fingerprint(), case.id]) if case.category == "live_irrelevance" else case.fingerprint()

    def variant_title(self, case: Case) -> str:
        prompt_format = _entry(case).prompt_format if case.category == catalog.FORMAT_SENSITIVITY else ""
        return prompt_format and f"asked for {summaries.format_title(prompt_format)}"

    def doubts(self, case: Case) -> list[str]:
        if case.turns:
            return multi_turn.doubts(case)
        return super().doubts(single_turn.with_typed_tools(_entry(case), case))

    def summaries(self, categories: Mapping[str, Tally]) -> dict[str, dict[str, Headline]]:
        return summaries.official_summaries(categories)

    def spread(self, figures: Mapping[str, float]) -> dict[str, tuple[str, float]]:
        return {name: (summaries.format_title(name), rate) for name, rate in figures.items() if "ret_fmt" in name}

    def read_results(self, path: Path) -> list[Recorded] | None:
        return result_files.read(path)

    def adopt(self, category: str, attempt: Attempt) -> Attempt:
        return result_files.with_dots(catalog.entries(category)[attempt.case_id], attempt)

    def write_results(self, model: str, attempts: Iterable[tuple[str, Attempt]]) -> Iterator[tuple[str, str]]:
        return result_files.write(model, ((catalog.entries(category)[a.case_id], a) for category, a in attempts))


class _WithoutChecker(Bfcl):
    """The official checker knows only its own truths, so the strict verdict decides."""

    def _judge(self, entry: Entry, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        if not case.turns:
            return single_turn.decode_and_judge_strictly(entry, case, attempt, options)[1]
        verdict = multi_turn.judge(entry, case, attempt, options)
        return replace(verdict, passed=bool(verdict.strict), difference="")
