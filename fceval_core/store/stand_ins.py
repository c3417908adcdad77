"""Results that were rebuilt outside a store that may not be written to. They last as long as this process."""

from dataclasses import dataclass
from pathlib import Path

from fceval_core.store.folder import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class _StandIn:
    copy: Run
    state: list[tuple[int, int] | None]  # of the run that it stands in for


_by_folder: dict[Path, _StandIn] = {}


def state_of(run: Run) -> list[tuple[int, int] | None]:
    """Changes when someone who may write to the run resumes or repairs it."""
    return [_file_state(path) for path in (run.journal_file, run.verdicts_file, run.database_file)]


def _file_state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def keep(run: Run, copy: Run, state: list[tuple[int, int] | None]) -> None:
    _by_folder[run.path] = _StandIn(copy=copy, state=state)


def find(run: Run) -> Run | None:
    """The sealed copy whose database is to be read in place of the run's own results."""
    stand_in = _by_folder.get(run.path)
    return stand_in.copy if stand_in and stand_in.state == state_of(run) else None
