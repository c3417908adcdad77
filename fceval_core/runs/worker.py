"""The worker: holds a run's lock, asks the model whatever is still unanswered, and seals the results."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from fceval_core.cases import Case
from fceval_core.errors import FcevalError, first_line
from fceval_core.providers import connect
from fceval_core.providers.base import FatalError, ProviderError
from fceval_core.providers.client import Model
from fceval_core.results import Attempt, Reply, Verdict
from fceval_core.runs import cluster, episode, folder, prompt_book, snapshot
from fceval_core.runs.folder import Progress, Run
from fceval_core.runs.ledger import Ledger, open_ledger
from fceval_core.runs.prompt_book import PromptBook
from fceval_core.runs.snapshot import StoredCase
from fceval_core.spec import ModelSpec

Observer = Callable[[Progress], None]
_Played = tuple[Attempt, bool, Verdict | str | None, list[str]]  # with whether to stop, any outcome, and notes
_Play = Callable[[Case, int, str], Awaitable[_Played]]
INTERRUPTED = "Interrupted from the keyboard."
COST_CAP_REACHED = "The cost cap has been reached"
_MOST_THREADS = 32
_TICK_SECONDS = 0.25
# On a stop, requests already sent get this long to come back, since they are paid for either way.
_GRACE_SECONDS = 2.0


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
        self._stopping = False
        self._to_send = self._run.planned - ledger.answered
        self._sent = 0
        self._book = PromptBook(self._run.prompts_file)
        self._unwritten: dict[str, str] = {}  # why a set of tools has no prompt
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
                if not self._ledger.is_answered(stored, rollout):
                    if not self._may_go_on():
                        return
                    yield stored, rollout

    async def _ask_all(self) -> None:
        if not self._to_send:
            return
        spec = self._run.spec
        await self._wait_for_turn()
        if spec.treatment.writer:
            await self._write_prompts(spec.treatment.writer)
        async with self._players() as (play, most), asyncio.TaskGroup() as pool:
            self._stage, self._started = ("", None), time.monotonic()
            # A fixed pool pulling from one generator: memory does not grow with the run.
            pending = self._unanswered()
            for _ in range(min(spec.concurrency, most or spec.concurrency, self._to_send)):
                pool.create_task(self._ask(play, pending))

    @asynccontextmanager
    async def _players(self) -> AsyncIterator[tuple[_Play, int | None]]:
        """What plays an attempt, and how many it can at once."""
        spec = self._run.spec
        if spec.executor == "ray":
            async with cluster.joined(spec) as hands:
                yield hands.play, None
            return
        async with connect.open_model(spec.model, self._set_stage) as model:
            player = episode.Player(spec, self._ledger.suite, model, self._threads)

            async def play(case: Case, rollout: int, written_prompt: str) -> tuple[Attempt, bool, None, list[str]]:
                return *await player.play(case, rollout, written_prompt), None, model.notes

            yield play, model.most_concurrent

    async def _wait_for_turn(self) -> None:
        with suppress(FcevalError):  # the other run has been deleted
            while self._run.after and folder.find(self._run.after).progress().active:
                self._set_stage("Waiting for the run before it", None)
                await asyncio.sleep(1)

    def _may_go_on(self) -> bool:
        cap = self._run.spec.max_cost
        if cap is not None and self._ledger.spent + (self._book.cost or 0) >= cap and not self._stop_reason:
            self._stop_reason = f"{COST_CAP_REACHED} (${cap:,g}); resume the run with a higher one."
        return not (self._stopping or self._stop_reason)

    async def _write_prompts(self, writer: ModelSpec) -> None:
        toolsets = {
            prompt_book.key_of(stored.case.tools): stored.offset for stored in snapshot.read(self._run.cases_file)
        }
        # A twin takes its clean run's prompts where it can, or it would also differ from it in those.
        inherited = PromptBook(folder.root() / self._run.spec.treatment.parent / "prompts.jsonl").replies
        for key in toolsets.keys() & inherited.keys() - self._book.replies.keys():
            self._book.add(key, Reply(text=inherited[key].text, cost=0))
        missing = [key for key in toolsets if key not in self._book.replies]
        pending = iter(missing)

        async def write(model: Model) -> None:
            for key in takewhile(lambda _: self._may_go_on(), pending):
                self._set_stage("Writing system prompts", len(self._book.replies) / len(toolsets))
                try:
                    reply = await model.complete(
                        prompt_book.brief(snapshot.read_at(self._run.cases_file, toolsets[key]).case.tools)
                    )
                    if not reply.text.strip():
                        raise ProviderError("It wrote nothing.")
                    self._book.add(key, reply)
                    if reply.finish == "length":
                        self._ledger.note("A written system prompt was cut off at the writer's token limit.")
                except FatalError as error:
                    raise FcevalError(f"The writer failed. {error}") from None
                except ProviderError as error:
                    self._unwritten[key] = f"The writer gave no system prompt. {error}"

        if missing:
            async with connect.open_model(writer, self._set_stage) as model, asyncio.TaskGroup() as pool:
                for _ in range(model.most_concurrent or self._run.spec.concurrency):
                    pool.create_task(write(model))

    async def _play(self, play: _Play, case: Case, rollout: int) -> _Played:
        if not self._run.spec.treatment.writer:
            return await play(case, rollout, "")
        key = prompt_book.key_of(case.tools)
        if key in self._unwritten:
            return Attempt(case.id, rollout, "generated", (), self._unwritten[key]), False, None, []
        return await play(case, rollout, self._book.replies[key].text)

    async def _ask(self, play: _Play, pending: Iterator[tuple[StoredCase, int]]) -> None:
        for stored, rollout in pending:
            attempt, fatal, outcome, notes = await self._play(play, stored.case, rollout)
            offset = self._ledger.record(attempt)
            outcome = outcome or await episode.aside(
                stored.case, self._threads, partial(self._ledger.judge, stored, attempt)
            )
            self._ledger.enter(stored, attempt, offset, outcome)
            self._sent, self._last_reply = self._sent + 1, time.monotonic()
            for note in notes:
                self._ledger.note(note)
            if fatal:
                self._stop_reason = self._stop_reason or str(attempt.error)
