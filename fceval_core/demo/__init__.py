"""Recorded runs that fill a new dashboard. Only the replies ship; they are scored like any others."""

import json
import threading
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from fceval_core import sharing, storage
from fceval_core.errors import FcevalError
from fceval_core.model import validation
from fceval_core.model.spec import RunSpec
from fceval_core.model.transcript import Attempt
from fceval_core.runs import control, imported
from fceval_core.store import folder
from fceval_core.suites import open_suite

RECORDINGS = Path(__file__).with_name("recordings")


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    """A file whose first line says what was run and when, and whose other lines are the attempts."""

    path: Path

    @property
    def marker(self) -> Path:
        """Outlives the run, so that a demo run that was deleted stays deleted."""
        return storage.home() / "demo" / self.path.stem

    def needs_download(self) -> bool:
        with self.path.open("rb") as file:
            return open_suite(json.loads(file.readline())["spec"]["selection"]["suite"]).info.needs_download

    def install(self) -> None:
        head, *lines = map(json.loads, self.path.read_bytes().splitlines())
        spec = validation.read(RunSpec, head["spec"])
        attempts = [Attempt.from_record(line) for line in lines]
        suite = open_suite(spec.selection.suite, spec.selection.arguments)
        answered = {attempt.case_id for attempt in attempts}
        pool = suite.listings(spec.selection.categories, spec.selection.effective_seed)
        listings = [listing for listing in pool if listing.id in answered]
        self.marker.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.marker.parent / "lock"):
            if not self.marker.exists():
                imported.store(
                    spec, suite, listings, attempts, label=head["label"], origin="recorded", created=head["created"]
                )
                self.marker.touch()


def _pending() -> list[Recording]:
    paths = sorted(RECORDINGS.glob("*.jsonl")) if sharing.may_write_to(storage.home()) else []
    recordings = [Recording(path=path) for path in paths]
    return [recording for recording in recordings if not recording.marker.exists()]


class Installation:
    """Installs at once what needs no network, and the rest in the background."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._install([recording for recording in _pending() if not recording.needs_download()])
        rest = [] if self.problem else _pending()
        self._thread = threading.Thread(target=self._install, args=(rest,), daemon=True)
        if rest:
            self._thread.start()

    def _install(self, recordings: list[Recording]) -> None:
        try:
            for recording in recordings:
                recording.install()
        except (FcevalError, OSError) as error:
            self.problem = str(error)

    @property
    def busy(self) -> bool:
        return self._thread.is_alive()


def remove_all() -> None:
    """Delete the recorded runs, and let none that is still to come be added."""
    sharing.require_writable()
    (storage.home() / "demo").mkdir(parents=True, exist_ok=True)
    with FileLock(storage.home() / "demo" / "lock"):
        for recording in _pending():
            recording.marker.touch()
        for run in folder.list_runs()[0]:
            if run.origin == "recorded":
                control.delete(run)
