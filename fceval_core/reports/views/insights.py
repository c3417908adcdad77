"""A run's insights as tables and charts."""

from collections.abc import Sequence

from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis.advice import Advice
from fceval_core.analysis.insights import BUCKET_TITLES, CAUSE_TITLES, BucketScore, Group
from fceval_core.jsontext import shorten
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import Linker, bar, muted, row, tag
from fceval_core.scoring.wording import as_sentence

_CAUSES_UNFOLDED = 8
_BUCKET_NOTES = {
    "selection": "{failed} of {checked} attempts chose wrongly, or made too few or too many calls",
    "argument": "{failed} of {checked} with arguments to check had a wrong, extra or unreadable one",
    "partial": "{failed} of {checked} with arguments to check sent some and left others out",
}


def buckets(scores: Sequence[BucketScore], link: Linker) -> Markup:
    def card(score: BucketScore) -> Markup:
        note = _BUCKET_NOTES[score.bucket].format(failed=f"{score.failed:,}", checked=f"{score.checked:,}")
        content = (
            tag("span", BUCKET_TITLES[score.bucket])
            + bar(score.rate or 0, tag("b", figures.percent(score.rate)))
            + muted(note if score.checked else "No attempt had arguments to check")
        )
        return tag("div", link(content, {"bucket": score.bucket}) if score.failed else content, css="fc-card")

    return tag("div", *map(card, scores), css="fc-cards")


def advice(given: Sequence[Advice], link: Linker) -> Markup:
    if not given:
        return muted(
            "No pattern shows in two or more cases, so there is nothing to advise. Run more cases to find one."
        )
    items = (
        tag("li", link(each.evidence, dict(each.group.problem)), tag("div", muted(f"→ {each.cure}"))) for each in given
    )
    return tag("ol", *items, css="fc-advice")


def _bar(group: Group, groups: Sequence[Group], link: Linker) -> Markup:
    return link(bar(group.failures / groups[0].failures, f"{group.failures:,}"), dict(group.problem))


def causes(groups: Sequence[Group], link: Linker) -> Markup:
    rows = [
        row(
            link(CAUSE_TITLES[group.commonest_cause], dict(group.problem)),
            _bar(group, groups, link),
            muted(shorten(as_sentence(group.example), 140) if group.example else ""),
        )
        for group in groups
    ]
    head, css = ["Cause", "Failures", "For example"], "fc-ranking fc-causes"
    shown, rest = (rows[:_CAUSES_UNFOLDED], rows[_CAUSES_UNFOLDED:]) if len(rows) > _CAUSES_UNFOLDED + 1 else (rows, [])
    more = markup.folded(muted(f"{len(rest)} rarer causes"), markup.table(head, rest, css)) if rest else ""
    return markup.table(head, shown, css) + more


def ranking(title: str, groups: Sequence[Group], link: Linker) -> Markup:
    """By tool, or by tool and argument."""
    rows = (
        row(
            link(" › ".join(group.problem.values()), dict(group.problem))
            + tag("div", muted(f"Mostly: {CAUSE_TITLES[group.commonest_cause].lower()}")),
            _bar(group, groups, link),
        )
        for group in groups
    )
    return (
        markup.table([title, "Failures"], rows, "fc-ranking") if groups else muted(f"No {title.lower()} is at fault.")
    )


def confusions(groups: Sequence[Group], link: Linker) -> Markup:
    rows = (
        row(group.problem["tool"], group.problem["called"] or muted("no name"), _bar(group, groups, link))
        for group in groups
    )
    head = ["Should have called", "Called", "Failures"]
    return markup.table(head, rows, "fc-ranking") if groups else muted("No tool was taken for another.")
