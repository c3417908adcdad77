"""The worker: holds a run's lock, asks the model whatever is still unanswered, and seals the results."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from fceval_core.episodes import episode
from fceval_core.episodes.episode import Episode, Step, Task
from fceval_core.errors import FcevalError, first_line
from fceval_core.model.transcript import Attempt
from fceval_core.providers import connect
from fceval_core.runs import cluster, prompt_writing, shared_cap
from fceval_core.runs.budget import COST_CAP_REACHED as COST_CAP_REACHED
from fceval_core.runs.budget import Budget
from fceval_core.runs.forecast import Forecast
from fceval_core.store import folder, prompt_book, snapshot
from fceval_core.store.folder import Progress, Run
from fceval_core.store.ledger import Ledger, open_ledger
from fceval_core.store.prompt_book import PromptBook
from fceval_core.store.snapshot import StoredCase

Observer = Callable[[Progress], None]
_TakeStep = Callable[[Task, Episode | None], Awaitable[Step]]
INTERRUPTED = "Interrupted from the keyboard."
_MOST_THREADS = 32
_TICK_SECONDS = 0.25
# On a cancel, requests already sent get this long to come back. Any other stop waits for them: they are paid for.
_GRACE_SECONDS = 2.0
_GIVEN_UP = "Requests in flight were given up when the run was stopped. The provider may bill them on top of its cost."


async def work(run: Run, observe: Observer = lambda progress: None) -> Progress:
    try:
        with open_ledger(run) as ledger, ThreadPoolExecutor(min(run.spec.concurrency, _MOST_THREADS)) as threads:
            return await _Worker(ledger, observe, threads).work()
    except OSError as error:
        why = error.strerror or first_line(error, 120)
        message = f"The run could not be written ({why}); free some disk space. Every stored reply is kept."
        stopped = replace(run.progress(), status="stopped", message=message, stage="", seconds_left=None)
        with suppress(OSError):  # then the free lock tells that it has ended
            run.report(stopped)
        return stopped


class _Worker:
    def __init__(self, ledger: Ledger, observe: Observer, threads: Executor) -> None:
        self._threads = threads
        self._ledger, self._run, self._observe = ledger, ledger.run, observe
        self._stage: tuple[str, float | None] = ("", None)
        self._stop_reason = ""
        self._is_stopping = False
        self._wait_until = math.inf  # for requests in flight, after a failure that stops the run
        self._attempts_left = self._run.planned - ledger.answered
        self._in_flight = 0
        self._replies_under_way = 0
        self._budget = Budget(cap=None, spent=0)
        self._forecast: Forecast | None = None
        self._book = PromptBook(self._run.prompts_file)
        self._unwritten: dict[str, str] = {}  # why a set of tools has no prompt

    async def work(self) -> Progress:
        self._ledger.progress = replace(self._ledger.progress, status="running", message="")
        asking, farewell = asyncio.create_task(self._ask_all()), ""
        try:
            while not (asking.done() or self._run.cancel_file.exists() or time.monotonic() > self._wait_until):
                self._report()
                await asyncio.wait([asking], timeout=_TICK_SECONDS)
        except asyncio.CancelledError:  # Ctrl-C
            farewell = INTERRUPTED
        finally:
            self._is_stopping = True
            await self._wind_down(asking)
        self._run.cancel_file.unlink(missing_ok=True)
        if self._stop_reason:
            return self._ledger.finish("stopped", self._stop_reason)
        if not self._attempts_left:
            return self._ledger.finish("completed")
        if self._budget.stop_reason:
            return self._ledger.finish("stopped", self._budget.stop_reason)
        return self._ledger.finish("cancelled", farewell)

    async def _wind_down(self, asking: asyncio.Task[None]) -> None:
        await asyncio.wait([asking], timeout=_GRACE_SECONDS if self._forecast else 0)
        if self._in_flight and (self._ledger.spent or self._run.spec.max_cost is not None):
            self._ledger.note(_GIVEN_UP)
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
        stage, stage_done = self._stage
        if self._in_flight and (self._stop_reason or self._budget.stop_reason):
            stage, stage_done = "Stopping once the requests already sent have been answered", None
        self._ledger.progress = replace(
            self._ledger.progress,
            stage=stage,
            stage_done=stage_done,
            seconds_left=self._forecast.seconds_left(time.monotonic()) if self._forecast else None,
            replies_under_way=self._replies_under_way,
        )
        self._observe(self._ledger.report())

    def _set_stage(self, stage: str, done: float | None) -> None:
        self._stage = stage, done

    def _unanswered(self) -> Iterator[tuple[StoredCase, int]]:
        for stored in snapshot.read(self._run.cases_file):
            for rollout in range(self._run.spec.rollouts):
                if not self._ledger.is_answered(stored, rollout):
                    yield stored, rollout

    async def _ask_all(self) -> None:
        if not self._attempts_left:
            return
        await self._wait_for_turn()
        if self._run.spec.max_cost is None:
            await self._write_and_play()
            return
        async with shared_cap.sole_use(
            self._run, lambda: self._set_stage("Waiting for a run that shares its cap", None)
        ):
            others = shared_cap.others(self._run)
            spent = self._ledger.spent + self._book.spent + sum(map(shared_cap.spent_by, others))
            self._budget = Budget(cap=self._run.spec.max_cost, spent=spent, is_shared=bool(others))
            await self._write_and_play()

    async def _write_and_play(self) -> None:
        spec = self._run.spec
        if writer := spec.treatment.writer:
            self._unwritten = await prompt_writing.write_missing(
                self._book, writer, ledger=self._ledger, budget=self._budget, admit=self._admit, report=self._set_stage
            )
            if self._is_stopping or self._budget.stop_reason:
                return
            self._budget = self._budget.for_another_model()
        async with self._players() as (take_step, most), asyncio.TaskGroup() as pool:
            at_once = min(spec.concurrency, most or spec.concurrency, self._attempts_left)
            episodes = max(0, self._run.episodes * spec.rollouts - self._ledger.answered_episodes)
            self._stage = ("", None)
            self._forecast = Forecast(
                single_requests=self._attempts_left - episodes, episodes=episodes, at_once=at_once
            )
            # A fixed pool pulling from one generator: memory does not grow with the run.
            pending = self._unanswered()
            for _ in range(at_once):
                pool.create_task(self._play_each(take_step, pending, self._forecast))

    @asynccontextmanager
    async def _players(self) -> AsyncIterator[tuple[_TakeStep, int | None]]:
        """What sends an attempt's next request, and how many it can at once."""
        spec = self._run.spec
        if spec.executor == "ray":
            async with cluster.joined(spec) as hands:
                yield hands.step, None
            return
        async with connect.open_model(spec.model, self._set_stage) as model:
            player = episode.Player(spec=spec, harness=self._ledger.suite.harness, model=model, threads=self._threads)
            yield player.step, model.most_concurrent

    async def _wait_for_turn(self) -> None:
        with suppress(FcevalError):  # the other run has been deleted
            while self._run.after and folder.find(self._run.after).progress().active:
                self._set_stage("Waiting for the run before it", None)
                await asyncio.sleep(1)

    async def _admit(self) -> bool:
        """Whether one more request may be sent. Under a cost cap, the answer may have to wait for other replies."""
        if self._is_stopping or not await self._budget.admit():
            return False
        if self._is_stopping:
            self._budget.settle(None)
        return not self._is_stopping

    async def _play_each(
        self, take_step: _TakeStep, pending: Iterator[tuple[StoredCase, int]], forecast: Forecast
    ) -> None:
        for stored, rollout in pending:
            forecast.begin((stored.offset, rollout), is_episode=stored.case.is_episode, now=time.monotonic())
            if not await self._play(take_step, stored, rollout):
                return
            forecast.end((stored.offset, rollout), now=time.monotonic())
            self._attempts_left -= 1

    async def _play(self, take_step: _TakeStep, stored: StoredCase, rollout: int) -> bool:
        """Make one attempt, or go on with it. False if the run stopped before the attempt had ended."""
        case, ledger = stored.case, self._ledger
        written_prompt = ""
        if self._run.spec.treatment.writer:
            if why_not := self._unwritten.get(key := prompt_book.key_of(case.tools)):
                attempt = Attempt(case_id=case.id, rollout=rollout, mode="generated", turns=(), error=why_not)
                ledger.enter(stored, attempt, ledger.record(attempt).offset, why_not)
                return True
            written_prompt = self._book.replies[key].text
        unfinished = ledger.unfinished(stored, rollout)
        written, recorded = (unfinished.written, unfinished.attempt) if unfinished else (None, None)
        task = Task(case=case, rollout=rollout, written_prompt=written_prompt, recorded=recorded)
        so_far: Episode | None = None
        replies = 0
        while await self._admit():
            step = await self._send(take_step, task, so_far)
            if step.episode.awaits_tools:  # the reply is paid for, and must outlive whatever its tools do
                written = ledger.record(step.episode.attempt, written=written, is_open=True)
                step = await take_step(task, step.episode)
            so_far, attempt = step.episode, step.episode.attempt
            written = ledger.record(attempt, written=written, is_open=not so_far.has_ended)
            if so_far.has_ended:
                self._replies_under_way -= replies
                outcome = step.outcome or await episode.aside(
                    case, self._threads, partial(ledger.judge, stored, attempt)
                )
                ledger.enter(stored, attempt, written.offset, outcome)
                return True
            replies += 1
            self._replies_under_way += 1
        return False

    async def _send(self, take_step: _TakeStep, task: Task, so_far: Episode | None) -> Step:
        self._in_flight += 1
        try:
            step = await take_step(task, so_far)
        finally:
            self._in_flight -= 1
        error = step.episode.attempt.error
        self._budget.settle(step.reply, errored=error is not None, may_be_billed=step.may_be_billed)
        for note in step.notes:
            self._ledger.note(note)
        if step.is_fatal and not self._stop_reason:
            self._stop_reason, self._is_stopping = str(error), True
            self._wait_until = time.monotonic() + self._run.spec.model.timeout
        return step
