"""The detached process that works on the runs which the dashboard launches: python -m fceval_core.runs FOLDER..."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from fceval_core import tuning
from fceval_core.runs import schedule
from fceval_core.store.folder import Run
from fceval_core.store.ledger import BusyError

if __name__ == "__main__":
    tuning.collect_garbage_rarely()
    with suppress(BusyError):  # another worker got there first
        asyncio.run(schedule.work([Run.load(Path(path)) for path in sys.argv[1:]]))
