"""Scoring again, as runs are read, the cases whose truth has changed since they were stored.

Nothing is written to a run. So a correction reaches finished, live and later runs alike, and can be undone.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TypeAlias

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.query import engine
from fceval_core.query.engine import Ask
from fceval_core.query.memo import Rows
from fceval_core.reviews import log, opinions
from fceval_core.reviews.force import Edition, in_force
from fceval_core.reviews.log import Entry, Reviews
from fceval_core.reviews.opinions import Standing
from fceval_core.store import database, journal, ledger, snapshot
from fceval_core.store.folder import Run

_DISPUTED = "SELECT case_key FROM stored_cases GROUP BY case_key HAVING min(truth_key) != max(truth_key)"
_COPIES = "SELECT run, case_key, case_id, case_offset, truth_key FROM stored_cases WHERE {} ORDER BY case_key, run"
_TRUTHS = "SELECT DISTINCT case_key, truth_key FROM stored_cases WHERE {}"
_REPLIES = "SELECT DISTINCT case_key, reply_key FROM stored_attempts WHERE {}"
_NOT_OF_THE_VERDICT = (
    *("case_key", "case_id", "category", "rollout", "journal_offset", "reply_key"),
    *("input_tokens", "output_tokens", "latency_ms", "cost", "cut_off", "cached", "retried"),
)
_SCORED = f"""SELECT run, passed, {", ".join(_NOT_OF_THE_VERDICT)} FROM stored_attempts
    WHERE {{}} AND strict IS NOT NULL ORDER BY run, journal_offset"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """Why a case is not judged by the truth that some run stored."""

    truth: JsonObject | None  # None: the case is excluded
    correction: Entry | None  # None: the source changed between the runs, and the newest one's truth is used


_Changed: TypeAlias = dict[tuple[int, str], tuple[JsonObject, Change]]  # by run and case key, with the run's copy


@dataclass(frozen=True, slots=True, kw_only=True)
class _Reviewed:
    """A reply that has a label or a note."""

    case_key: str
    reply_key: str
    standing: Standing
    only_in: list[int] | None  # the runs in which it stands so, unless it does in all


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Revision:
    reviews: Reviews
    changes: dict[str, Change]  # by case key
    rescored: list[JsonObject]  # rows of `attempts` that replace the stored ones
    labels: list[JsonObject]  # `only_in` lists the runs that one is for, unless it is for all
    rulings: list[JsonObject]
    standings: dict[tuple[str, str], Standing]  # by case key and reply key; for runs that are judged together

    @property
    def is_empty(self) -> bool:
        return not (self.rescored or self.labels or self.rulings)

    def opinions_on(self, row: JsonObject) -> list[opinions.Opinion]:
        """What each reviewer says about the reply in a row of `all_attempts`, which has no label if that has lapsed."""
        standing = self.standings.get((row["case_key"], row["reply_key"]))
        if standing is None:
            return []
        return standing.opinions if row["label"] else standing.notes

    def about(self, keys: Collection[str]) -> "Revision":
        def kept(rows: list[JsonObject]) -> list[JsonObject]:
            return [row for row in rows if row["case_key"] in keys]

        return replace(self, rescored=kept(self.rescored), labels=kept(self.labels), rulings=kept(self.rulings))


def of(runs: Sequence[Run]) -> Revision:
    """The runs judged together, and so by one truth for each case."""
    return _of(tuple((run.path, engine.stamp(run)) for run in runs), log.read())


@lru_cache(maxsize=256)
def _of(stamped: tuple[tuple[Path, engine.Stamp], ...], reviews: Reviews) -> Revision:
    runs = [Run.load(path) for path, _ in stamped]
    # In order, so that the same runs in another order ask the same.
    disputed = engine.query(sorted(runs, key=lambda run: run.id), _DISPUTED) if len(runs) > 1 else []
    return _together(runs, reviews, disputed, partial(engine.query, runs))


def of_all(runs: Sequence[Run], reviews: Reviews, ask: Ask) -> Revision:
    """As `of`, for the attempts that `ask` sees."""
    return _together(runs, reviews, ask(_DISPUTED, {}), ask)


def _together(runs: Sequence[Run], reviews: Reviews, disputed: Rows, ask: Ask) -> Revision:
    copies = _about(ask, _COPIES, _in_question(runs, reviews, ask) | {row["case_key"] for row in disputed})
    return _revise(runs, reviews, [list(own) for _, own in groupby(copies, itemgetter("case_key"))], ask)


def of_each(runs: Sequence[Run], reviews: Reviews, ask: Ask) -> Revision:
    """Each run judged as if it were alone."""
    copies = _about(ask, _COPIES, _in_question(runs, reviews, ask))
    return _revise(runs, reviews, [[copy] for copy in copies], ask)


def _in_question(runs: Sequence[Run], reviews: Reviews, ask: Ask) -> set[str]:
    """Cases with a ruling, and those whose source may have been given another truth since a label."""
    newest, sources = max(run.cases_read for run in runs), defaultdict(set)
    for entry in chain.from_iterable(reviews.history.values()):
        if entry.cases_read < newest:
            sources[entry.case_key].add(entry.source)
    moved = {row["case_key"] for row in _about(ask, _TRUTHS, sources) if sources[row["case_key"]] != {row["truth_key"]}}
    return {*reviews.ruled, *reviews.flags, *moved}


def _about(ask: Ask, sql: str, keys: Collection[str]) -> Rows:
    condition, parameters = engine.among_keys(keys)
    return ask(sql.format(condition), parameters) if keys else []


def _revise(runs: Sequence[Run], reviews: Reviews, groups: Sequence[Rows], ask: Ask) -> Revision:
    """Each of the `groups` holds the runs' copies of one case that are to be judged by one truth."""
    changed: _Changed = {}
    rulings = []
    reviewed: list[_Reviewed] = []
    for copies in groups:
        newest = max(copies, key=lambda row: runs[row["run"]].cases_read)
        key, run = newest["case_key"], runs[newest["run"]]
        history = reviews.history.get(key, [])
        force = in_force(history, Edition(newest["truth_key"], newest["case_id"], run.cases_read))
        reviewed += _reviewed_replies(key, history, force.labels, only_in=[copy["run"] for copy in copies])
        change = _change(run, newest, copies, force.correction)
        if change:
            changed |= {(copy["run"], key): (copy, change) for copy in copies}
        if entry := force.correction or reviews.flags.get(key):
            ruling = {"ruling": entry.action, "ruling_note": entry.note, "flagged": key in reviews.flags}
            rulings += [{"run": copy["run"], "case_key": key} | ruling for copy in copies]
    changes = {key: change for (_, key), (_, change) in changed.items()}
    weighed = {copies[0]["case_key"] for copies in groups}
    for key, history in reviews.history.items():
        if key not in weighed:  # it has only ever had one truth, so its labels hold in every run
            reviewed += _reviewed_replies(key, history, None, only_in=None)
    return Revision(
        reviews=reviews,
        changes=changes,
        rescored=_rescored(runs, changed, ask),
        labels=_label_rows(reviewed, ask),
        rulings=rulings,
        standings={(reply.case_key, reply.reply_key): reply.standing for reply in reviewed},
    )


def _reviewed_replies(
    key: str, history: Sequence[Entry], labels: dict[str, list[Entry]] | None, only_in: list[int] | None
) -> list[_Reviewed]:
    return [
        _Reviewed(case_key=key, reply_key=reply, standing=standing, only_in=only_in)
        for reply, standing in opinions.on_each_reply(history, labels).items()
    ]


def _label_rows(reviewed: Sequence[_Reviewed], ask: Ask) -> list[JsonObject]:
    keys = {reply.case_key for reply in reviewed}
    given = {(row["case_key"], row["reply_key"]) for row in _about(ask, _REPLIES, keys)}
    rows: dict[tuple[object, ...], JsonObject] = {}
    for reply in reviewed:
        if (reply.case_key, reply.reply_key) in given:
            row = _label_row(reply)
            # Runs in which a reply stands alike share one row, which keeps the join small.
            shared = rows.setdefault(tuple(row.values()), row | {"only_in": None})
            if reply.only_in is not None:
                shared["only_in"] = [*(shared["only_in"] or ()), *reply.only_in]
    return list(rows.values())


def _label_row(reply: _Reviewed) -> JsonObject:
    standing, leading = reply.standing, reply.standing.leading
    return {
        "case_key": reply.case_key,
        "reply_key": reply.reply_key,
        "label": leading.label.action if leading.label else None,
        "label_note": leading.note,
        "reviewer": leading.author.name,
        "all_notes": "\n".join(opinion.note for opinion in standing.opinions if opinion.note),
        "disputed": opinions.disagree(standing.opinions),
        "is_void": standing.is_void,
    }


def _change(run: Run, newest: JsonObject, copies: Sequence[JsonObject], correction: Entry | None) -> Change | None:
    if correction:
        return Change(truth=correction.truth, correction=correction)
    if any(row["truth_key"] != newest["truth_key"] for row in copies):
        return Change(truth=snapshot.read_at(run.cases_file, newest["case_offset"]).case.truth(), correction=None)
    return None


def _rescored(runs: Sequence[Run], changed: _Changed, ask: Ask) -> list[JsonObject]:
    rows = []
    for row in _about(ask, _SCORED, {key for (_, key), (_, change) in changed.items() if change.truth}):
        copy, change = changed.get((row["run"], row["case_key"]), ({}, None))
        if not (change and change.truth):
            continue
        correction = change.correction
        if correction and correction.widens and correction.source == copy["truth_key"] and row["passed"]:
            continue  # even where only the suite's own checker passed it
        place = runs[row["run"]].path, copy["case_offset"], row["journal_offset"]
        try:
            rescored = _judge(*place, jsontext.dumps(change.truth))
        except FcevalError as error:  # the run is damaged, and its old verdict no longer holds
            rescored = {name: row[name] for name in _NOT_OF_THE_VERDICT} | database.errored(str(error))
        if rescored:
            rows.append(rescored | {"run": row["run"], "first_passed": row["passed"]})
    return rows


@lru_cache(maxsize=100_000)
def _judge(path: Path, case_offset: int, journal_offset: int, truth: str) -> JsonObject | None:
    """None if the run stores that very truth."""
    run = Run.load(path)
    stored, attempt = snapshot.read_at(run.cases_file, case_offset), journal.read_at(run.journal_file, journal_offset)
    suite = run.suite()
    if jsontext.dumps(stored.case.truth()) == truth and not suite.official:
        return None
    outcome = ledger.outcome_of(
        suite.for_corrected_cases(), run.spec, stored.case.with_truth(json.loads(truth)), attempt
    )
    row = database.row(stored, attempt, journal_offset, outcome)
    return {name: row[name] for name in database.ATTEMPT_COLUMNS if name in row}
