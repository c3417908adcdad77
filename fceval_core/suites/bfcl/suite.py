"""BFCL behind the suite protocol."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fceval_core.episodes.harness import Harness
from fceval_core.jsontext import digest
from fceval_core.model.case import Case
from fceval_core.model.rules import NO_RULES
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Fault, Finding, Verdict
from fceval_core.suites.base import Listing, Suite, SuiteInfo, count_argument
from fceval_core.suites.bfcl import catalog, conversation, convert, multi_turn, result_files, single_turn, wording
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.bfcl.results import BfclResults
from fceval_core.suites.sampling import spread


def _listing(entry: Entry) -> Listing:
    request = next((m["content"] for m in reversed(entry.turns[0]) if m["role"] == "user"), "")
    return Listing(
        id=entry.id,
        category=entry.category,
        request=request,
        load=partial(convert.to_case, entry),
        family=entry.source.id if entry.source else "",
        conversation_group="multi_turn" if entry.category in catalog.GROUPS["multi_turn"] else "",
    )


class Bfcl(Suite):
    name = "bfcl"
    title = "BFCL"
    info = SuiteInfo(
        about="The Berkeley Function Calling Leaderboard's cases (Apache-2.0), judged by its own checker.",
        argument_names=("test_categories", "examples_per_category"),
        suggested_categories=("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance"),
        every_category=("all",),
        prompt_only=(catalog.FORMAT_SENSITIVITY,),
        needs_download=True,
        temperature=0.001,  # the official harness's
        own_verdict="The official checker",
    )
    harness = Harness(
        prompter=wording.OfficialPrompter(), environment=conversation.Simulators(), answers_look_ups=False
    )
    official_results = BfclResults()

    @property
    def sizes_itself(self) -> bool:
        return self.arguments.get("examples_per_category") is not None

    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        written = self.arguments.get("test_categories") or ["all" if categories else "all_scoring"]
        names = written if isinstance(written, list) else str(written).split(",")
        pool = catalog.expand(str(name).strip() for name in names)
        wanted = catalog.expand(categories) or pool
        size = count_argument(self.arguments, "examples_per_category")
        return [
            listing
            for category in wanted
            if category in pool
            for listing in spread([_listing(entry) for entry in catalog.entries(category).values()], size, seed)
        ]

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        entry, reply = catalog.entry_of(case), attempt.reply
        verdict = self._judge(entry, case, attempt, options)
        if not verdict.strict and any(each.rejected for each in attempt.replies()):
            # The checker takes whatever it cannot read for no call, but here the server has said that there was one.
            verdict = replace(verdict, passed=False, difference="")
        if entry.prompt_format:
            verdict = replace(verdict, figures={entry.prompt_format: float(verdict.passed)})
        if reply.request is None and reply.text.startswith(result_files.ERROR_PREFIX):
            # Published figures count such a row as the model's reply, so `passed` does too.
            passed = verdict.passed and not case.turns
            reason = "The file records an error in place of a reply"
            if passed:
                reason += ", which counts officially as no call"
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
        if case.turns:
            # Its simulators judge by the state that the calls leave, which no matcher can speak of.
            verdict = multi_turn.judge(entry, case, attempt, replace(options, rules=NO_RULES))
        else:
            verdict = single_turn.judge(entry, case, attempt, options)
        return replace(verdict, is_official=True)

    def for_corrected_cases(self) -> Suite:
        return _WithoutChecker(self.arguments)

    def key(self, case: Case) -> str:
        # Some of these repeat a case of another category word for word, with the opposite truth.
        return digest([case.fingerprint(), case.id]) if case.category == "live_irrelevance" else case.fingerprint()

    def doubts(self, case: Case) -> list[str]:
        if case.turns:
            return multi_turn.doubts(case)
        return super().doubts(single_turn.with_typed_tools(catalog.entry_of(case), case))


class _WithoutChecker(Bfcl):
    """The official checker knows only its own truths, so the strict verdict decides."""

    def _judge(self, entry: Entry, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        if not case.turns:
            return single_turn.decode_and_judge_strictly(entry, case, attempt, options)[1]
        verdict = multi_turn.judge(entry, case, attempt, replace(options, rules=NO_RULES))
        return replace(verdict, passed=bool(verdict.strict), difference="")
