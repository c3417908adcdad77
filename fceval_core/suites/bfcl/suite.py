"""BFCL behind the suite protocol."""

from collections.abc import Sequence
from functools import partial

from fceval_core.cases import Case
from fceval_core.providers.base import Request
from fceval_core.results import Attempt, Mode, Verdict
from fceval_core.spec import ScoringOptions
from fceval_core.suites import prompting
from fceval_core.suites.base import Listing, Suite
from fceval_core.suites.bfcl import catalog, convert, official, single_turn
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.sampling import spread


def _entry(case: Case) -> Entry:
    return catalog.entries(case.category)[case.id]


def _listing(entry: Entry) -> Listing:
    request = next((m["content"] for m in reversed(entry.turns[0]) if m["role"] == "user"), "")
    return Listing(entry.id, entry.category, request, partial(convert.to_case, entry))


class Bfcl(Suite):
    name = "bfcl"
    title = "BFCL"
    about = "The Berkeley Function Calling Leaderboard's cases (Apache-2.0), judged by its own checker."
    argument_names = ("test_categories", "examples_per_category")
    suggested_categories = ("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance")
    needs_download = True
    temperature = 0.001  # the official harness's
    own_verdict = "The official checker"

    @property
    def sizes_itself(self) -> bool:
        return self.arguments.get("examples_per_category") is not None

    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        written = self.arguments.get("test_categories") or ["single_turn"]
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

    def request(self, case: Case, mode: Mode) -> Request:
        if mode == "native":
            return super().request(case, mode)
        prompt = official.system_prompt(_entry(case).functions, case.category)
        return prompting.with_system_prompt(prompt, list(case.messages))

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        return single_turn.judge(_entry(case), case, attempt.reply, attempt.mode, options)

    def doubts(self, case: Case) -> list[str]:
        return super().doubts(single_turn.with_typed_tools(_entry(case), case))
