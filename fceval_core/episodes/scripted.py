"""Scripted tool results. A chain's steps say what each tool returns, so that one result can feed the next call."""

import json
from dataclasses import dataclass, replace
from typing import Literal

from fceval_core import scoring
from fceval_core.episodes import prompting
from fceval_core.episodes.harness import Reaction
from fceval_core.jsontext import Json
from fceval_core.model.case import Call, Case
from fceval_core.model.judgement import Consultation
from fceval_core.model.rules import NO_RULES, Rules
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode, Reply
from fceval_core.model.verdict import Verdict
from fceval_core.parsing import read_calls
from fceval_core.scoring.pairing import Toolbox
from fceval_core.scoring.rules import for_case, is_look_up, only_looks_up, under_rules

_SPARE_REPLIES = 3  # beyond one for each step: to recover from a slip, and to answer
MOST_LOOK_UPS = 3  # replies that only look things up, and are answered at no cost
_NOTHING_MORE = {"result": "ok"}  # what a look-up gets back if the rules do not say


@dataclass(frozen=True, slots=True, kw_only=True)
class AnsweredCall:
    call: Call
    # again: a look-up that was made before, or that the rules make free.
    # stray: wrong, but it changes nothing. harmful: wrong, and it does.
    kind: Literal["right", "again", "stray", "harmful"]
    result: str
    step: int  # the position of the step that it made, or of the one that was next


def result_text(result: Json) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def look_up_result(call: Call, toolbox: Toolbox, rules: Rules) -> str:
    problem = toolbox.problem(call)
    return result_text(_invalid(problem) if problem else rules.returns.get(call.name, _NOTHING_MORE))


def _invalid(problem: str) -> Json:
    return {"error": "invalid_call", "message": problem}


def calls_of(case: Case, reply: Reply, mode: Mode) -> tuple[Call, ...]:
    return reply.calls or (read_calls(reply.text, case.tools) if mode != "native" else ())


class ChainProgress:
    """How far the calls of an attempt get along a chain, and what each of them returns."""

    def __init__(self, case: Case, attempt: Attempt, options: ScoringOptions) -> None:
        self._rules = for_case(options.rules, case)
        self._case = under_rules(case, options.rules)
        # The tools compare strings and numbers the same in every run, or a stored one could not be judged again.
        plain = ScoringOptions()
        leniency = replace(NO_RULES, unlisted_optional=options.rules.unlisted_optional)
        self.options = replace(options, exact_strings=plain.exact_strings, tolerance=plain.tolerance, rules=leniency)
        self._toolbox = Toolbox(case.tools, plain)
        self.steps_done: list[int] = []
        self.answered: list[AnsweredCall] = []
        self.consulted: list[Consultation] = []
        self.harmful_call: AnsweredCall | None = None
        for call in (call for reply in attempt.replies() for call in calls_of(case, reply, attempt.mode)):
            self.answered.append(self._answer(call))
            if self.answered[-1].kind == "harmful":
                self.harmful_call = self.answered[-1]
                break
        replies = [calls_of(case, reply, attempt.mode) for reply in attempt.replies()]
        free = min(MOST_LOOK_UPS, sum(only_looks_up(calls, case, self._rules) for calls in replies))
        self.is_over = self.harmful_call is not None or len(replies) - free >= len(case.steps) + _SPARE_REPLIES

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
        return scoring.judge(replace(self._case, answers=(self._case.steps[step].call,)), made, self.options)

    def _is_early(self, step: int) -> bool:
        """Acting before the look-ups that it rests on is a guess, however lucky."""
        steps, read_only = self._case.steps, self._case.read_only
        if steps[step].call.name in read_only and step < len(steps) - 1:
            return False
        return any(at < step and (not read_only or steps[at].call.name in read_only) for at in self.steps_left)

    def _steps_that_fit(self, call: Call) -> list[int]:
        """A step that is still to be made, and that fits without asking anyone, spares the questions about the rest."""
        named = (at for at, step in enumerate(self._case.steps) if step.call.name == call.name)
        verdicts = {at: self.judge_step(at, [call]) for at in named}
        for at, verdict in verdicts.items():
            if at not in self.steps_done and verdict.strict and not verdict.consulted:
                return [at]
        fitting = []
        for at in sorted(verdicts, key=lambda at: at in self.steps_done):
            self.consulted += verdicts[at].consulted
            if verdicts[at].strict:
                fitting.append(at)
                if at not in self.steps_done:
                    break
        return fitting

    def _answer(self, call: Call) -> AnsweredCall:
        steps, fitting = self._case.steps, self._steps_that_fit(call)
        fresh = next((at for at in fitting if at not in self.steps_done), None)
        if fresh is not None and self._is_early(fresh):
            fitting = []
        elif fresh is not None:
            self.steps_done.append(fresh)
            return AnsweredCall(call=call, kind="right", result=result_text(steps[fresh].returns), step=fresh)
        is_free = is_look_up(call, self._case, self._rules)
        harmless = is_free or call.name in self._case.read_only
        if fitting and (harmless or steps[fitting[-1]].fails):
            return AnsweredCall(
                call=call, kind="again", result=result_text(steps[fitting[-1]].returns), step=fitting[-1]
            )
        if is_free and all(steps[at].call.name != call.name for at in self.steps_left):
            result = look_up_result(call, self._toolbox, self._rules)
            return AnsweredCall(call=call, kind="again", result=result, step=self.next_step)
        problem = self._toolbox.problem(call)
        if call.name in (*self._case.forbidden, *self._rules.forbidden) or not (problem or harmless):
            return AnsweredCall(call=call, kind="harmful", result="(the chain ends here)", step=self.next_step)
        refusal = _invalid(problem) if problem else {"error": "not_found"}
        return AnsweredCall(call=call, kind="stray", result=result_text(refusal), step=self.next_step)


class ScriptedResults:
    """The `ToolEnvironment` of chains."""

    def react(self, case: Case, so_far: Attempt, options: ScoringOptions) -> Reaction:
        made = calls_of(case, so_far.reply, so_far.mode) if case.steps else ()
        if not made:
            return Reaction()
        try:
            progress = ChainProgress(case, so_far, options)
        except scoring.UnscorableError:  # the attempt's row will say why
            return Reaction(then="end")
        if progress.is_over:
            return Reaction(then="end")
        returned = prompting.results(so_far.reply, [each.result for each in progress.answered[-len(made) :]])
        return Reaction(messages=returned, then="ask again")
