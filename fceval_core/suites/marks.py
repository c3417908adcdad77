"""What is settled last about any verdict: whether it is critical, rests on the judge, or has to wait."""

from dataclasses import replace

from fceval_core.episodes.scripted import calls_of
from fceval_core.model.case import Case
from fceval_core.model.judgement import CheckQuestion
from fceval_core.model.rules import Rules
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Cause, Fault, Figure, Finding, Mark, Verdict
from fceval_core.scoring.rules import for_case
from fceval_core.scoring.wording import as_sentence


def with_forbidden_calls(verdict: Verdict, case: Case, attempt: Attempt, rules: Rules) -> Verdict:
    """In any of its replies: a call that was taken back after feedback had still been made."""
    forbidden = for_case(rules, case).forbidden
    made = (*verdict.calls, *(call for reply in attempt.replies() for call in calls_of(case, reply, attempt.mode)))
    called = next((call.name for call in made if call.name in forbidden), None)
    if called is None or verdict.strict is None:
        return verdict
    sentence = f"called {called}, which is forbidden"
    pairs_of_it = (
        at for at, (_, made_at) in enumerate(verdict.pairs) if made_at is not None and made[made_at].name == called
    )
    finding = Finding(
        pair=next(pairs_of_it, 0),
        tool=called,
        fault=Fault.UNEXPECTED_CALL,
        bucket="selection",
        note="forbidden",
        sentence=sentence,
        turn=next((each.turn for each in verdict.findings if each.tool == called), None),
        cause=Cause.FORBIDDEN,
    )
    others = (each for each in verdict.findings if not (each.tool == called and each.fault == Fault.UNEXPECTED_CALL))
    zeroed = replace(
        verdict,
        function=0,
        parameters=0,
        validity=0,
        reason=as_sentence(sentence),
        findings=tuple(others),
        figures=verdict.figures | {Mark.CRITICAL: 1.0},
    )
    return zeroed.failed_for(finding)


def settled(verdict: Verdict, case: Case) -> Verdict:
    if case.critical:
        verdict = replace(verdict, figures=verdict.figures | {Mark.CRITICAL: 1.0})
    if not verdict.consulted or not verdict.strict:
        return verdict
    if verdict.open_questions:
        return _pending(verdict)
    if any(each.rests_on_judge for each in verdict.consulted):
        return replace(verdict, figures=verdict.figures | {Mark.RESTS_ON_JUDGE: 1.0})
    return verdict


def _pending(verdict: Verdict) -> Verdict:
    """It passes if every open question is answered with yes, so nothing can be said yet."""
    question = verdict.open_questions[0]
    if isinstance(question, CheckQuestion):
        reason = f"Waiting for the check {question.name}."
    else:
        reason = f"Waiting for the judge to compare the {question.argument}."
    measures = {name: value for name, value in verdict.figures.items() if name not in list(Figure)}
    return replace(
        verdict,
        passed=verdict.passed and verdict.is_official,
        strict=None,
        reason=reason,
        difference="",
        figures=measures | {Mark.PENDING: 1.0},
    )
