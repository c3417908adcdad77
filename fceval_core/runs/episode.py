"""One attempt at one case."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

from fceval_core.cases import Case, Message
from fceval_core.providers.base import FatalError, ProviderError, Request
from fceval_core.providers.client import Model
from fceval_core.results import Attempt, Mode, Reply
from fceval_core.suites.base import Suite

_Result = TypeVar("_Result")


async def aside(case: Case, threads: Executor, work: Callable[[], _Result]) -> _Result:
    """A conversation's tools may take seconds, and must not hold up the other attempts."""
    return await asyncio.get_running_loop().run_in_executor(threads, work) if case.turns else work()


async def play(
    suite: Suite, case: Case, rollout: int, model: Model, mode: Mode, threads: Executor
) -> tuple[Attempt, bool]:
    """The attempt, and whether its error is one that should stop the run."""
    history: list[Message | Reply] = []
    turns: list[list[Reply]] = []

    def so_far(error: str | None = None) -> Attempt:
        return Attempt(case.id, rollout, mode, tuple(map(tuple, turns)), error)

    for prompt in suite.prompts(case, mode, model.endpoint.takes_extra_tool_fields):
        history += prompt.history
        turns.append([])
        then = "ask again"
        while then == "ask again":
            try:
                reply = await model.complete(Request(tuple(history), prompt.tools))
            except ProviderError as error:
                turns[-1] += filter(None, [error.reply])
                return so_far(str(error)), isinstance(error, FatalError)
            turns[-1].append(reply)
            reaction = await aside(case, threads, lambda: suite.react(case, so_far()))
            history += [reply, *reaction.messages]
            then = reaction.then
        if then == "end":
            break
    return so_far(), False
