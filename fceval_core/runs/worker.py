"""The worker: holds a run's lock, asks the model whatever is still unanswered, and seals the results."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from fceval_core.errors import FcevalError
from fceval_core.providers import connect
from fceval_core.providers.client import Model
from fceval_core.runs import episode, snapshot
from fceval_core.runs.folder import Progress, Run
from fceval_core.runs.ledger import Ledger, open_ledger
from fceval_core.runs.snapshot import StoredCase

Observer = Callable[[Progress], None]
INTERRUPTED = "Interrupted from the keyboard."
_MOST_THREADS = 32
_TICK_SECONDS = 0.25
# On a stop, requests already sent get this long to come back, since they are paid for either way.
_GRACE_SECONDS = 2.0


async def work(run: Run, observe: Observer = lambda progress: None) -> Progress:
    with open_ledger(run) as ledger, ThreadPoolExecutor(min(run.spec.concurrency, _MOST_THREADS)) as threads:
        return await _Worker(ledger, observe, threads).work()


class _Worker:
    def __init__(self, ledger: Ledger, observe: Observer, threads: Executor) -> None:
        self._threads = threads
        self._ledger, self._run, self._observe = ledger, ledger.run, observe
        self._stage: tuple[str, float | None] = ("", None)
        self._stop_reason = ""
        self._stopping = False
        self._to_send = self._run.planned - ledger.answered
        self._sent = 0
        self._started = self._last_reply = 0.0

    async def work(self) -> Progress:
        self._ledger.progress = replace(self._ledger.progress, status="running", message="")
        asking, farewell = asyncio.create_task(self._ask_all()), ""
        try:
            while not (asking.done() or self._stop_reason or self._run.cancel_file.exists()):
                self._report()
                await asyncio.wait([asking], timeout=_TICK_SECONDS)
        except asyncio.CancelledError:  # Ctrl-C
            farewell = INTERRUPTED
        finally:
            self._stopping = True
            await self._wind_down(asking)
        self._run.cancel_file.unlink(missing_ok=True)
        if self._stop_reason:
            return self._ledger.finish("stopped", self._stop_reason)
        if self._sent == self._to_send:
            return self._ledger.finish("completed")
        return self._ledger.finish("cancelled", farewell)

    async def _wind_down(self, asking: asyncio.Task[None]) -> None:
        await asyncio.wait([asking], timeout=_GRACE_SECONDS if self._started else 0)
        asking.cancel()
        await asyncio.wait([asking])
        error = None if asking.cancelled() else asking.exception()
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, FcevalError):
            self._stop_reason = str(error)
        elif error is not None:
            raise error

    def _report(self) -> None:
        seconds_left = None
        if self._sent:
            pace = (self._last_reply - self._started) / self._sent
            seconds_left = max(0, pace * (self._to_send - self._sent) - min(pace, time.monotonic() - self._last_reply))
        stage, stage_done = self._stage
        self._ledger.progress = replace(
            self._ledger.progress, stage=stage, stage_done=stage_done, seconds_left=seconds_left
        )
        self._observe(self._ledger.report())

    def _set_stage(self, stage: str, done: float | None) -> None:
        self._stage = stage, done

    def _unanswered(self) -> Iterator[tuple[StoredCase, int]]:
        for stored in snapshot.read(self._run.cases_file):
            for rollout in range(self._run.spec.rollouts):
                if self._stopping or self._stop_reason:
                    return
                if not self._ledger.is_answered(stored, rollout):
                    yield stored, rollout

    async def _ask_all(self) -> None:
        if not self._to_send:
            return
        spec = self._run.spec
        async with connect.open_model(spec.model, self._set_stage) as model, asyncio.TaskGroup() as pool:
            self._stage, self._started = ("", None), time.monotonic()
            # A fixed pool pulling from one generator: memory does not grow with the run.
            pending = self._unanswered()
            for _ in range(min(spec.concurrency, model.most_concurrent or spec.concurrency, self._to_send)):
                pool.create_task(self._ask(model, pending))

    async def _ask(self, model: Model, pending: Iterator[tuple[StoredCase, int]]) -> None:
        for stored, rollout in pending:
            suite, mode = self._ledger.suite, self._run.spec.model.mode
            attempt, fatal = await episode.play(suite, stored.case, rollout, model, mode, self._threads)
            offset = self._ledger.record(attempt)
            outcome = await episode.aside(stored.case, self._threads, partial(self._ledger.judge, stored, attempt))
            self._ledger.enter(stored, attempt, offset, outcome)
            self._sent, self._last_reply = self._sent + 1, time.monotonic()
            for note in model.notes:
                self._ledger.note(note)
            if fatal:
                self._stop_reason = self._stop_reason or str(attempt.error)
