"""One case in full: the request, what is known about its truth, and the table."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.review import Answer, Dossier
from fceval_core.views import case_table, conversation_table
from fceval_core.views.case_table import Column, answers_in_words, entry_in_words
from fceval_core.views.markup import muted, notice, tag


def heading(dossier: Dossier, *links: object) -> Markup:
    case = dossier.case
    request = f"A conversation of {figures.counted(len(case.turns), 'turn')}" if case.turns else case.request
    earlier = sum(message.role != "system" for message in case.messages) - 1
    history = f" · with {figures.counted(earlier, 'other message')}" * (earlier > 0)
    after = (part for link in filter(None, [dossier.run.suite().variant_title(case), *links]) for part in (" · ", link))
    return tag("div", request, css="fc-request") + muted(f"{case.id} · {case.category}{history}", *after)


def remarks(dossier: Dossier) -> list[Markup]:
    found, correction = [], dossier.correction
    if correction and correction.truth:
        before = tag("div", muted(f"Before: {answers_in_words(dossier.stored.case.answers)}"), css="fc-text")
        found.append(notice("info", "", entry_in_words(correction), before))
    elif correction:
        found.append(notice("info", "", entry_in_words(correction), muted(" · No reviewed figure counts it.")))
    elif dossier.change:
        found.append(notice("info", "The ground truth changed between these runs; all are judged by the newest one."))
    if dossier.case.proposed and not correction:
        found.append(notice("info", "What is expected here is only what the log holds; nobody has confirmed it."))
    if dossier.case.inferred:
        found.append(notice("info", "The tools are drafts, inferred from the answers."))
    for answer in dossier.answers:
        if answer.stored and answer.stored.case.request != dossier.case.request:
            found.append(
                notice(
                    "info", "", f"{answer.run.label} was asked: ", tag("div", answer.stored.case.request, css="fc-text")
                )
            )
    for flag in dossier.flags:
        found.append(notice("warning", "", entry_in_words(flag), muted(" · Not corrected yet.")))
    doubts = dossier.run.suite().doubts(dossier.case) if correction and correction.truth else dossier.stored.doubts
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
    return Column(title, judged, aside=aside, official=answer.run.suite().official, opinions=opinions)


def table(dossier: Dossier, titles: Sequence[Markup], rollout: int | None = None, with_labels: bool = True) -> Markup:
    columns = [
        _column(answer, title, rollout, with_labels) for answer, title in zip(dossier.answers, titles, strict=True)
    ]
    return (conversation_table.render if dossier.case.is_episode else case_table.render)(dossier.case, columns)
