"""What a correction of one case would do to some stored runs. Nobody is called, and nothing is written."""

from collections.abc import Sequence

from fceval_core.analysis.rule_preview import ChangedReply, Count, Preview, RunPreview, Standing
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.query import overlay, tables
from fceval_core.reviews.log import Entry
from fceval_core.store.folder import Run
from fceval_core.suites.cut_short import CUT_SHORT

_WAITS = "passed IS NULL AND list_contains(map_keys(figures), 'pending')"
_REPLIES = f"""SELECT run, case_key, case_id, rollout, passed, {_WAITS} AS waits, reason FROM attempts
    ORDER BY run, case_key, rollout"""
_COUNTS = f"""SELECT run, count(*) FILTER (passed) AS passed, count(passed) AS scored,
    count(*) FILTER ({_WAITS}) AS waiting FROM attempts GROUP BY run"""


def preview(runs: Sequence[Run], correction: Entry, request: str) -> Preview:
    """Of the runs that the correction would reach, each judged alone and after review.

    Raises if it would leave a reply unscorable, as a runaway regex does.
    """
    now, then = overlay.judge_alone(runs), overlay.judge_supposing(runs, correction)
    keys = {key for own in then for key, case in own.items() if case.in_force.correction == correction}
    if not keys:
        return Preview(runs=[], is_strict=False, lacks_judge=False)
    before, after = (tables.query_under(runs, overlays, _REPLIES, only=keys) for overlays in (now, then))
    counts = {row["run"]: row for row in tables.query_under(runs, now, _COUNTS)}
    found = []
    for position, run in enumerate(runs):
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if old["run"] == position]
        if pairs:
            changed = [_changed(run, old, new, request) for old, new in pairs if _standing(old) != _standing(new)]
            unscorable = (reply for reply in changed if reply.after == "has no verdict" and reply.why != CUT_SHORT)
            if lost := next(unscorable, None):
                raise FcevalError(lost.why)
            found.append(_of_run(run, counts[position], changed))
    return Preview(runs=found, is_strict=False, lacks_judge=False)


def _standing(row: JsonObject) -> Standing:
    if row["passed"] is None:
        return "waits" if row["waits"] else "has no verdict"
    return "passes" if row["passed"] else "fails"


def _changed(run: Run, old: JsonObject, new: JsonObject, request: str) -> ChangedReply:
    return ChangedReply(
        run=run,
        case_key=old["case_key"],
        case_id=old["case_id"],
        request=request,
        before=_standing(old),
        after=_standing(new),
        why=old["reason"] if _standing(old) == "fails" and _standing(new) != "has no verdict" else new["reason"],
    )


def _of_run(run: Run, counts: JsonObject, changed: Sequence[ChangedReply]) -> RunPreview:
    def gained(*standings: Standing) -> int:
        return sum((reply.after in standings) - (reply.before in standings) for reply in changed)

    before = Count(passed=counts["passed"], scored=counts["scored"], waiting=counts["waiting"])
    after = Count(
        passed=before.passed + gained("passes"),
        scored=before.scored + gained("passes", "fails"),
        waiting=before.waiting + gained("waits"),
    )
    return RunPreview(run=run, before=before, after=after, changed=changed, keeps={}, loses={})
