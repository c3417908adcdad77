"""What the reviews lay over a run's stored rows: labels, rulings, and the verdicts under another truth.

Nothing is written to a run. So a correction reaches finished, live and later runs alike, and can be undone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

from fceval_core import jsontext
from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Case
from fceval_core.query import cache, engine, following, overruled, pairing, rejudging
from fceval_core.query.engine import Rows
from fceval_core.reviews import log, opinions
from fceval_core.reviews.log import Entry, Reviews
from fceval_core.reviews.opinions import Opinion, Standing
from fceval_core.reviews.resolve import NO_EDITS, Copy, InForce, Settled, ToolEdits, overrulings_in, resolve, settle
from fceval_core.store import database, snapshot
from fceval_core.store.folder import Run

_RESCORED_COLUMNS = jsontext.dumps([{"run": "INTEGER", **database.ATTEMPT_COLUMNS, "first_passed": "BOOLEAN"}])
_content_of_copy = itemgetter("case_key", "case_id", "case_offset", "truth_key", "replies")


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseReviews:
    """What reviews say about one run's copy of a case. By default, nothing."""

    in_force: InForce = field(default_factory=InForce)
    history: Sequence[Entry] = ()
    edits: ToolEdits = NO_EDITS
    truth: JsonObject | None = None  # that it is judged by in place of its own: a correction, or a newer run's
    keeps_passes: bool = False
    offset: int = 0  # in the run's snapshot
    labels: Rows = ()  # for the view, of the replies that the run gave
    rulings: Rows = ()
    settled: Mapping[str, Settled] = field(default_factory=dict)  # the judge's questions that it may ask, by key
    fingerprint: str = ""  # of all that the view is given

    @property
    def is_judged_again(self) -> bool:
        return bool(self.truth or self.settled)

    def judged(self, case: Case) -> Case:
        return case.with_truth(self.truth) if self.truth else case

    def opinions_on(self, row: JsonObject) -> list[Opinion]:
        """What each reviewer says about the reply in a row of `all_attempts`, which has no label if that has lapsed."""
        if standing := self.in_force.standings.get(row["reply_key"]):
            return standing.opinions if row["label"] else standing.notes
        return []


UNREVIEWED = CaseReviews()
Overlay = Mapping[str, CaseReviews]  # of one run, by its own keys


def judge_together(runs: Sequence[Run]) -> list[Overlay]:
    """An overlay for each run, with one truth for a case in all of them."""
    if len(runs) == 1:
        return judge_alone(runs)
    reviews = log.read()
    key = ("together", reviews.fingerprint, *map(engine.stamp, runs))
    return cache.remember(key, lambda: _build(runs, reviews, pairing.pair(runs)))


def judge_alone(runs: Sequence[Run]) -> list[Overlay]:
    """An overlay for each run, as if it were the only one."""
    reviews = log.read()
    keys = [("alone", reviews.fingerprint, engine.stamp(run)) for run in runs]
    return cache.remember_all(keys, lambda missing: _build([runs[position] for position in missing], reviews, None))


def judge_supposing(runs: Sequence[Run], entry: Entry) -> list[Overlay]:
    """As `judge_alone` would, had the entry been saved."""
    return _build(runs, log.read().including(entry), None)


def _build(runs: Sequence[Run], reviews: Reviews, paired: pairing.Pairing | None) -> list[Overlay]:
    overlays: list[dict[str, CaseReviews]] = [{} for _ in runs]
    rows = _fetch_copies(runs, {*reviews.history, *(paired.disputed if paired else ())}, paired)
    other_keys = following.find_other_keys(runs, reviews.history.keys(), rows)
    rows += _fetch_copies(runs, {key for own in other_keys for key in own} - {row["case_key"] for row in rows}, paired)
    cases: dict[object, list[JsonObject]] = defaultdict(list)  # the copies that are resolved together
    for row in rows:
        cases[paired.shared_key(row["case_key"]) if paired else (row["run"], row["case_key"])].append(row)
    edits = following.describe_edits(runs, cases, other_keys)
    for name, copies in cases.items():
        for row, found in zip(copies, _resolve_once(runs, copies, reviews, edits.get(name, NO_EDITS)), strict=True):
            overlays[row["run"]][row["case_key"]] = found
    for overlay, own in zip(overlays, overruled.by_case(runs, settle(reviews.responses)), strict=True):
        overlay |= {key: _with_settled(overlay.get(key, UNREVIEWED), settled) for key, settled in own.items()}
    return [dict(sorted(overlay.items())) for overlay in overlays]


def _with_settled(case: CaseReviews, settled: Mapping[str, Settled]) -> CaseReviews:
    answers = sorted((key, each.overruling.holds) for key, each in settled.items())
    return replace(case, settled=settled, fingerprint=cache.fingerprint(case.fingerprint, answers))


def _fetch_copies(runs: Sequence[Run], keys: set[str], paired: pairing.Pairing | None) -> list[JsonObject]:
    only = paired.stored_keys(keys) if paired else keys
    return list(engine.fetch(runs, engine.statement("reviewed_cases"), only=only)) if only else []


def _resolve_once(runs: Sequence[Run], rows: Rows, reviews: Reviews, edits: ToolEdits) -> list[CaseReviews]:
    """A new review leaves all other cases as they were, and many runs hold the very same copy and replies."""
    history = reviews.history_under([rows[0]["case_key"], *edits.toolsets])
    dates_matter = len(rows) > 1 or any(entry.source != rows[0]["truth_key"] for entry in history)
    dates = [runs[row["run"]].cases_read for row in rows] if dates_matter else []
    key = ("case", *history, *edits.toolsets, *dates, *map(_content_of_copy, rows))
    return cache.remember(key, lambda: list(_resolve(runs, rows, history, edits)))


def _resolve(runs: Sequence[Run], rows: Rows, history: Sequence[Entry], edits: ToolEdits) -> Iterator[CaseReviews]:
    copies = [
        Copy(key=row["case_key"], case_id=row["case_id"], truth_key=row["truth_key"], read=runs[row["run"]].cases_read)
        for row in rows
    ]
    for row, copy, in_force in zip(rows, copies, resolve(history, copies, edits), strict=True):
        truth = in_force.correction.truth if in_force.correction else None
        if in_force.newer_truth and not truth:
            newer = rows[copies.index(in_force.newer_truth)]
            truth = snapshot.read_at(runs[newer["run"]].cases_file, newer["case_offset"]).case.truth()
        labels = [
            {"case_key": copy.key, "reply_key": reply} | _label_row(standing)
            for reply, standing in in_force.standings.items()
            if reply in row["replies"]
        ]
        rulings = []
        if ruling := in_force.ruling:
            flagged = bool(in_force.flags)
            rulings = [{"case_key": copy.key, "ruling": ruling.action, "ruling_note": ruling.note, "flagged": flagged}]
        keeps_passes = in_force.keeps_passes(copy)
        yield CaseReviews(
            in_force=in_force,
            history=history,
            edits=edits,
            truth=truth,
            keeps_passes=keeps_passes,
            offset=row["case_offset"],
            labels=labels,
            rulings=rulings,
            fingerprint=cache.fingerprint(labels, rulings, truth, keeps_passes) if labels or rulings or truth else "",
        )


def _label_row(standing: Standing) -> JsonObject:
    leading = standing.leading
    return {
        "label": leading.label.action if leading.label else None,
        "label_note": leading.note,
        "reviewer": leading.author.name,
        "all_notes": "\n".join(opinion.note for opinion in standing.opinions if opinion.note),
        "disputed": opinions.disagree(standing.opinions),
        "is_void": standing.is_void,
    }


def fingerprint(run: Run, overlay: Overlay) -> str:
    """Of all that the overlay, and being read under other rules, do to the run's rows. Empty if that is nothing."""
    marks = [key + case.fingerprint for key, case in overlay.items() if case.fingerprint]
    if run.read_under or any(case.is_judged_again for case in overlay.values()):
        marks.append(rejudging.basis(run))
        if not run.verdicts_file.exists():
            # Scoring again reads these, so a damaged one that has been restored gives another answer.
            stamps = map(engine.stamp_file, (run.cases_file, run.journal_file))
            marks += [f"{stamp.size} {stamp.modified}" for stamp in stamps]
    return cache.fingerprint("".join(marks)) if marks else ""


def replacement_rows(runs: Sequence[Run], overlays: Sequence[Overlay], only: Collection[str] | None) -> dict[str, str]:
    """The parameters of sql/reviewed.sql. With `only`, the overlays hold just those cases."""
    cases = [(position, case) for position, overlay in enumerate(overlays) for case in overlay.values()]
    return {
        "labels": jsontext.dumps([row | {"run": position} for position, case in cases for row in case.labels]),
        "rulings": jsontext.dumps([row | {"run": position} for position, case in cases for row in case.rulings]),
        "rescored": jsontext.dumps(_rescore(runs, overlays, only)),
        "rescored_columns": _RESCORED_COLUMNS,
    }


def _rescore(runs: Sequence[Run], overlays: Sequence[Overlay], only: Collection[str] | None) -> list[JsonObject]:
    """First under the rules that the runs are read by, which gives the verdict before review; then as reviewed."""
    wanted = None if only is None else set(only)
    replaced = {
        (position, row["journal_offset"]): row | {"run": position, "first_passed": row.get("passed")}
        for position, run in enumerate(runs)
        for row in rejudging.under_other_rules(run)
        if wanted is None or row["case_key"] in wanted
    }
    keys = {key for overlay in overlays for key, case in overlay.items() if case.is_judged_again}
    judges = list(map(rejudging.rejudger, runs)) if keys else []
    for row in rejudging.stored_rows(runs, keys) if keys else ():
        place, case = (row["run"], row["journal_offset"]), overlays[row["run"]].get(row["case_key"], UNREVIEWED)
        first_passed = replaced.get(place, row).get("passed")
        if not case.is_judged_again:
            continue
        judge_again, overrulings = judges[row["run"]], overrulings_in(case.settled)
        overruled_row = judge_again(row, None, overrulings) if overrulings else {}
        passes_by_own_truth = overruled_row.get("passed") if overruled_row else first_passed
        needs_truth = case.truth and not (case.keeps_passes and passes_by_own_truth)
        if rescored := (judge_again(row, case.truth, overrulings) if needs_truth else {}) or overruled_row:
            replaced[place] = rescored | {"run": row["run"], "first_passed": first_passed}
    return list(replaced.values())
