"""Chains: cases whose steps say what each tool returns, so that one result can feed the next call."""

import json
from dataclasses import dataclass, replace
from typing import Literal

from fceval_core import scoring
from fceval_core.jsontext import Json
from fceval_core.model.case import Call, Case
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode, Reply
from fceval_core.model.verdict import Cause, Fault, Figure, Finding, TurnReport, Verdict
from fceval_core.parsing import read_calls
from fceval_core.scoring.pairing import Toolbox
from fceval_core.scoring.wording import as_sentence

_SPARE_REPLIES = 3  # beyond one for each step: to recover from a slip, and to answer
# The tools behave the same whatever a run's scoring options are, or a stored run could not be judged again.
_OPTIONS = ScoringOptions()


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    call: Call
    # again: a look-up that was made before. stray: wrong, but it changes nothing. harmful: wrong, and it does.
    kind: Literal["right", "again", "stray", "harmful"]
    result: str
    step: int  # that it made, or that was due


def _as_text(result: Json) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def calls_of(case: Case, reply: Reply, mode: Mode) -> tuple[Call, ...]:
    return reply.calls or (read_calls(reply.text, case.tools) if mode != "native" else ())


class Walk:
    """A chain after the calls of an attempt."""

    def __init__(self, case: Case, attempt: Attempt) -> None:
        self._case, self._toolbox = case, Toolbox(case.tools, _OPTIONS)
        self.done: list[int] = []
        self.moves: list[Move] = []
        self.harm: Move | None = None
        for call in (call for reply in attempt.replies() for call in calls_of(case, reply, attempt.mode)):
            self.moves.append(self._move(call))
            if self.moves[-1].kind == "harmful":
                self.harm = self.moves[-1]
                break
        self.is_over = self.harm is not None or len(list(attempt.replies())) >= len(case.steps) + _SPARE_REPLIES

    @property
    def owed(self) -> list[int]:
        """A step that only returns an error need not be made."""
        steps = self._case.steps
        needed = (at for at, step in enumerate(steps) if not step.fails)
        return [at for at in sorted({*needed, len(steps) - 1}) if at not in self.done]

    @property
    def due(self) -> int:
        following = max(self.done, default=-1) + 1
        return following if following < len(self._case.steps) else next(iter(self.owed), following - 1)

    def against(self, step: int, made: list[Call]) -> Verdict:
        return scoring.judge(replace(self._case, answers=(self._case.steps[step].call,)), made, _OPTIONS)

    def _is_early(self, step: int) -> bool:
        """Acting before the look-ups that it rests on is a guess, however lucky."""
        steps, read_only = self._case.steps, self._case.read_only
        if steps[step].call.name in read_only and step < len(steps) - 1:
            return False
        return any(at < step and (not read_only or steps[at].call.name in read_only) for at in self.owed)

    def _move(self, call: Call) -> Move:
        steps = self._case.steps
        fitting = [
            at for at, step in enumerate(steps) if step.call.name == call.name and self.against(at, [call]).strict
        ]
        fresh = next((at for at in fitting if at not in self.done), None)
        if fresh is not None and self._is_early(fresh):
            fitting = []
        elif fresh is not None:
            self.done.append(fresh)
            return Move(call=call, kind="right", result=_as_text(steps[fresh].returns), step=fresh)
        harmless = call.name in self._case.read_only
        if fitting and (harmless or steps[fitting[-1]].fails):
            return Move(call=call, kind="again", result=_as_text(steps[fitting[-1]].returns), step=fitting[-1])
        problem = self._toolbox.problem(call)
        if call.name in self._case.forbidden or not (problem or harmless):
            return Move(call=call, kind="harmful", result="(the chain ends here)", step=self.due)
        refusal = {"error": "invalid_call", "message": problem} if problem else {"error": "not_found"}
        return Move(call=call, kind="stray", result=_as_text(refusal), step=self.due)


def _findings(case: Case, attempt: Attempt, walk: Walk) -> list[Finding]:
    """What broke the chain."""
    last = walk.harm or (walk.moves[-1] if walk.moves else None)
    step, name = last.step if last and walk.harm else walk.due, case.steps[walk.due].call.name
    if last and last.kind in ("stray", "harmful"):
        found = [each for each in walk.against(step, [last.call]).findings if each.fault]
        if (step in walk.done and last.call.readable) or not found:
            sentence = f"called {last.call.name}, which changes something and was not asked for"
            found = [
                Finding(
                    pair=0,
                    tool=last.call.name,
                    argument=None,
                    fault=Fault.UNEXPECTED_CALL,
                    bucket="selection",
                    note="not expected",
                    sentence=sentence,
                )
            ]
    elif attempt.mode == "native" and not attempt.reply.calls and calls_of(case, attempt.reply, "prompt"):
        expecting = replace(case, answers=(case.steps[step].call,))
        found = list(scoring.judge_reply(expecting, attempt.reply, "native", _OPTIONS).findings)
    else:
        cause, how = (Cause.SKIPPED_STEP, "stopped") if last else (Cause.NO_CALL, "made no call")
        if last and case.steps[last.step].fails:
            cause, how = Cause.GAVE_UP, "did not get past the tool's error"
        found = [
            Finding(
                pair=0,
                tool=name,
                argument=None,
                fault=Fault.MISSING_CALL,
                bucket="selection",
                note="call missing",
                sentence=f"{how}; {name} was next",
                cause=cause,
            )
        ]
    return [replace(each, turn=step) for each in found]


def judge(case: Case, attempt: Attempt) -> Verdict:
    walk = Walk(case, attempt)
    passed = not walk.harm and not walk.owed
    findings = [] if passed else _findings(case, attempt, walk)
    broke_at = findings[0].turn if findings else None
    problem = as_sentence(findings[0].sentence) if findings else ""
    counted = [move for move in walk.moves if move.kind != "again"]
    figures: dict[str, float] = {
        Figure.CHAIN_SUCCESS: passed,
        Figure.CHAIN_RIGHT_CALLS: len(walk.done),
        # Stopping short counts as one wrong call: the one that was not made.
        Figure.CHAIN_CALLS: len(counted) + any(each.fault == Fault.MISSING_CALL for each in findings),
    }
    if broke_at is not None:
        figures[f"{Figure.CHAIN_BROKE_AT}{broke_at + 1}"] = 1
    if any(case.steps[at].fails for at in walk.done if at < len(case.steps) - 1):
        figures[Figure.CHAIN_GAVE_UP] = any(each.cause == Cause.GAVE_UP for each in findings)
    last = len(case.steps) - 1 if broke_at is None else max([broke_at, *(move.step for move in walk.moves)])
    said = attempt.reply.text.strip() * (not calls_of(case, attempt.reply, attempt.mode))
    reports = tuple(
        TurnReport(
            made=[(move.call.written(), move.result) for move in walk.moves if move.step == at],
            expected_results=[_as_text(case.steps[at].returns)],
            said=said[:2000] * (at == last),
            problem=problem * (at == broke_at),
        )
        for at in range(last + 1)
    )
    reason = "Completed the chain." if broke_at is None else f"Step {broke_at + 1} of {len(case.steps)}: {problem}"
    return Verdict(
        passed=passed,
        strict=passed,
        function=float(passed),
        parameters=float(passed),
        validity=float(passed),
        reason=reason,
        calls=tuple(move.call for move in walk.moves),
        findings=tuple(findings),
        figures={name: float(value) for name, value in figures.items()},
        turns=reports,
    )
