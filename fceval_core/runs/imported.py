"""Replies that were recorded elsewhere, turned into a run. No model is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.judging import needs
from fceval_core.model.spec import MODES, ModelSpec, RunSpec, ScoringOptions, Selection
from fceval_core.model.transcript import Attempt, Reply
from fceval_core.readers import records, transcripts
from fceval_core.readers.containers import lines
from fceval_core.store import folder, snapshot
from fceval_core.store.folder import Origin, Run
from fceval_core.store.ledger import open_ledger
from fceval_core.suites import open_suite
from fceval_core.suites.base import Listing, Suite
from fceval_core.suites.official import Recorded


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """A file, folder or archive of replies."""

    path: Path
    model: str = ""  # whose they are, where the path does not say
    notes: Sequence[str] = ()


def score_files(
    selection: Selection, path: Path, label: str | None, options: ScoringOptions, suite: Suite | None = None
) -> list[Run]:
    """A run for each model whose replies are at `path`. `suite` is the selection's, if it is open already."""
    return score_sources(selection, [Source(path=path)], label, options, suite, may_leave_pending=False)


def score_sources(
    selection: Selection,
    sources: Sequence[Source],
    label: str | None,
    options: ScoringOptions,
    suite: Suite | None = None,
    *,
    may_leave_pending: bool = True,
) -> list[Run]:
    """All are read before any is stored, so that trying again after a bad file does not import the others twice.

    No judge or check is asked here. Without `may_leave_pending`, cases that need one which is not named are refused.
    """
    suite = suite or open_suite(selection.suite, selection.arguments)
    pool = {listing.id: listing for listing in suite.listings(suite.info.every_category, selection.effective_seed)}
    sets = [recorded for source in sources for recorded in _read(source, suite, pool)]
    if not may_leave_pending:
        replied_to = {attempt.case_id for recorded in sets for attempt in recorded.attempts}
        needs.require_met_by_listed(suite, (each for each in pool.values() if each.id in replied_to), options)
    runs = []
    for recorded in sets:
        attempts = recorded.attempts
        rollouts = Counter(attempt.case_id for attempt in attempts)
        name = recorded.model
        if label is not None:
            name = label if len(sets) == 1 else f"{label} ({recorded.model})"
        mode = Counter(attempt.mode for attempt in attempts).most_common(1)[0][0]
        spec = RunSpec(
            selection=selection, model=ModelSpec(name=name, mode=mode), rollouts=max(rollouts.values()), scoring=options
        )
        answered = [listing for listing in pool.values() if listing.id in rollouts]
        unscored = set(suite.info.prompt_only) - {listing.category for listing in answered}
        asked = sum(listing.category not in unscored for listing in pool.values())
        partial = f"The replies cover {len(answered):,} of the suite's {asked:,} cases; the rest are not counted."
        notes = [partial, *recorded.notes] if len(answered) < asked else recorded.notes
        runs.append(store(spec, suite, answered, attempts, label=name, notes=notes))
    return runs


def _read(source: Source, suite: Suite, pool: dict[str, Listing]) -> Iterator[Recorded]:
    """Each model's replies to the cases of the pool, with their rollouts numbered."""
    published = suite.official_results.read_results(source.path) if suite.official_results else None
    sets = published or [_read_replies(source.path, suite, pool)]
    for recorded in sets:
        rollouts: Counter[str] = Counter()
        attempts = []
        for attempt in recorded.attempts:
            if attempt.case_id in pool:  # the suite's arguments may narrow a folder down
                attempts.append(replace(attempt, rollout=rollouts[attempt.case_id]))
                rollouts[attempt.case_id] += 1
        if not attempts:
            raise FcevalError(
                f"{source.path} holds no replies to these cases; check the file and the suite's arguments."
            )
        model = recorded.model
        if source.model:
            model = source.model if len(sets) == 1 else f"{source.model} ({model})"
        yield Recorded(model=model, attempts=attempts, notes=[*recorded.notes, *source.notes])


def _read_replies(path: Path, suite: Suite, pool: dict[str, Listing]) -> Recorded:
    attempts = []
    for row in lines.rows(path):
        attempt = records.reading(row, _attempt)
        if attempt.case_id not in pool:
            raise row.error(f"{suite.title} has no case '{attempt.case_id}'; `fceval cases` lists the ids")
        if suite.official_results:
            attempt = suite.official_results.adopt(pool[attempt.case_id].category, attempt)
        attempts.append(attempt)
    return Recorded(model=path.name.partition(".")[0] or path.name, attempts=attempts)


def store(
    spec: RunSpec,
    suite: Suite,
    listings: Sequence[Listing],
    attempts: Sequence[Attempt],
    *,
    label: str,
    origin: Origin = "imported",
    created: str | None = None,
    notes: Sequence[str] = (),
) -> Run:
    by_case: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        by_case.setdefault(attempt.case_id, []).append(attempt)

    def fill(run: Run) -> None:
        with open_ledger(run) as ledger:
            ledger.add_all(
                (stored, attempt) for stored in snapshot.read(run.cases_file) for attempt in by_case[stored.case.id]
            )
            if ledger.unjudged:
                ledger.note(
                    f"{ledger.unjudged:,} of the replies are error messages. The suite's own checker scores them "
                    "as if a model had written them, so they are in the pass rate; they have no strict verdict."
                )
            for note in notes:
                ledger.note(note)
            ledger.finish("completed")

    cases = (listing.load() for listing in listings)
    return folder.create(
        spec, suite, cases, label=label, origin=origin, planned=len(attempts), created=created, fill=fill
    )


def _attempt(fields: JsonObject) -> Attempt:
    calls, text, turns = fields.get("calls"), fields.get("text"), fields.get("turns")
    if not fields.keys() & {"calls", "text", "turns"}:
        raise ValueError("a reply needs 'calls', 'text' or 'turns'")
    mode: Json = fields.get("mode") or ("prompt" if calls is None and turns is None else "native")
    if mode not in MODES:
        raise ValueError(f"'mode' should be {' or '.join(MODES)}, not {show(mode, 40)}")
    if not isinstance(text, str | None):
        raise ValueError(f"'text' should be text, not {show(text, 40)}")
    if turns is not None:
        return Attempt(case_id=records.identifier(fields), rollout=0, mode=mode, turns=_turns(turns))
    # In prompt mode the text is the reply; calls beside it are only someone else's reading of it.
    made = () if calls is None or (mode == "prompt" and text) else tuple(transcripts.made_calls(calls))
    return Attempt(
        case_id=records.identifier(fields), rollout=0, mode=mode, turns=((Reply(calls=made, text=text or ""),),)
    )


def _turns(turns: Json) -> tuple[tuple[Reply, ...], ...]:
    if not isinstance(turns, list) or not all(isinstance(turn, list) for turn in turns):
        raise ValueError("'turns' should be a list of turns, each a list of steps, each a list of calls")
    return tuple(
        tuple(
            Reply(text=step) if isinstance(step, str) else Reply(calls=tuple(transcripts.made_calls(step)))
            for step in turn
        )
        for turn in turns
    )
