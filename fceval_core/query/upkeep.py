"""Each run's sums with the reviews worked in.

Those of a finished run are kept, with the state of the log that they stand for. Only the cases that have been reviewed
since are read again, for all runs in one query: what they added is taken away, and what they now add is put in.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fceval_core import scoring
from fceval_core.query import engine, memo, revision, sums, tables
from fceval_core.query.sums import Sums
from fceval_core.reviews import log
from fceval_core.reviews.log import Reviews
from fceval_core.store.folder import Run

_RULES = memo.key(sums.SQL, tables.RULES, scoring.VERSION)
_NO_REVIEWS = Reviews()


@dataclass(frozen=True, slots=True, kw_only=True)
class _Kept:
    run: Run
    stamp: engine.Stamp

    @property
    def _place(self) -> tuple[Path, str]:
        return self.run.memo_folder / "reviewed-sums.json", engine.lasting_key(self.stamp, _RULES)

    def read(self) -> tuple[Reviews, Sums]:
        rows = memo.recall(memo.key(*self._place)) or memo.read(*self._place)
        if rows and (reviews := log.as_at(rows[0]["log"])):
            return reviews, Counter({(kind, name): amount for kind, name, amount in rows[0]["sums"]})
        return _NO_REVIEWS, _as_stored(self.run.path, self.stamp)

    def write(self, reviews: Reviews, amounts: Sums) -> None:
        rows = [{"log": reviews.mark, "sums": [(*name, amount) for name, amount in amounts.items() if amount]}]
        memo.write(*self._place, memo.keep(memo.key(*self._place), rows))


@lru_cache(maxsize=1024)
def _as_stored(path: Path, stamp: engine.Stamp) -> Sums:
    return sums.by_run(tables.as_revised([Run.load(path)], sums.SQL, {}, None, kept_as="sums"), 1)[0]


def of(run: Run, reviews: Reviews | None) -> Sums:
    if reviews is None:
        return _as_stored(run.path, engine.stamp(run))
    if (kept := catch_up([run], reviews).get(run.path)) is not None:
        return kept
    return sums.by_run(tables.as_revised([run], sums.SQL, {}, revision.of([run])), 1)[0]


def catch_up(runs: Sequence[Run], reviews: Reviews) -> dict[Path, Sums]:
    """The sums of those runs for which they can be kept."""
    found = {}
    behind: dict[Reviews, list[tuple[_Kept, Sums]]] = {}
    for run in runs:
        if (stamp := engine.stamp(run)) and not run.verdicts_file.exists():
            then, amounts = (kept := _Kept(run=run, stamp=stamp)).read()
            if then.mark == reviews.mark:
                found[run.path] = amounts
            else:
                behind.setdefault(then, []).append((kept, amounts))
    for then, group in behind.items():
        differences = _differences([kept.run for kept, _ in group], then, reviews)
        for (kept, amounts), difference in zip(group, differences, strict=True):
            if difference is not None and engine.stamp(kept.run) == kept.stamp:
                difference.update(amounts)
                kept.write(reviews, difference)
                found[kept.run.path] = difference
    return found


def _differences(runs: Sequence[Run], then: Reviews, now: Reviews) -> list[Sums | None]:
    """None for a run in which something could not be scored again: another try may go otherwise."""
    keys = {key for key in {*then.history, *now.history} if then.history.get(key) != now.history.get(key)}
    with engine.excerpt(runs, keys, sums.COLUMNS) as ask:
        revisions = [revision.of_each(runs, reviews.about(keys), ask) for reviews in (then, now)]
        before, after = (sums.by_run(ask(*tables.revise(sums.SQL, {}, each)), len(runs)) for each in revisions)
    unsure = {row["run"] for each in revisions for row in each.rescored if row.get("passed") is None}
    for old, new in zip(before, after, strict=True):
        new.subtract(old)
    return [None if position in unsure else difference for position, difference in enumerate(after)]
