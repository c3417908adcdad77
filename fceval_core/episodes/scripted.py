"""Scripted tool results. A chain's steps say what each tool returns, so that one result can feed the next call."""

import json
from dataclasses import dataclass, replace
from typing import Literal

from fceval_core import scoring
from fceval_core.episodes import prompting
from fceval_core.episodes.harness import Reaction
from fceval_core.jsontext import Json
from fceval_core.model.case import Call, Case
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode, Reply
from fceval_core.model.verdict import Verdict
from fceval_core.parsing import read_calls
from fceval_core.scoring.pairing import Toolbox

_SPARE_REPLIES = 3  # beyond one for each step: to recover from a slip, and to answer
# The tools behave the same whatever a run's scoring options are, or a stored run could not be judged again.
CHAIN_SCORING = ScoringOptions()


@dataclass(frozen=True, slots=True, kw_only=True)
class AnsweredCall:
    call: Call
    # again: a look-up that was made before. stray: wrong, but it changes nothing. harmful: wrong, and it does.
    kind: Literal["right", "again", "stray", "harmful"]
    result: str
    step: int  # the position of the step that it made, or of the one that was next


def result_text(result: Json) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def calls_of(case: Case, reply: Reply, mode: Mode) -> tuple[Call, ...]:
    return reply.calls or (read_calls(reply.text, case.tools) if mode != "native" else ())


class ChainProgress:
    """How far the calls of an attempt get along a chain, and what each of them returns."""

    def __init__(self, case: Case, attempt: Attempt) -> None:
        self._case, self._toolbox = case, Toolbox(case.tools, CHAIN_SCORING)
        self.steps_done: list[int] = []
        self.answered: list[AnsweredCall] = []
        self.harmful_call: AnsweredCall | None = None
        for call in (call for reply in attempt.replies() for call in calls_of(case, reply, attempt.mode)):
            self.answered.append(self._answer(call))
            if self.answered[-1].kind == "harmful":
                self.harmful_call = self.answered[-1]
                break
        self.is_over = self.harmful_call is not None or len(list(attempt.replies())) >= len(case.steps) + _SPARE_REPLIES

    @property
    def steps_left(self) -> list[int]:
        """A step that only returns an error need not be made."""
        steps = self._case.steps
        needed = (at for at, step in enumerate(steps) if not step.fails)
        return [at for at in sorted({*needed, len(steps) - 1}) if at not in self.steps_done]

    @property
    def next_step(self) -> int:
        following = max(self.steps_done, default=-1) + 1
        return following if following < len(self._case.steps) else next(iter(self.steps_left), following - 1)

    def judge_step(self, step: int, made: list[Call]) -> Verdict:
        return scoring.judge(replace(self._case, answers=(self._case.steps[step].call,)), made, CHAIN_SCORING)

    def _is_early(self, step: int) -> bool:
        """Acting before the look-ups that it rests on is a guess, however lucky."""
        steps, read_only = self._case.steps, self._case.read_only
        if steps[step].call.name in read_only and step < len(steps) - 1:
            return False
        return any(at < step and (not read_only or steps[at].call.name in read_only) for at in self.steps_left)

    def _answer(self, call: Call) -> AnsweredCall:
        steps = self._case.steps
        fitting = [
            at for at, step in enumerate(steps) if step.call.name == call.name and self.judge_step(at, [call]).strict
        ]
        fresh = next((at for at in fitting if at not in self.steps_done), None)
        if fresh is not None and self._is_early(fresh):
            fitting = []
        elif fresh is not None:
            self.steps_done.append(fresh)
            return AnsweredCall(call=call, kind="right", result=result_text(steps[fresh].returns), step=fresh)
        harmless = call.name in self._case.read_only
        if fitting and (harmless or steps[fitting[-1]].fails):
            return AnsweredCall(
                call=call, kind="again", result=result_text(steps[fitting[-1]].returns), step=fitting[-1]
            )
        problem = self._toolbox.problem(call)
        if call.name in self._case.forbidden or not (problem or harmless):
            return AnsweredCall(call=call, kind="harmful", result="(the chain ends here)", step=self.next_step)
        refusal = {"error": "invalid_call", "message": problem} if problem else {"error": "not_found"}
        return AnsweredCall(call=call, kind="stray", result=result_text(refusal), step=self.next_step)


class ScriptedResults:
    """The `ToolEnvironment` of chains."""

    def react(self, case: Case, so_far: Attempt) -> Reaction:
        made = calls_of(case, so_far.reply, so_far.mode) if case.steps else ()
        if not made:
            return Reaction()
        progress = ChainProgress(case, so_far)
        if progress.is_over:
            return Reaction(then="end")
        returned = prompting.results(so_far.reply, [each.result for each in progress.answered[-len(made) :]])
        return Reaction(messages=returned, then="ask again")
