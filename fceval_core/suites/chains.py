"""The verdict on a chain: whether the model made each of its steps, and where it went wrong if not."""

from dataclasses import replace

from fceval_core import scoring
from fceval_core.episodes.scripted import ChainProgress, calls_of, result_text
from fceval_core.model.case import Case
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Cause, Fault, Figure, Finding, TurnReport, Verdict
from fceval_core.scoring.wording import as_sentence

_LONGEST_SAID = 2000  # characters


def _findings(case: Case, attempt: Attempt, progress: ChainProgress) -> list[Finding]:
    """What broke the chain."""
    last = progress.harmful_call or (progress.answered[-1] if progress.answered else None)
    step = progress.harmful_call.step if progress.harmful_call else progress.next_step
    name = case.steps[progress.next_step].call.name
    if last and last.kind in ("stray", "harmful"):
        found = [each for each in progress.judge_step(step, [last.call]).findings if each.fault]
        if (step in progress.steps_done and last.call.readable) or not found:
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
        found = list(scoring.judge_reply(expecting, attempt.reply, "native", progress.options).findings)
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


def judge(case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
    progress = ChainProgress(case, attempt, options)
    passed = not progress.harmful_call and not progress.steps_left
    findings = [] if passed else _findings(case, attempt, progress)
    broke_at = findings[0].turn if findings else None
    problem = as_sentence(findings[0].sentence) if findings else ""
    counted = [each for each in progress.answered if each.kind != "again"]
    figures: dict[str, float] = {
        Figure.CHAIN_SUCCESS: passed,
        Figure.CHAIN_RIGHT_CALLS: len(progress.steps_done),
        # Stopping short counts as one wrong call: the one that was not made.
        Figure.CHAIN_CALLS: len(counted) + any(each.fault == Fault.MISSING_CALL for each in findings),
    }
    if broke_at is not None:
        figures[f"{Figure.CHAIN_BROKE_AT}{broke_at + 1}"] = 1
    if any(case.steps[at].fails for at in progress.steps_done if at < len(case.steps) - 1):
        figures[Figure.CHAIN_GAVE_UP] = any(each.cause == Cause.GAVE_UP for each in findings)
    last = len(case.steps) - 1 if broke_at is None else max([broke_at, *(each.step for each in progress.answered)])
    said = "" if calls_of(case, attempt.reply, attempt.mode) else attempt.reply.text.strip()
    reports = tuple(
        TurnReport(
            made=[(each.call.written(), each.result) for each in progress.answered if each.step == at],
            expected_results=[result_text(case.steps[at].returns)],
            said=said[:_LONGEST_SAID] if at == last else "",
            problem=problem if at == broke_at else "",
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
        calls=tuple(each.call for each in progress.answered),
        findings=tuple(findings),
        figures={name: float(value) for name, value in figures.items()},
        turns=reports,
        consulted=tuple(progress.consulted),
    )
