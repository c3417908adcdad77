"""The detached worker that the dashboard starts: python -m fceval_core.runs FOLDER."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

from fceval_core import tuning
from fceval_core.errors import first_line
from fceval_core.runs import worker
from fceval_core.store.folder import Run
from fceval_core.store.ledger import BusyError

if __name__ == "__main__":
    tuning.collect_garbage_rarely()
    run = Run.load(Path(sys.argv[1]))
    try:
        asyncio.run(worker.work(run))
    except BusyError:
        pass  # another worker got there first
    except Exception as error:
        run.report(replace(run.progress(), status="stopped", message=f"{first_line(error)}."))
        raise
