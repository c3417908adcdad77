"""One attempt at one case."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TypeVar

from fceval_core.cases import Case, Message
from fceval_core.providers.base import FatalError, ProviderError, Request
from fceval_core.providers.client import Model
from fceval_core.results import Attempt, Reply
from fceval_core.runs import feedback
from fceval_core.spec import RunSpec
from fceval_core.suites import prompting
from fceval_core.suites.base import Reaction, Suite

_Result = TypeVar("_Result")


async def aside(case: Case, threads: Executor, work: Callable[[], _Result]) -> _Result:
    """A conversation's tools may take seconds, and must not hold up the other attempts."""
    return await asyncio.get_running_loop().run_in_executor(threads, work) if case.turns else work()


@dataclass(frozen=True, slots=True)
class Player:
    spec: RunSpec
    suite: Suite
    model: Model
    threads: Executor

    def _prompts(self, case: Case, written: str) -> list[Request]:
        mode, own = self.spec.model.mode, self.spec.treatment.system_prompt
        if mode == "generated":
            first, *later = [prompting.under(written, case)]
        else:
            first, *later = self.suite.prompts(case, mode, self.model.endpoint.takes_extra_tool_fields)
        if own:
            messages = [message for message in first.history if isinstance(message, Message)]
            first = replace(first, history=prompting.with_system_prompt(own, messages).history)
        return [first, *later]

    def _react(self, case: Case, so_far: Attempt) -> Reaction:
        if case.is_episode:
            return self.suite.react(case, so_far)
        may_retry = len(so_far.turns[0]) < self.spec.treatment.max_turns
        objections = (
            feedback.on(so_far.reply, self.suite.checked_tools(case, so_far.mode), so_far.mode) if may_retry else ()
        )
        return Reaction(objections, "ask again" if objections else "end")

    async def play(self, case: Case, rollout: int, written_prompt: str = "") -> tuple[Attempt, bool]:
        """The attempt, and whether its error is one that should stop the run."""
        history: list[Message | Reply] = []
        turns: list[list[Reply]] = []

        def so_far(error: str | None = None) -> Attempt:
            return Attempt(case.id, rollout, self.spec.model.mode, tuple(map(tuple, turns)), error)

        for prompt in self._prompts(case, written_prompt):
            history += prompt.history
            turns.append([])
            then = "ask again"
            while then == "ask again":
                try:
                    reply = await self.model.complete(Request(tuple(history), prompt.tools), rollout)
                except ProviderError as error:
                    turns[-1] += filter(None, [error.reply])
                    return so_far(str(error)), isinstance(error, FatalError)
                turns[-1].append(reply)
                reaction = await aside(case, self.threads, lambda: self._react(case, so_far()))
                history += [reply, *reaction.messages]
                then = reaction.then
            if then == "end":
                break
        return so_far(), False
