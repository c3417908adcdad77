"""A run and its stress twins spend from one cost cap."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from filelock import FileLock, Timeout

from fceval_core import storage
from fceval_core.store import folder, journal, judgements
from fceval_core.store.folder import Run
from fceval_core.store.prompt_book import PromptBook


def clean_run_id(run: Run) -> str:
    treatment = run.spec.treatment
    return treatment.parent if treatment.stress else run.id


def others(run: Run) -> list[Run]:
    """The other runs that spend from the cap of this one."""
    return [other for other in folder.list_runs()[0] if other.id != run.id and clean_run_id(other) == clean_run_id(run)]


def spent_by(run: Run) -> float:
    """From the journal, which has every reply even if the run was killed."""
    replies = sum(line.paid for line in journal.lines(run.journal_file) if line) if run.journal_file.exists() else 0
    return replies + PromptBook(run.prompts_file).spent + judgements.spent_by(run.id)


@asynccontextmanager
async def sole_use(run: Run, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    """Runs that share a cap take turns, so that each knows what the others have spent."""
    path = storage.cache() / "caps" / f"{clean_run_id(run)}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            await asyncio.sleep(1)
    try:
        yield
    finally:
        lock.release()
