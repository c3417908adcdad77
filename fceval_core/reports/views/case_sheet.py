"""One case in full: the request, what is known about its truth, and the table."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.case_detail import Answer, CaseDetail
from fceval_core.model.in_words import answers_in_words
from fceval_core.reports.views import case_table, conversation_table
from fceval_core.reports.views.case_table import Column, entry_in_words
from fceval_core.reports.views.markup import muted, notice, tag


def heading(detail: CaseDetail, *links: object) -> Markup:
    case = detail.case
    request = f"A conversation of {figures.counted(len(case.turns), 'turn')}" if case.turns else case.request
    earlier = sum(message.role != "system" for message in case.messages) - 1
    history = f" · with {figures.counted(earlier, 'other message')}" * (earlier > 0)
    official = detail.run.suite().official_results
    variant = official.variant_title(case) if official else ""
    after = (part for link in filter(None, [variant, *links]) for part in (" · ", link))
    return tag("div", request, css="fc-request") + muted(f"{case.id} · {case.category}{history}", *after)


def remarks(detail: CaseDetail) -> list[Markup]:
    found, correction = [], detail.correction
    if correction and correction.truth:
        before = tag("div", muted(f"Before: {answers_in_words(detail.stored.case.answers)}"), css="fc-text")
        found.append(notice("info", "", entry_in_words(correction), before))
    elif correction:
        found.append(notice("info", "", entry_in_words(correction), muted(" · No reviewed figure counts it.")))
    elif detail.change:
        found.append(notice("info", "The ground truth changed between these runs; all are judged by the newest one."))
    if detail.case.proposed and not correction:
        found.append(notice("info", "What is expected here is only what the log holds; nobody has confirmed it."))
    if detail.case.inferred:
        found.append(notice("info", "The tools are drafts, inferred from the answers."))
    for answer in detail.answers:
        if answer.stored and answer.stored.case.request != detail.case.request:
            found.append(
                notice(
                    "info", "", f"{answer.run.label} was asked: ", tag("div", answer.stored.case.request, css="fc-text")
                )
            )
    for flag in detail.flags:
        found.append(notice("warning", "", entry_in_words(flag), muted(" · Not corrected yet.")))
    doubts = detail.run.suite().doubts(detail.case) if correction and correction.truth else detail.stored.doubts
    if doubts:
        found.append(
            notice("warning", f"The ground truth is suspect, as it breaks its own schema: {'; '.join(doubts)}.")
        )
    return found


def _column(answer: Answer, title: Markup, rollout: int | None, with_labels: bool) -> Column:
    judged, aside = answer.pick(rollout), ""
    if judged and len(answer.rollouts) > 1:
        passes = sum(bool(each.verdict and each.verdict.passed) for each in answer.rollouts)
        aside = f" · rollout {judged.attempt.rollout + 1}; {passes} of {len(answer.rollouts)} passed"
    opinions = judged.opinions if judged and with_labels else []
    return Column(title=title, judged=judged, aside=aside, official=answer.run.suite().official, opinions=opinions)


def table(detail: CaseDetail, titles: Sequence[Markup], rollout: int | None = None, with_labels: bool = True) -> Markup:
    columns = [
        _column(answer, title, rollout, with_labels) for answer, title in zip(detail.answers, titles, strict=True)
    ]
    return (conversation_table.render if detail.case.is_episode else case_table.render)(detail.case, columns)
