"""What a reviewer can do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fceval_core.cases import ONE_OF, OPTIONAL, Answers, Call, Case, alternatives, digest, may_be_left_out
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject, printable
from fceval_core.results import Attempt, Cause, Verdict
from fceval_core.reviews import log
from fceval_core.reviews.force import Edition, correction_for
from fceval_core.reviews.log import Action, Entry, Label, Reviews
from fceval_core.runs.folder import Run
from fceval_core.runs.snapshot import StoredCase


def corrected(case: Case, correction: Entry | None) -> Case:
    return case.with_truth(correction.truth) if correction and correction.truth else case


@dataclass(frozen=True, slots=True)
class Review:
    """One person's look at one case, as `run` stores it."""

    run: Run
    stored: StoredCase
    reviewer: str = ""
    note: str = ""

    def _entry(self, action: Action) -> Entry:
        who, note = printable(self.reviewer).strip(), printable(self.note).strip()
        entry = Entry(action, self.stored.key, self.stored.case.id, who, note)
        source, current = digest(self.stored.case.truth()), self.correction(log.read())
        # Seen through an older run, a correction has another source. What builds on it must reach as far.
        if current and current.source != source and (current.truth or action == "restored"):
            return replace(entry, source=current.source, cases_read=current.cases_read)
        return replace(entry, source=source, cases_read=self.run.cases_read)

    def correction(self, reviews: Reviews) -> Entry | None:
        return correction_for(reviews, self.stored.key, Edition.of(self.stored.case, self.run.cases_read))

    def label(self, attempt: Attempt, label: Label | None) -> Entry:
        with log.changing():
            return log.append(replace(self._entry(label or "cleared"), reply_key=attempt.fingerprint()))

    def flag(self) -> Entry:
        with log.changing():
            return log.append(self._entry("flagged"))

    def exclude(self) -> Entry:
        with log.changing():
            return log.append(replace(self._entry("excluded"), by_id=self.stored.case.is_repeated))

    def restore(self) -> Entry:
        with log.changing():
            return log.append(self._entry("restored"))

    def edit(self, answers: Answers, others: Sequence[Answers], seen: Entry | None) -> Entry:
        """`seen` is the correction that was in force when the editing began."""
        self._require_single_turn()
        with log.changing() as reviews:
            current = self.correction(reviews)
            if current != seen:
                raise FcevalError("Someone else has just corrected this case; close this, and look at it again.")
            truth = _shared_truth(replace(self.stored.case, answers=answers, other_answers=tuple(others)))
            if digest(truth) == digest(corrected(self.stored.case, current).truth()):
                raise FcevalError("Nothing was changed; edit a value first.")
            return log.append(replace(self._entry("edited"), truth=truth))

    def accept(self, attempt: Attempt, asked: Case | None = None) -> Entry:
        """Let the attempt's answer count as right, beside those that already do. `asked` is its own run's copy."""
        self._require_single_turn()
        suite, options = self.run.suite().for_corrected_cases(), self.run.spec.scoring
        with log.changing() as reviews:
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
            calls[expected] = Call(calls[expected].name, _with(calls[expected].values, name, verdict.calls[made]))
            yield replace(case, answers=tuple(calls))
    answer = tuple(Call(call.name, call.values) for call in verdict.calls)
    yield replace(case, other_answers=(*case.other_answers, answer))


def _with(truth: JsonObject, name: str, made: Call) -> JsonObject:
    options = alternatives(truth[name]) if name in truth else []
    if name in made.values:
        options.append(made.values[name])
    optional = name not in truth or name not in made.values or may_be_left_out(truth[name])
    return truth | {name: {ONE_OF: options} | ({OPTIONAL: True} if optional else {})}


def undo(entry: Entry, reviewer: str = "") -> None:
    with log.changing() as reviews:
        history = reviews.history.get(entry.case_key, [])
        later = history[history.index(entry) + 1 :] if entry in history else []
        if entry.truth and any(each.truth for each in later):
            raise FcevalError("This case has been corrected again since; edit its ground truth instead.")
        log.append(Entry("undone", entry.case_key, entry.case_id, printable(reviewer), undoes=entry.id))
