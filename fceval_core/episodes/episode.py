"""One attempt at one case, played a request at a time, so that each reply is recorded before the next is sent."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TypeVar

from fceval_core.episodes import feedback, prompting
from fceval_core.episodes.harness import Harness, Reaction
from fceval_core.model.case import Case, Message
from fceval_core.model.spec import RunSpec
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.model.verdict import Verdict
from fceval_core.providers.base import FatalError, ProviderError, Request
from fceval_core.providers.client import Model

_Result = TypeVar("_Result")


async def aside(case: Case, threads: Executor, work: Callable[[], _Result]) -> _Result:
    """A conversation's tools may take seconds, and must not hold up the other attempts."""
    return await asyncio.get_running_loop().run_in_executor(threads, work) if case.turns else work()


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """An attempt that is to be made."""

    case: Case
    rollout: int
    written_prompt: str = ""  # in generated mode
    recorded: tuple[Reply, ...] = ()  # paid for before the run last stopped, and so not asked for again


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """How far an attempt has got."""

    attempt: Attempt
    next_request: Request | None = None  # None once the attempt has ended
    later_turns: tuple[Request, ...] = ()  # the messages that open each, and the tools then on offer


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """What came of one request."""

    episode: Episode
    reply: Reply | None = None  # the new one; after an error, whatever was received
    may_be_billed: bool = False  # it errored, but the model did its work, or may have
    is_fatal: bool = False  # the attempt's error should stop the run
    notes: tuple[str, ...] = ()
    outcome: Verdict | str | None = None  # if the attempt has ended, and was judged where it was played


def _with_reply(attempt: Attempt, reply: Reply) -> Attempt:
    return replace(attempt, turns=(*attempt.turns[:-1], (*attempt.turns[-1], reply)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Player:
    spec: RunSpec
    harness: Harness
    model: Model
    threads: Executor

    async def step(self, task: Task, episode: Episode | None) -> Step:
        """Send the attempt's next request. `episode` is what the last step returned, or None for the first."""
        episode = episode or await self._begin(task)
        if episode.next_request is None:  # the recorded replies were enough
            return Step(episode=episode)
        try:
            reply = await self.model.complete(
                episode.next_request, task.rollout, is_capped=self.spec.max_cost is not None
            )
        except ProviderError as error:
            attempt = _with_reply(episode.attempt, error.reply) if error.reply else episode.attempt
            return Step(
                episode=Episode(attempt=replace(attempt, error=str(error))),
                reply=error.reply,
                may_be_billed=error.may_be_billed,
                is_fatal=isinstance(error, FatalError),
                notes=tuple(self.model.notes),
            )
        return Step(episode=await self._follow(task.case, episode, reply), reply=reply, notes=tuple(self.model.notes))

    async def _begin(self, task: Task) -> Episode:
        first, *later = self._prompts(task.case, task.written_prompt)
        attempt = Attempt(case_id=task.case.id, rollout=task.rollout, mode=self.spec.model.mode, turns=((),))
        episode = Episode(attempt=attempt, next_request=first, later_turns=tuple(later))
        for reply in task.recorded:
            episode = await self._follow(task.case, episode, reply)
        return episode

    async def _follow(self, case: Case, episode: Episode, reply: Reply) -> Episode:
        """The episode after `reply`: its tools are run, and the next request is made ready."""
        attempt, asked = _with_reply(episode.attempt, reply), episode.next_request
        if asked is None:
            return Episode(attempt=attempt)
        reaction = await aside(case, self.threads, lambda: self._react(case, attempt))
        history = (*asked.history, reply, *reaction.messages)
        if reaction.then == "ask again":
            return replace(episode, attempt=attempt, next_request=Request(history=history, tools=asked.tools))
        if reaction.then == "end" or not episode.later_turns:
            return Episode(attempt=attempt)
        turn = episode.later_turns[0]
        return Episode(
            attempt=replace(attempt, turns=(*attempt.turns, ())),
            next_request=Request(history=(*history, *turn.history), tools=turn.tools),
            later_turns=episode.later_turns[1:],
        )

    def _prompts(self, case: Case, written: str) -> list[Request]:
        mode, own = self.spec.model.mode, self.spec.treatment.system_prompt
        if mode == "generated":
            first, *later = [prompting.with_written_prompt(written, case)]
        else:
            first, *later = self.harness.prompter.prompts(case, mode, self.model.endpoint.takes_extra_tool_fields)
        if own:
            messages = [message for message in first.history if isinstance(message, Message)]
            first = replace(first, history=prompting.with_system_prompt(own, messages).history)
        return [first, *later]

    def _react(self, case: Case, so_far: Attempt) -> Reaction:
        if case.is_episode:
            return self.harness.environment.react(case, so_far)
        may_retry = len(so_far.turns[0]) < self.spec.treatment.max_turns
        objections = (
            feedback.on(so_far.reply, self.harness.prompter.checked_tools(case, so_far.mode), so_far.mode)
            if may_retry
            else ()
        )
        return Reaction(messages=objections, then="ask again" if objections else "end")
