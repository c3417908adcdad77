"""What a reviewer can do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace

from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject, digest, printable
from fceval_core.model.case import Answers, Call, Case
from fceval_core.model.transcript import Attempt
from fceval_core.model.truth import ONE_OF, OPTIONAL, alternatives, may_be_left_out
from fceval_core.model.verdict import Cause, Verdict
from fceval_core.reviews import conflicts, log, opinions
from fceval_core.reviews.force import Edition, correction_for, in_force
from fceval_core.reviews.log import Action, Entry, Label, Reviews
from fceval_core.store.folder import Run
from fceval_core.store.snapshot import StoredCase


def corrected(case: Case, correction: Entry | None) -> Case:
    return case.with_truth(correction.truth) if correction and correction.truth else case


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
    _: KW_ONLY
    browser: str = ""
    account: str = ""
    seen: Sequence[Entry] | None = None  # the case's history as their page shows it, if they act on a page

    @property
    def _edition(self) -> Edition:
        return Edition.of(self.stored.case, self.run.cases_read)

    def _history(self, reviews: Reviews) -> list[Entry]:
        return reviews.history.get(self.stored.key, [])

    @contextmanager
    def _changing(self, action: Action) -> Iterator[Reviews]:
        with log.changing() as reviews:
            history = self._history(reviews)
            seen = history if self.seen is None else self.seen
            if conflicts.is_overtaken(action, history=history, seen=seen, edition=self._edition):
                raise OvertakenError(conflicts.unseen(history, seen))
            yield reviews

    def _entry(self, action: Action) -> Entry:
        who, note = printable(self.reviewer).strip(), printable(self.note).strip()
        entry = Entry(
            action=action,
            case_key=self.stored.key,
            case_id=self.stored.case.id,
            reviewer=who,
            note=note,
            browser=self.browser,
            account=self.account,
        )
        source, current = digest(self.stored.case.truth()), self.correction(log.read())
        # Seen through an older run, a correction has another source. What builds on it must reach as far.
        if current and current.source != source and (current.truth or action == "restored"):
            return replace(entry, source=current.source, cases_read=current.cases_read)
        return replace(entry, source=source, cases_read=self.run.cases_read)

    def correction(self, reviews: Reviews) -> Entry | None:
        return correction_for(reviews, self.stored.key, self._edition)

    def label(self, attempt: Attempt, label: Label | None) -> Entry:
        """Give this reviewer's label, or with None remove it. Unless there is a new `note`, theirs stays as it is."""
        action: Action = label or "cleared"
        with self._changing(action) as reviews:
            entry, history = replace(self._entry(action), reply_key=attempt.fingerprint()), self._history(reviews)
            standing = opinions.on_each_reply(history, in_force(history, self._edition).labels).get(entry.reply_key)
            if not entry.note and standing and (own := opinions.own(standing.opinions, entry.author)):
                entry = replace(entry, note=own.note)
            return log.append(entry)

    def save_note(self, attempt: Attempt) -> Entry:
        """Make `note` this reviewer's note on the reply. An empty one removes it."""
        with self._changing("noted"):
            return log.append(replace(self._entry("noted"), reply_key=attempt.fingerprint()))

    def flag(self) -> Entry:
        with self._changing("flagged"):
            return log.append(self._entry("flagged"))

    def exclude(self) -> Entry:
        with self._changing("excluded"):
            return log.append(replace(self._entry("excluded"), by_id=self.stored.case.is_repeated))

    def restore(self) -> Entry:
        with self._changing("restored"):
            return log.append(self._entry("restored"))

    def edit(self, answers: Answers, others: Sequence[Answers], seen: Entry | None) -> Entry:
        """`seen` is the correction that was in force when the editing began."""
        self._require_single_turn()
        with self._changing("edited") as reviews:
            current = self.correction(reviews)
            if current != seen:
                raise OvertakenError([current] if current else [])
            truth = _shared_truth(replace(self.stored.case, answers=answers, other_answers=tuple(others)))
            if digest(truth) == digest(corrected(self.stored.case, current).truth()):
                raise FcevalError("Nothing was changed; edit a value first.")
            return log.append(replace(self._entry("edited"), truth=truth))

    def accept(self, attempt: Attempt, asked: Case | None = None) -> Entry:
        """Let the attempt's answer count as right, beside those that already do. `asked` is its own run's copy."""
        self._require_single_turn()
        suite, options = self.run.suite().for_corrected_cases(), self.run.spec.scoring
        with self._changing("accepted") as reviews:
            current = self.correction(reviews)
            case = (asked or self.stored.case).with_truth(corrected(self.stored.case, current).truth())
            verdict = suite.verdict(case, attempt, options)
            for wider in _widened(case, verdict) if can_be_accepted(verdict) else ():
                if suite.verdict(wider, attempt, options).strict:
                    widens = current is None or current.widens or current.truth is None
                    entry = replace(self._entry("accepted"), reply_key=attempt.fingerprint())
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
