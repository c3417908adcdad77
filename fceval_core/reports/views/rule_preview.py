"""What a change of rules would do."""

from collections import Counter
from collections.abc import Callable

from markupsafe import Markup

from fceval_core.analysis.figures import counted
from fceval_core.analysis.rule_preview import ChangedReply, Count, Preview, Standing
from fceval_core.analysis.rule_words import rules_in_words
from fceval_core.jsontext import shorten
from fceval_core.reports import templating
from fceval_core.store.folder import Run

MOST_REPLIES = 100
_OUTCOMES = {"fails": "✕ will fail", "passes": "✓ will pass", "waits": "… will wait", "has no verdict": "no verdict"}


def summary(preview: Preview) -> str:
    if not preview.runs:
        return "This suite has no runs yet. Later ones will be scored by these rules."
    after = Counter(reply.after for reply in preview.changed)
    fates: dict[Standing, str] = {"passes": "pass", "fails": "fail", "waits": "wait for the judge or a check"}
    parts = [f"{after[standing]:,} will {fate}" for standing, fate in fates.items() if after[standing]]
    if not preview.changed:
        return "None of the replies that were tried would change." if _is_cut(preview) else "No stored reply changes."
    replies = "1 reply changes" if len(preview.changed) == 1 else f"{len(preview.changed):,} replies change"
    return f"{replies}: {', '.join(parts)}."


def _is_cut(preview: Preview) -> bool:
    return preview.scanned < preview.at_stake


def _figure(count: Count | None) -> str:
    if count is None:
        return "known after saving"
    waiting = f", and {count.waiting:,} waiting" if count.waiting else ""
    return f"{count.passed:,} of {count.scored:,}{waiting}"


def _gravest_first(reply: ChangedReply) -> int:
    return list(_OUTCOMES).index(reply.after)


def details(preview: Preview, name_of: Callable[[Run], str]) -> Markup:
    runs = [
        {
            "name": name_of(each.run),
            "before": _figure(each.before) if each.before else "unknown",
            "after": "not re-scored" if each.problem else _figure(each.after),
            "problem": each.problem,
            "keeps": rules_in_words(each.keeps),
            "loses": rules_in_words(each.loses),
        }
        for each in preview.runs
    ]
    changed = sorted(preview.changed, key=_gravest_first)
    replies = [
        {
            "outcome": _OUTCOMES[reply.after],
            "css": {"passes": "fc-good", "fails": "fc-bad"}.get(reply.after, "fc-caution"),
            "case_id": reply.case_id,
            "request": shorten(reply.request, 110),
            "why": shorten(("Now: " if reply.before == "fails" else "") + reply.why, 260),
            "run": name_of(reply.run) if len(runs) > 1 else "",
        }
        for reply in changed[:MOST_REPLIES]
    ]
    remarks = []
    if len(changed) > len(replies):
        remarks.append(f"The first {len(replies)} of them are listed.")
    if _is_cut(preview):
        remarks.append(
            f"To stay quick, this tried {preview.scanned:,} of the {preview.at_stake:,} replies that could change, "
            f"from the newest runs. Saving re-scores all of them, in {counted(len(runs), 'run')}."
        )
    if preview.is_strict:
        remarks.append("These figures are of fceval's strict verdict. No rule changes the official one.")
    return templating.render("rules/preview.html", runs=runs, replies=replies, remarks=remarks)
