"""What reviewers have found out about a judge."""

from collections.abc import Sequence
from dataclasses import dataclass

from fceval_core.analysis import figures, judge_agreement
from fceval_core.analysis.judge_agreement import Place
from fceval_core.analysis.statistics import Share
from fceval_core.jsontext import shorten
from fceval_core.reports.views.judgement_words import same_or_different
from fceval_core.reviews.log import Entry
from fceval_core.ui.shell import frame, text

_MOST_DISAGREEMENTS = 20
_LONGEST_VALUE = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class _Figure:
    counts: str
    interval: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Row:
    title: str
    meaning: str
    at_random: _Figure
    picked: _Figure


@dataclass(frozen=True, slots=True, kw_only=True)
class _Compared:
    """One question, with a reviewer's answer beside the judge's."""

    address: str  # of its case in Review; empty if the run has been deleted
    request: str
    expected: str
    value: str
    reviewer_said: str
    judge_said: str
    reason: str
    is_disagreement: bool


def _figure(share: Share, *, with_interval: bool) -> _Figure:
    if not share.of:
        return _Figure(counts="none checked", interval="")
    counts = f"{share.count:,} of {share.of:,}"
    if not with_interval:  # it would say nothing about the judgements that nobody picked
        return _Figure(counts=counts, interval="")
    return _Figure(
        counts=f"{counts} ({figures.percent(share.rate)})", interval=f"likely {figures.interval(share.interval)}"
    )


def _row(title: str, meaning: str, *, at_random: Share, picked: Share) -> _Row:
    return _Row(
        title=title,
        meaning=meaning,
        at_random=_figure(at_random, with_interval=True),
        picked=_figure(picked, with_interval=False),
    )


def show_figures(judge: str) -> None:
    found = judge_agreement.measure(judge)
    drawn, picked = found.at_random, found.picked
    if not drawn.agreed.of and not picked.agreed.of:
        return
    rows = [
        _row("Agreed", "with the reviewer", at_random=drawn.agreed, picked=picked.agreed),
        _row(
            "Wrongly accepted",
            "of the values that it called the same. These make a model look better than it is",
            at_random=drawn.wrongly_accepted,
            picked=picked.wrongly_accepted,
        ),
        _row(
            "Wrongly refused",
            "of the values that it called different. These make a model look worse than it is",
            at_random=drawn.wrongly_refused,
            picked=picked.wrongly_refused,
        ),
    ]
    text.draw_template("judge/figures.html", rows=rows)


def show_disagreements(judge: str) -> None:
    found = judge_agreement.measure(judge)
    entries = sorted([*found.at_random.disagreements, *found.picked.disagreements], key=lambda entry: entry.at)
    if entries:
        latest = entries[::-1][:_MOST_DISAGREEMENTS]
        which = f": the latest {len(latest)} of {len(entries):,}" if len(latest) < len(entries) else ""
        show_side_by_side(f"Where reviewers said otherwise{which}", judge, latest, who="Reviewer")


def show_side_by_side(title: str, judge: str, entries: Sequence[Entry], *, who: str) -> None:
    places = judge_agreement.where_asked(judge, [entry.question_key for entry in entries])
    rows = [_compared(entry, places.get(entry.question_key)) for entry in entries]
    text.draw_template("judge/compared.html", title=title, who=who, rows=rows)


def _compared(entry: Entry, place: Place | None) -> _Compared:
    question, judgement = entry.question or {}, entry.judgement or {}
    judge_said = same_or_different(judge_agreement.judge_held(entry))
    return _Compared(
        address=frame.address("review", runs=place.run_id, case=place.case_key, show="all") if place else "",
        request=shorten(question["request"], _LONGEST_VALUE),
        expected=shorten(question["expected"], _LONGEST_VALUE),
        value=shorten(question["value"], _LONGEST_VALUE),
        reviewer_said="can't tell" if entry.action == "unsure" else entry.action,
        judge_said=judge_said,
        reason=shorten(judgement["reason"], _LONGEST_VALUE),
        is_disagreement=entry.action not in ("unsure", judge_said),
    )
