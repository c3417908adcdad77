"""What an edit of a suite's rules would do to its stored runs. Nobody is called, and nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from fceval_core.analysis import ruled_suites
from fceval_core.analysis.ruled_suites import Edit, RuledSuite
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject, dumps
from fceval_core.model import rule_edits
from fceval_core.model.rule_edits import Subject
from fceval_core.model.rules import EVERY_TOOL
from fceval_core.model.verdict import Verdict
from fceval_core.query import tables
from fceval_core.query.engine import Rows
from fceval_core.query.what_if import Recorded, Replay
from fceval_core.store.folder import Run
from fceval_core.suites.cut_short import CUT_SHORT
from fceval_core.suites.rule_book import Scoring

MOST_SCANNED = 3_000  # replies that one preview scores again, over all runs
Standing: TypeAlias = Literal["passes", "fails", "waits", "has no verdict"]
_STANDING = "journal_offset, passed, strict, list_contains(map_keys(figures), 'pending') AS waits, reason"
# A rule about a tool can change only an attempt that called it. `calls` lacks those of a reply that was sent back.
_AT_STAKE = f"""SELECT case_key, case_offset, {_STANDING}, count(*) OVER () AS at_stake
    FROM attempts JOIN (SELECT case_key, case_offset FROM cases) USING (case_key)
    WHERE $all OR retried OR passed IS NULL OR list_bool_or([contains(calls, name) FOR name IN $names::TEXT[]])
    ORDER BY hash(case_key), rollout LIMIT $most"""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangedReply:
    run: Run
    case_key: str
    case_id: str
    request: str
    before: Standing
    after: Standing
    why: str  # the reason that it fails, before or after


@dataclass(frozen=True, slots=True, kw_only=True)
class Count:
    passed: int
    scored: int
    waiting: int = 0  # for the judge or for a check, and so not among the scored


@dataclass(frozen=True, slots=True, kw_only=True)
class RunPreview:
    run: Run
    before: Count | None = None  # None: the run cannot be read
    after: Count | None = None  # None: also if some replies that could change were not scanned
    changed: Sequence[ChangedReply] = ()
    scanned: int = 0
    at_stake: int = 0  # replies that the edit could change
    keeps: dict[Subject, Json]  # rules of its own, beyond the suite's
    loses: dict[Subject, Json]  # rules of its own that the edit replaces or drops
    problem: str = ""  # why it cannot be re-scored just now


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    runs: Sequence[RunPreview]
    is_strict: bool  # the counts are of the strict verdict, as the suite's official one follows no rules
    lacks_judge: bool

    @property
    def changed(self) -> list[ChangedReply]:
        return [reply for run in self.runs for reply in run.changed]

    @property
    def scanned(self) -> int:
        return sum(run.scanned for run in self.runs)

    @property
    def at_stake(self) -> int:
        return sum(run.at_stake for run in self.runs)


def preview(suite: RuledSuite, edit: Edit, most_scanned: int = MOST_SCANNED) -> Preview:
    """The newest runs are scanned first. Raises if the rules leave a reply unscorable, as a runaway regex does."""
    is_strict = not tables.follows_reviews(suite.runs)
    found: list[RunPreview] = []
    for run in suite.runs:
        scoring, own = suite.scoring_for(run, edit), rule_edits.beyond(suite.due(run).rules, suite.rules)
        lost = rule_edits.beyond(rule_edits.from_entries(own), scoring.rules)
        known = RunPreview(run=run, keeps=rule_edits.beyond(scoring.rules, edit.rules), loses=lost)
        if ruled_suites.is_making_attempts(run):
            known = replace(known, problem="It is still running, so it keeps its rules until it is re-scored.")
        left = most_scanned - sum(each.scanned for each in found)
        try:
            found.append(_scanned(known, scoring, is_strict=is_strict, most=left))
        except _UnscorableError:
            raise
        except FcevalError as error:
            found.append(replace(known, problem=str(error)))
    return Preview(runs=found, is_strict=is_strict, lacks_judge=suite.lacks_judge_for(edit))


class _UnscorableError(FcevalError):
    """The fault is in the new rules, not in a run."""


def _scanned(known: RunPreview, scoring: Scoring, *, is_strict: bool, most: int) -> RunPreview:
    run = known.run
    before = _count(run, is_strict=is_strict)
    rows = _at_stake(run, scoring, most=max(most, 1))
    at_stake = rows[0]["at_stake"] if rows else 0
    rows = rows[:most]
    changed = _changed(run, scoring, rows, is_strict=is_strict) if rows else []

    def gained(*standings: Standing) -> int:
        return sum((reply.after in standings) - (reply.before in standings) for reply in changed)

    after = Count(
        passed=before.passed + gained("passes"),
        scored=before.scored + gained("passes", "fails"),
        waiting=before.waiting + gained("waits"),
    )
    is_whole = len(rows) == at_stake
    return replace(
        known, before=before, after=after if is_whole else None, changed=changed, scanned=len(rows), at_stake=at_stake
    )


def _count(run: Run, *, is_strict: bool) -> Count:
    verdict = "strict" if is_strict else "passed"
    sql = f"""SELECT count(*) FILTER ({verdict}) AS passed, count({verdict}) AS scored,
        count(*) FILTER ({verdict} IS NULL AND list_contains(map_keys(figures), 'pending')) AS waiting FROM attempts"""
    return Count(**tables.query([run], sql)[0])


def _at_stake(run: Run, scoring: Scoring, *, most: int) -> Rows:
    now = ruled_suites.scoring_of(run)
    if now == scoring:
        return ()
    subjects = rule_edits.differing(now.rules, scoring.rules)
    names = {subject.tool for subject in subjects if subject.kind != "returns"}
    # A twin may have renamed the tool, and the calls of a look-up or of an earlier turn are not among the stored ones.
    is_hidden = bool(run.spec.treatment.stress or now.rules.read_only or run.episodes)
    takes_all = is_hidden or now.judge != scoring.judge or not names.isdisjoint({EVERY_TOOL, ""})
    parameters = {"all": takes_all, "names": [dumps(name) for name in sorted(names)], "most": most}
    return tables.query([run], _AT_STAKE, parameters)


def _changed(run: Run, scoring: Scoring, rows: Rows, *, is_strict: bool) -> list[ChangedReply]:
    replay, spec = Replay(run, reviewed=not is_strict), ruled_suites.under(run, scoring).spec
    newly_forbidden = scoring.rules.forbidden != run.spec.scoring.rules.forbidden
    outcomes: list[tuple[Recorded, Verdict | str]] = []
    for row in rows:
        recorded = replay.read(row)
        if recorded.case.turns and not newly_forbidden:  # their simulators are slow, and know of no other rule
            continue
        outcome = recorded.outcome(spec)
        is_unscorable = isinstance(outcome, str) and outcome != CUT_SHORT
        if is_unscorable and _standing(row, is_strict=is_strict) != "has no verdict":
            raise _UnscorableError(str(outcome))
        outcomes.append((recorded, outcome))
    was = {row["journal_offset"]: row for row in rows}
    will_be = {row["journal_offset"]: row for row in replay.query(f"SELECT {_STANDING} FROM all_attempts", outcomes)}
    changed = []
    for recorded, _ in sorted(outcomes, key=lambda pair: (pair[0].stored.offset, pair[0].attempt.rollout)):
        old, new = was[recorded.journal_offset], will_be[recorded.journal_offset]
        before, after = _standing(old, is_strict=is_strict), _standing(new, is_strict=is_strict)
        if before != after:
            changed.append(
                ChangedReply(
                    run=run,
                    case_key=recorded.stored.key,
                    case_id=recorded.case.id,
                    request=recorded.case.request,
                    before=before,
                    after=after,
                    why=old["reason"] if before == "fails" and after != "has no verdict" else new["reason"],
                )
            )
    return changed


def _standing(row: JsonObject, *, is_strict: bool) -> Standing:
    verdict = row["strict" if is_strict else "passed"]
    if verdict is None:
        return "waits" if row["waits"] else "has no verdict"
    return "passes" if verdict else "fails"
