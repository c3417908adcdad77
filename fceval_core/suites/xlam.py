"""xLAM from the Hugging Face hub, and a small bundled sample in the same format."""

from collections.abc import Iterable
from pathlib import Path

from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.suites.files import hub, lines
from fceval_core.suites.files.lines import Row
from fceval_core.suites.files.suite import RowSuite

HUB_ID = "Salesforce/xlam-function-calling-60k"


class Xlam(RowSuite):
    name = "xlam"
    title = "xLAM"
    about = "Salesforce's 60,000 function-calling cases (CC-BY-4.0). Needs a Hugging Face token."
    argument_names = (*RowSuite.argument_names, "dataset")
    needs_download = True
    checks_every_row = False

    def __init__(self, arguments: JsonObject) -> None:
        super().__init__(arguments)
        self._source = str(arguments.get("dataset") or HUB_ID).removeprefix("hf:")
        if self._source != HUB_ID:
            self.title = f"xLAM format: {Path(self._source).name if Path(self._source).is_file() else self._source}"
            self.checks_every_row = True

    def rows(self) -> Iterable[Row]:
        try:
            return hub.rows(self._source)
        except hub.UnavailableError as error:
            if self._source != HUB_ID:
                raise
            raise FcevalError(
                f"xLAM could not be loaded ({error.cause}); it is gated, so accept its terms at "
                f"https://huggingface.co/datasets/{HUB_ID}, create a read token at "
                "https://huggingface.co/settings/tokens and set it as HF_TOKEN, or use the suite 'sample' "
                "(a few bundled cases in the same format, not xLAM), which needs no network."
            ) from None


class Sample(RowSuite):
    name = "sample"
    title = "Bundled sample (model-written)"
    about = "A few model-written cases in xLAM's format, for trying fceval with no network. Not a benchmark."

    def rows(self) -> Iterable[Row]:
        return lines.rows(Path(__file__).with_name("sample.jsonl"))
