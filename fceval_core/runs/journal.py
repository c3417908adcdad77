"""The journal: every attempt, appended as it arrives. All else about a run's results derives from it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.results import Attempt


class Journal:
    """For the holder of the run's lock."""

    def __init__(self, path: Path) -> None:
        if not path.exists():  # starting it anew would wipe the verdicts, which are then all that is left
            raise FcevalError(f"{path} is missing; restore it from a backup or delete the run.")
        self._file = path.open("r+b", buffering=0)
        self._end = self._cut_torn_line()

    def _cut_torn_line(self) -> int:
        end = self._file.seek(0, os.SEEK_END)
        while end > 0:
            start = max(0, end - 65_536)
            self._file.seek(start)
            newline = self._file.read(end - start).rfind(b"\n")
            end = start + newline + 1
            if newline >= 0:
                break
        self._file.truncate(end)
        return self._file.seek(end)

    def append(self, attempt: Attempt) -> int:
        """Returns where the attempt's line begins."""
        line = memoryview((jsontext.dumps(attempt.record()) + "\n").encode())
        offset = self._end
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            self._cut_torn_line()  # or the next line would be glued to this half
            raise
        self._end = self._file.tell()
        return offset

    def close(self) -> None:
        os.fsync(self._file.fileno())
        self._file.close()


def read(path: Path) -> Iterator[tuple[int, Attempt | None]]:
    """Each line's offset and attempt; None for a damaged line. A later attempt replaces an earlier one."""
    offset = 0
    with path.open("rb") as file:
        for line in file:
            try:
                yield offset, Attempt.from_record(json.loads(line))
            except (ValueError, LookupError, TypeError):
                yield offset, None
            offset += len(line)


def read_at(path: Path, offset: int) -> Attempt:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return Attempt.from_record(json.loads(file.readline()))
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        run = path.parent.name
        raise FcevalError(
            f"The journal of run {run} is damaged. Restore {path} from a backup, or keep what can be read with "
            f"`fceval rescore {run}`, after which `fceval resume` asks for the rest."
        ) from None
