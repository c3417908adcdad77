"""Suites whose cases are rows."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from fceval_core.cases import Case
from fceval_core.errors import FcevalError, unknown
from fceval_core.jsontext import JsonObject
from fceval_core.suites.base import Listing, Suite
from fceval_core.suites.files import hub, lines, records
from fceval_core.suites.files.lines import Row
from fceval_core.suites.sampling import in_categories, spread


class RowSuite(Suite):
    argument_names: ClassVar[tuple[str, ...]] = ("num_examples", "filter_complexity")
    # A fault is then found before a run starts, and whichever cases the sample happens to hold.
    checks_every_row = True

    @abstractmethod
    def rows(self) -> Iterable[Row]: ...

    @property
    def sizes_itself(self) -> bool:
        return self.arguments.get("num_examples") is not None

    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        size, complexities = self.size_argument("num_examples"), self._complexities()
        listings = []
        places: dict[str, str] = {}
        for position, row in enumerate(self.rows(), 1):
            listing = self._listing(row, str(position))
            if listing.id in places:
                raise row.error(f"the id '{listing.id}' is taken by {places[listing.id]}; ids must differ")
            places[listing.id] = row.place.rpartition(", ")[2]
            if not complexities or records.complexity(row.fields) in complexities:
                listings.append(listing)
        if not places:
            raise FcevalError(f"{self.title} holds no cases; write one JSON object on each line.")
        return spread(in_categories(listings, categories, (item.category for item in listings)), size, seed)

    def _listing(self, row: Row, default_id: str) -> Listing:
        def load() -> Case:
            return records.reading(row, partial(records.case, default_id=default_id))

        def outline(fields: JsonObject) -> Listing:
            request = records.messages(fields)[-1].content
            return Listing(records.identifier(fields, default_id), records.category(fields), request, load)

        return Listing.of(load()) if self.checks_every_row else records.reading(row, outline)

    def _complexities(self) -> list[str]:
        written = self.arguments.get("filter_complexity") or []
        names = [str(name) for name in (written if isinstance(written, list) else [written])]
        for name in names:
            if name not in records.COMPLEXITIES:
                raise unknown("complexity", name, records.COMPLEXITIES)
        return names


class FileSuite(RowSuite):
    def __init__(self, path: str, arguments: JsonObject, built_in: Iterable[str]) -> None:
        self._path = Path(path).expanduser()
        self._built_in = built_in
        self.name, self.title = path, self._path.name
        super().__init__(arguments)

    def rows(self) -> Iterable[Row]:
        if not self._path.exists() and not self._path.suffix and len(self._path.parts) <= 1:
            raise unknown("suite", self.name, [*self._built_in, "hf:OWNER/NAME", "the path of a JSONL file"])
        return lines.rows(self._path)


class HubSuite(RowSuite):
    argument_names = (*RowSuite.argument_names, "split", "config")

    def __init__(self, source: str, arguments: JsonObject) -> None:
        self._source = source
        self.name = self.title = f"hf:{source}"
        super().__init__(arguments)

    def rows(self) -> Iterable[Row]:
        if not self._source:
            raise FcevalError("Name the data set after hf:, as in hf:OWNER/NAME.")
        return hub.rows(self._source, self.arguments.get("split"), self.arguments.get("config"))
