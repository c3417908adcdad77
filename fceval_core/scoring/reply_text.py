"""What a case asks of the text of the last reply."""

from dataclasses import replace

from fceval_core.jsontext import show
from fceval_core.model.case import Case
from fceval_core.model.in_words import matcher_in_words
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.truth import conditions_of, may_be_left_out
from fceval_core.model.verdict import Cause, Fault, Finding, Verdict
from fceval_core.parsing.formats.thinking import without_thinking
from fceval_core.scoring import matchers, wording
from fceval_core.scoring.matchers import Context, Subject


def checked(verdict: Verdict, case: Case, text: str, options: ScoringOptions) -> Verdict:
    """The verdict on the calls, with that on the text added."""
    if case.reply is None or verdict.strict is None:
        return verdict
    subject = Subject(request=case.conversation, tool="", arguments={}, consulted=[])
    sentence = _objection(case, without_thinking(text).strip(), subject, options)
    verdict = replace(verdict, consulted=(*verdict.consulted, *subject.consulted))
    if sentence is None:
        return verdict
    finding = Finding(
        pair=0,
        tool="",
        fault=Fault.PARAMETER_VALUE_MISMATCH,
        bucket="argument",
        note="wrong reply",
        sentence=sentence,
        turn=len(case.steps) - 1 if case.steps else None,
        cause=Cause.WRONG_REPLY,
    )
    if verdict.strict:
        verdict = replace(verdict, parameters=0, reason=wording.as_sentence(sentence))
    return verdict.failed_for(finding)


def _objection(case: Case, text: str, subject: Subject, options: ScoringOptions) -> str | None:
    """A sentence with no subject; None if the text is right."""
    conditions = conditions_of(case.reply)
    wanted = f"a reply that {matcher_in_words(case.reply)}" if conditions else "a reply in words"
    if not text:
        # Saying nothing is a way of not saying a thing.
        is_allowed = may_be_left_out(case.reply) or conditions.keys() == {"excludes"}
        return None if is_allowed else f"said nothing; expected {wanted}"
    context = Context(
        subject=subject,
        options=options,
        argument=None,
        place="reply",
        description="What the assistant says to the user.",
        is_declared_as_text=True,
        accepts_item=lambda truth, position: False,
    )
    if miss := matchers.first_miss(conditions, text, context):
        return f"said {show(text)}; expected {wanted}{wording.because(miss.reason)}"
    return None
