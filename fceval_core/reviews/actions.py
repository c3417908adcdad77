"""What a reviewer can do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject, digest, printable
from fceval_core.model.case import Answers, Call, Case
from fceval_core.model.transcript import Attempt
from fceval_core.model.truth import ONE_OF, OPTIONAL, alternatives, may_be_left_out
from fceval_core.model.verdict import Cause, Verdict
from fceval_core.reviews import conflicts, log, opinions
from fceval_core.reviews.log import Action, Entry, Label, Reviews
from fceval_core.reviews.resolve import NO_EDITS, Copy, InForce, ToolEdits, resolve
from fceval_core.store.folder import Run
from fceval_core.store.snapshot import StoredCase


class OvertakenError(FcevalError):
    """The case has changed since the reviewer saw it."""

    def __init__(self, news: Sequence[Entry]) -> None:
        rulings = [entry for entry in news if entry.action in log.RULINGS]
        what = _who_and_what(rulings[-1]) if rulings else "a correction was undone"
        super().__init__(f"Someone else got there first ({what}), so this was not saved; look at the case again.")


def _who_and_what(entry: Entry) -> str:
    title = log.TITLES[entry.action].lower()
    return f"{entry.reviewer}: {title}" if entry.reviewer else title


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """One person's look at one case, as `run` stores it."""

    run: Run
    stored: StoredCase
    reviewer: str = ""
    note: str = ""
    browser: str = ""
    account: str = ""
    seen: Sequence[Entry] | None = None  # the case's history as their page shows it, if they act on a page
    edits: ToolEdits = NO_EDITS  # if the case has also been reviewed with other tools

    def _history(self, reviews: Reviews) -> list[Entry]:
        return reviews.history_under([self.stored.key, *self.edits.toolsets])

    def _resolve(self, history: Sequence[Entry]) -> InForce:
        copy = Copy.from_case(self.stored.key, self.stored.case, self.run.cases_read)
        return resolve(history, [copy], self.edits)[0]

    def correction(self, reviews: Reviews) -> Entry | None:
        return self._resolve(self._history(reviews)).correction

    @contextmanager
    def _changing(self, action: Action) -> Iterator[InForce]:
        """What is in force, which nobody else can change until the block ends."""
        with log.changing() as reviews:
            history = self._history(reviews)
            seen, now = history if self.seen is None else self.seen, self._resolve(history)
            if conflicts.is_overtaken(action, seen=self._resolve(seen), now=now):
                raise OvertakenError(conflicts.unseen(history, seen))
            yield now

    def _entry(self, action: Action, builds_on: Entry | None) -> Entry:
        entry = Entry(
            action=action,
            case_key=self.stored.key,
            case_id=self.stored.case.id,
            reviewer=printable(self.reviewer).strip(),
            note=printable(self.note).strip(),
            source=digest(self.stored.case.truth()),
            cases_read=self.run.cases_read,
            browser=self.browser,
            account=self.account,
        )
        # Seen through an older run, a ruling has another source. What builds on it must reach as far.
        if builds_on and builds_on.source != entry.source:
            return replace(entry, source=builds_on.source, cases_read=builds_on.cases_read)
        return entry

    def label(self, attempt: Attempt, label: Label | None) -> Entry:
        """Give this reviewer's label, or with None remove it. Unless there is a new `note`, theirs stays as it is."""
        action: Action = label or "cleared"
        with self._changing(action) as now:
            entry = replace(self._entry(action, now.correction), reply_key=attempt.fingerprint())
            standing = now.standings.get(entry.reply_key)
            if not entry.note and standing and (own := opinions.own(standing.opinions, entry.author)):
                entry = replace(entry, note=own.note)
            return log.append(entry)

    def save_note(self, attempt: Attempt) -> Entry:
        """Make `note` this reviewer's note on the reply. An empty one removes it."""
        with self._changing("noted") as now:
            return log.append(replace(self._entry("noted", now.correction), reply_key=attempt.fingerprint()))

    def flag(self) -> Entry:
        with self._changing("flagged") as now:
            return log.append(self._entry("flagged", now.correction))

    def exclude(self) -> Entry:
        with self._changing("excluded") as now:
            return log.append(replace(self._entry("excluded", now.correction), by_id=self.stored.case.is_repeated))

    def restore(self) -> Entry:
        """Let an excluded case count again, with its correction. Any other case gets its original truth back."""
        with self._changing("restored") as now:
            if now.exclusion:
                return log.append(replace(self._entry("included", now.exclusion), by_id=now.exclusion.by_id))
            return log.append(self._entry("restored", now.correction))

    def restore_truth(self) -> Entry:
        """Take back the correction. An excluded case stays excluded."""
        with self._changing("restored") as now:
            return log.append(self._entry("restored", now.correction))

    def edit(self, answers: Answers, others: Sequence[Answers], seen: Entry | None) -> Entry:
        """`seen` is the correction that was in force when the editing began."""
        self._require_single_turn()
        with self._changing("edited") as now:
            if now.correction != seen:
                raise OvertakenError([now.correction] if now.correction else [])
            truth = _shared_truth(replace(self.stored.case, answers=answers, other_answers=tuple(others)))
            if digest(truth) == digest(now.corrected(self.stored.case).truth()):
                raise FcevalError("Nothing was changed; edit a value first.")
            return log.append(replace(self._entry("edited", now.correction), truth=truth))

    def accept(self, attempt: Attempt, asked: Case | None = None) -> Entry:
        """Let the attempt's answer count as right, beside those that already do. `asked` is its own run's copy."""
        self._require_single_turn()
        suite, options = self.run.suite().for_corrected_cases(), self.run.spec.scoring
        with self._changing("accepted") as now:
            case = (asked or self.stored.case).with_truth(now.corrected(self.stored.case).truth())
            verdict = suite.verdict(case, attempt, options)
            for wider in _widened(case, verdict) if can_be_accepted(verdict) else ():
                if suite.verdict(wider, attempt, options).strict:
                    entry = replace(self._entry("accepted", now.correction), reply_key=attempt.fingerprint())
                    widens = now.correction is None or now.correction.widens
                    return log.append(replace(entry, truth=_shared_truth(wider), widens=widens))
        raise FcevalError("This reply cannot be written as a ground truth; label it “Answer is fine” instead.")

    def _require_single_turn(self) -> None:
        if self.stored.case.is_episode:
            raise FcevalError(
                "A conversation or chain is judged by its outcome, which cannot be edited here; label or exclude it."
            )


def _shared_truth(case: Case) -> JsonObject:
    """It will hold for the source too, so it cannot call a tool that only a twin offers."""
    added = {own for own, source in case.source_names if not source}
    for position in range(len(case.other_answers) + 1):
        for call in case.expecting(position).expected_calls:
            if call.name in added:
                raise FcevalError(f"Only a stress twin offers {call.name}; label the reply “Answer is fine” instead.")
    return case.truth()


def can_be_accepted(verdict: Verdict) -> bool:
    as_text = any(finding.cause == Cause.WRITTEN_AS_TEXT for finding in verdict.findings)
    return verdict.strict is not None and not as_text and all(call.readable for call in verdict.calls)


def _widened(case: Case, verdict: Verdict) -> Iterator[Case]:
    """Ways to accept the calls, the most readable first.

    Only a single wrong argument becomes an alternative in place: with two, mixtures of the old
    values and the new would pass as well, and nobody has looked at those.
    """
    wrong = {(finding.pair, finding.argument) for finding in verdict.findings if finding.fault}
    if not wrong:
        yield case
    if len(wrong) == 1 and verdict.truth == 0:
        ((pair, name),) = wrong
        expected, made = verdict.pairs[pair] if name is not None else (None, None)
        if name is not None and expected is not None and made is not None:
            calls = list(case.expected_calls)
            calls[expected] = Call(
                name=calls[expected].name, arguments=_with(calls[expected].values, name, verdict.calls[made])
            )
            yield replace(case, answers=tuple(calls))
    answer = tuple(Call(name=call.name, arguments=call.values) for call in verdict.calls)
    yield replace(case, other_answers=(*case.other_answers, answer))


def _with(truth: JsonObject, name: str, made: Call) -> JsonObject:
    options = alternatives(truth[name]) if name in truth else []
    if name in made.values:
        options.append(made.values[name])
    optional = name not in truth or name not in made.values or may_be_left_out(truth[name])
    return truth | {name: {ONE_OF: options} | ({OPTIONAL: True} if optional else {})}


def undo(entry: Entry, reviewer: str = "") -> None:
    with log.changing() as reviews:
        if later := conflicts.resting_on(entry, reviews.history.get(entry.case_key, [])):
            what = "labelled" if later.action in log.LABELS else "corrected again"
            raise FcevalError(
                f"This case has been {what} since ({_who_and_what(later)}), so nothing was undone; "
                "edit or restore it under “Ground truth is wrong” instead."
            )
        log.append(
            Entry(
                action="undone",
                case_key=entry.case_key,
                case_id=entry.case_id,
                reviewer=printable(reviewer),
                undoes=entry.id,
            )
        )
