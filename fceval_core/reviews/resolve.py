"""The review rules. `resolve` is pure: from a case's log entries and the runs' copies of it to what is in force."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self

from fceval_core.jsontext import digest
from fceval_core.model.case import Case
from fceval_core.model.judgement import Judgement
from fceval_core.reviews import log
from fceval_core.reviews.log import Entry
from fceval_core.reviews.opinions import Opinion, Standing, belongs_to
from fceval_core.reviews.tool_edits import Toolset, tools_named_in


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """A case as one run took it from its source."""

    key: str
    case_id: str
    truth_key: str
    read: str  # when it was taken

    @classmethod
    def from_case(cls, key: str, case: Case, read: str) -> Self:
        return cls(key=key, case_id=case.id, truth_key=digest(case.truth()), read=read)


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolEdits:
    """What the rules need to know of a case that has several keys, because its tools were edited."""

    toolsets: Mapping[str, Toolset] = field(default_factory=dict)  # by case key
    called: Mapping[str, Set[str]] = field(default_factory=dict)  # the tools that each reply calls, by reply key


NO_EDITS = ToolEdits()


@dataclass(frozen=True, slots=True, kw_only=True)
class InForce:
    correction: Entry | None = None  # an edit or an acceptance, which holds the whole truth
    exclusion: Entry | None = None
    flags: Sequence[Entry] = ()
    standings: Mapping[str, Standing] = field(default_factory=dict)  # by reply key
    newer_truth: Copy | None = None  # the copy whose truth counts, if the copies disagree

    @property
    def ruling(self) -> Entry | None:
        """What a list says about the case as a whole."""
        return self.exclusion or self.correction or (self.flags[-1] if self.flags else None)

    def corrected(self, case: Case) -> Case:
        return case.with_truth(self.correction.truth) if self.correction and self.correction.truth else case

    def keeps_passes(self, copy: Copy) -> bool:
        """An answer was only added, so whatever passed still does, even by a suite's own checker alone."""
        return bool(self.correction and self.correction.widens and self.correction.source == copy.truth_key)


def resolve(history: Sequence[Entry], copies: Sequence[Copy], edits: ToolEdits = NO_EDITS) -> list[InForce]:
    """What is in force for each copy. Copies that are resolved together are judged by one truth, the newest."""
    newest_first = sorted(copies, key=lambda copy: copy.read, reverse=True)
    leads = [next(other for other in newest_first if _can_share_truth(copy, other, edits)) for copy in copies]
    disputed = {lead for copy, lead in zip(copies, leads, strict=True) if copy.truth_key != lead.truth_key}
    keys_and_leads = [(copy.key, lead) for copy, lead in zip(copies, leads, strict=True)]
    found = {
        (key, lead): _in_force(_reaching(history, key, lead, edits), lead, is_disputed=lead in disputed)
        for key, lead in set(keys_and_leads)
    }
    return [found[each] for each in keys_and_leads]


def _in_force(history: Sequence[Entry], copy: Copy, *, is_disputed: bool) -> InForce:
    applying = [entry for entry in history if _applies(entry, copy)]
    own = _replay(applying)
    labels, exclusion = own.labels, own.exclusion
    # Labels and exclusions outlive a change that only brings the case's correction into its source.
    for source in {entry.source: None for entry in history if entry.truth and entry.source != copy.truth_key}:
        earlier = _replay(entry for entry in history if entry.source == source and _is_about(entry, copy))
        if earlier.correction and digest(earlier.correction.truth) == copy.truth_key:
            exclusion = exclusion or earlier.exclusion
            if not own.correction or own.correction.widens:
                accepted = {entry.reply_key for entry in applying if entry.action == "accepted"}
                labels = [*(label for label in earlier.labels if label.reply_key not in accepted), *labels]
    return InForce(
        correction=own.correction,
        exclusion=exclusion,
        flags=_open_flags(history),
        standings=_standings(history, labels),
        newer_truth=copy if is_disputed else None,
    )


# Which entries concern a copy


def _is_about(entry: Entry, copy: Copy) -> bool:
    """Of several cases that ask the very same, an exclusion is about the one with its id."""
    return not entry.by_id or entry.case_id == copy.case_id


def _applies(entry: Entry, copy: Copy) -> bool:
    """A review gives way once the source has been given another truth. It does reach runs that are older."""
    return _is_about(entry, copy) and (entry.source == copy.truth_key or copy.read <= entry.cases_read)


def _can_share_truth(first: Copy, second: Copy, edits: ToolEdits) -> bool:
    return first.key == second.key or edits.toolsets[first.key].suits_same_truths(edits.toolsets[second.key])


def _reaching(history: Sequence[Entry], key: str, lead: Copy, edits: ToolEdits) -> list[Entry]:
    """The entries that were made under this key, and those that follow the case here across an edit of its tools."""
    following = {entry.id: entry for entry in history if entry.case_key == key}
    for other_key in {entry.case_key for entry in history} - {key}:
        made_there = [entry for entry in history if entry.case_key == other_key]
        then, now = edits.toolsets[other_key], edits.toolsets[key]
        following |= {entry.id: entry for entry in _following(made_there, then, now, lead=lead, called=edits.called)}
    return [following[entry.id] for entry in history if entry.id in following]


def _following(
    entries: Sequence[Entry], then: Toolset, now: Toolset, *, lead: Copy, called: Mapping[str, Set[str]]
) -> Iterable[Entry]:
    """A label or a correction follows while the tools that it mentions keep their names and parameters."""
    changed, same_truths = then.changed_in(now), then.suits_same_truths(now)
    latest = next((entry for entry in reversed(entries) if entry.truth), None)
    stranded = latest if latest and changed & tools_named_in(latest.truth) else None
    for entry in entries:
        is_for_this_truth = same_truths or entry.source == lead.truth_key
        if entry.action in log.EXCLUSION_CHANGES:
            # It mentions no tool, so it also outlasts a change of truth that the edit forced, as a new name does.
            if not (stranded and entry.format == 1) or entry == _replay(entries).exclusion:
                yield entry if same_truths else replace(entry, source=lead.truth_key)
        elif entry.action in log.LABEL_CHANGES:
            rests_on_stranded_edit = stranded and not stranded.widens
            if is_for_this_truth and not rests_on_stranded_edit and not changed & called.get(entry.reply_key, set()):
                yield entry
        elif entry.action in ("flagged", "noted") or (is_for_this_truth and not stranded):
            yield entry
        elif entry.action == "restored" and entry.format == 1:
            yield replace(entry, action="included", source=lead.truth_key)


# Corrections and exclusions


@dataclass(frozen=True, slots=True, kw_only=True)
class _Replayed:
    correction: Entry | None
    exclusion: Entry | None
    labels: list[Entry]  # and removals of one, that were given under the truth that is in force


def _replay(entries: Iterable[Entry]) -> _Replayed:
    rulings: list[Entry] = []  # the corrections and exclusions that have not been taken back
    said: list[tuple[Entry, str]] = []  # each with the edit that it was said under
    for entry in entries:
        if entry.action in log.CORRECTIONS or entry.action == "excluded":
            rulings.append(entry)
        elif entry.action == "included":
            rulings = [each for each in rulings if each.action != "excluded"]
        elif entry.action == "restored":
            exclusion = _latest(rulings, ("excluded",)) if entry.format > 1 else None
            rulings = [each for each in rulings if each.source != entry.source or each is exclusion]
        if entry.reply_key:
            said.append((entry, _last_edit(rulings)))
    labels: list[Entry] = []
    edit = _last_edit(rulings)
    for entry in (entry for entry, under in said if under == edit):
        if entry.action in log.LABEL_CHANGES:
            labels.append(entry)
        elif entry in rulings:  # accepting a reply takes the place of its labels
            labels = [label for label in labels if label.reply_key != entry.reply_key]
    return _Replayed(
        correction=_latest(rulings, log.CORRECTIONS), exclusion=_latest(rulings, ("excluded",)), labels=labels
    )


def _latest(rulings: Sequence[Entry], actions: Sequence[str]) -> Entry | None:
    """Corrections and exclusions are independent, except that in format 1 a ruling hides all that came before."""
    for ruling in reversed(rulings):
        if ruling.action in actions:
            return ruling
        if ruling.format == 1:
            break
    return None


def _last_edit(rulings: Sequence[Entry]) -> str:
    """The id of the edit that the truth rests on, if any. Accepting an answer adds to what was there."""
    for ruling in reversed(rulings):
        if ruling.action == "edited":
            return ruling.id
        if ruling.widens or (ruling.action == "excluded" and ruling.format == 1):
            break
    return ""


def _open_flags(history: Sequence[Entry]) -> list[Entry]:
    flags: list[Entry] = []
    for entry in history:
        if entry.action in log.RULINGS:
            flags = [*flags, entry] if entry.action == "flagged" else []
    return flags


# Labels and notes


def _standings(history: Sequence[Entry], labels: Sequence[Entry]) -> dict[str, Standing]:
    said: dict[str, list[Entry]] = {}
    for entry in history:
        if entry.action in log.LABEL_CHANGES or entry.action == "noted":
            said.setdefault(entry.reply_key, []).append(entry)
    found = {
        reply: _standing(entries, [label for label in labels if label.reply_key == reply])
        for reply, entries in said.items()
    }
    return {reply: standing for reply, standing in found.items() if standing.opinions}


def _standing(said: Sequence[Entry], in_force: Sequence[Entry]) -> Standing:
    """Each reviewer has one label, and the latest of those counts. Labels given under another truth are void."""
    labels = _labels_left(in_force)
    is_void = not labels and not any(map(_removes_every_label, in_force))
    if is_void:
        overtaken = _labels_left(said)
        labels = [label for label in overtaken if label.action == overtaken[-1].action]
    # A note holds under any ground truth. In format 1 it was a part of its label, and stands or falls with that.
    notes = _latest_of_each_author(entry for entry in said if entry.format > 1)
    return Standing(opinions=_with_notes(labels, notes), notes=_with_notes([], notes), is_void=is_void)


def _removes_every_label(entry: Entry) -> bool:
    """In format 1 a reply had one label, which anyone could remove."""
    return entry.action == "cleared" and entry.format == 1


def _labels_left(entries: Iterable[Entry]) -> list[Entry]:
    changes: list[Entry] = []
    for entry in entries:
        if _removes_every_label(entry):
            changes.clear()
        elif entry.action in log.LABEL_CHANGES:
            changes.append(entry)
    return [entry for entry in _latest_of_each_author(changes) if entry.action != "cleared"]


def _latest_of_each_author(entries: Iterable[Entry]) -> list[Entry]:
    latest: list[Entry] = []
    for entry in entries:
        latest = [*(earlier for earlier in latest if not belongs_to(earlier.author, entry.author)), entry]
    return latest


def _with_notes(labels: Sequence[Entry], notes: Sequence[Entry]) -> list[Opinion]:
    """`notes` has each reviewer's latest entry, which always holds their whole note."""
    unpaired, labelled = list(notes), []
    for label in labels:
        latest = next((entry for entry in reversed(unpaired) if belongs_to(label.author, entry.author)), label)
        unpaired = [entry for entry in unpaired if entry is not latest]
        labelled.append(Opinion(author=latest.author, label=label, note=latest.note))
    return [Opinion(author=entry.author, label=None, note=entry.note) for entry in unpaired if entry.note] + labelled


# The judge's questions


@dataclass(frozen=True, slots=True, kw_only=True)
class Settled:
    """A question for the judge that reviewers have answered."""

    responses: tuple[Entry, ...]  # "same" or "different", one for each reviewer, from the earliest to the latest

    @property
    def request(self) -> str:
        return str((self.responses[-1].question or {}).get("request", ""))

    @property
    def overruling(self) -> Judgement:
        """It takes the place of any judge's answer, also where it agrees with that."""
        latest = self.responses[-1]
        holds = latest.action == "same"
        reason = "" if holds else "a reviewer says that it does not"
        return Judgement(holds=holds, reason=reason, by=latest.reviewer, is_overruling=True)


def settle(responses: Iterable[Entry]) -> dict[str, Settled]:
    """By the question's key. As with labels, each reviewer has one answer, and the latest of those counts."""
    by_question: dict[str, list[Entry]] = {}
    for entry in responses:
        if entry.action != "unsure":
            by_question.setdefault(entry.question_key, []).append(entry)
    left = {
        key: tuple(entry for entry in _latest_of_each_author(entries) if entry.action != "withdrawn")
        for key, entries in by_question.items()
    }
    return {key: Settled(responses=entries) for key, entries in left.items() if entries}


def overrulings_in(settled: Mapping[str, Settled]) -> dict[str, Judgement]:
    return {key: each.overruling for key, each in settled.items()}
