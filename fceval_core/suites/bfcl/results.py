"""BFCL's summary figures and result folders, as `OfficialResults`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from fceval_core.model.case import Case
from fceval_core.model.tally import Tally
from fceval_core.model.transcript import Attempt
from fceval_core.suites.bfcl import catalog, result_files, summaries
from fceval_core.suites.official import FormatRate, Headline, Recorded


class BfclResults:
    layout = "bfcl"

    def summaries(self, categories: Mapping[str, Tally]) -> dict[str, dict[str, Headline]]:
        return summaries.official_summaries(categories)

    def format_rates(self, figures: Mapping[str, float]) -> dict[str, FormatRate]:
        return {
            name: FormatRate(title=summaries.format_title(name), rate=rate)
            for name, rate in figures.items()
            if "ret_fmt" in name
        }

    def variant_title(self, case: Case) -> str:
        if case.category != catalog.FORMAT_SENSITIVITY:
            return ""
        return f"asked for {summaries.format_title(catalog.entry_of(case).prompt_format)}"

    def read_results(self, path: Path) -> list[Recorded] | None:
        return result_files.read(path)

    def adopt(self, category: str, attempt: Attempt) -> Attempt:
        return result_files.with_dots(catalog.entries(category)[attempt.case_id], attempt)

    def write_results(self, model: str, attempts: Iterable[tuple[str, Attempt]]) -> Iterator[tuple[str, str]]:
        with_entries = ((catalog.entries(category)[attempt.case_id], attempt) for category, attempt in attempts)
        return result_files.write(model, with_entries)
