"""Episodes played and judged on a Ray cluster. Only the driver writes to the run."""

import asyncio
import logging
import math
import os
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from fceval_core.episodes import episode
from fceval_core.episodes.episode import Episode, Step, Task
from fceval_core.errors import FcevalError, first_line
from fceval_core.model.spec import RunSpec
from fceval_core.model.transcript import Attempt
from fceval_core.providers import connect, endpoints
from fceval_core.providers.client import Model
from fceval_core.providers.endpoints import Endpoint
from fceval_core.providers.prices import Pricer
from fceval_core.store.ledger import outcome_of
from fceval_core.suites import open_suite

_MOST_DEATHS = 3  # of workers under one attempt
_RESTART_SECONDS = 120


def check(spec: RunSpec) -> None:
    if find_spec("ray") is None:
        raise FcevalError("Ray is not installed; install fceval with its extra [ray], here and on every node.")
    if connect.is_local(spec.model.name):
        raise FcevalError("The embedded model runs in one process; serve it, or leave out --executor ray.")


class _Hand:
    """One Ray worker. It is given everything, as a node has neither the driver's store nor its keys."""

    def __init__(self, spec: RunSpec, endpoint: Endpoint, key: str | None, price: Pricer) -> None:
        self._spec, self._model = (
            spec,
            partial(Model, endpoint, endpoints.split(spec.model.name)[1], key=key, spec=spec.model, price=price),
        )
        self._suite = open_suite(spec.selection.suite, spec.selection.arguments)
        self._player: episode.Player | None = None

    async def is_up(self) -> bool:
        return True

    async def step(self, task: Task, so_far: Episode | None) -> Step:
        spec = self._spec
        if self._player is None:  # inside the actor's own event loop
            self._player = episode.Player(
                spec=spec, harness=self._suite.harness, model=self._model(), threads=ThreadPoolExecutor(8)
            )
        player = self._player
        step = await player.step(task, so_far)
        if not step.episode.has_ended:
            return step
        judge = partial(outcome_of, self._suite, spec, task.case, step.episode.attempt)
        return replace(step, outcome=await episode.aside(task.case, player.threads, judge))


async def _restart_of(hand: Any) -> None:
    """Until a worker is back, every call to it fails at once, and would be taken for another death."""
    from ray.exceptions import RayActorError

    with suppress(TimeoutError):
        async with asyncio.timeout(_RESTART_SECONDS):
            while True:
                with suppress(RayActorError):
                    await hand.is_up.remote()
                    return
                await asyncio.sleep(0.5)


class Cluster:
    def __init__(self, hands: list[Any], spec: RunSpec) -> None:
        self._hands, self._spec = hands, spec
        self._load = [0] * len(hands)

    async def step(self, task: Task, so_far: Episode | None) -> Step:
        """A request that dies with its worker was never recorded, and is made again."""
        from ray.exceptions import RayActorError, RayError

        for _ in range(_MOST_DEATHS):
            at = self._load.index(min(self._load))
            self._load[at] += 1
            try:
                step: Step = await self._hands[at].step.remote(task, so_far)
                return step
            except RayActorError:
                await _restart_of(self._hands[at])
            except RayError as error:
                raise FcevalError(f"A Ray worker failed ({first_line(getattr(error, 'cause', error))}).") from None
            finally:
                self._load[at] -= 1
        reason = f"Its Ray worker died {_MOST_DEATHS} times."
        attempt = Attempt(
            case_id=task.case.id, rollout=task.rollout, mode=self._spec.model.mode, turns=(), error=reason
        )
        return Step(episode=Episode(attempt=attempt))


def _share(spec: RunSpec, hands: int, number: int) -> RunSpec:
    """Nodes have no file in common, so each worker keeps to its part of the limits."""
    model = spec.model
    requests, tokens = (limit and max(1, limit // hands) for limit in (model.requests_a_minute, model.tokens_a_minute))
    return replace(
        spec,
        model=replace(model, requests_a_minute=requests, tokens_a_minute=tokens, launch=f"{model.launch}-{number}"),
    )


@asynccontextmanager
async def joined(spec: RunSpec) -> AsyncIterator[Cluster]:
    check(spec)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    endpoint = endpoints.resolve(spec.model)
    given = endpoint, endpoints.key_for(endpoint), connect.pricer(spec.model)
    joins = not ray.is_initialized()
    try:
        if joins:
            ray.init(os.environ.get("RAY_ADDRESS") or "auto", log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise FcevalError(
            f"No Ray cluster was found ({first_line(error, 120)}); start one, or set RAY_ADDRESS."
        ) from None
    count = max(1, min(int(ray.available_resources().get("CPU", 1)), spec.concurrency))
    actor: Any = ray.remote(_Hand)
    hand = actor.options(num_cpus=1, max_restarts=-1, max_concurrency=math.ceil(spec.concurrency / count) + 1)
    hands = [hand.remote(_share(spec, count, number), *given) for number in range(count)]
    try:
        with redirect_stdout(sys.stderr):  # where Ray would tell of a dead worker
            yield Cluster(hands, spec)
    finally:
        for each in hands:
            ray.kill(each)
        if joins:
            ray.shutdown()
