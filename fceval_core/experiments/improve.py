"""Improve: a writer revises the wording from one half's failures, and the other half judges the result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from fceval_core.analysis import comparison, figures, review, tables
from fceval_core.analysis.summary import summarise
from fceval_core.cases import digest
from fceval_core.errors import FcevalError
from fceval_core.experiments import improvements, launch, rewriting
from fceval_core.experiments.improvements import Improvement, Round
from fceval_core.experiments.rewriting import Failure, Wording
from fceval_core.providers import connect, keys
from fceval_core.providers.base import ProviderError, Request
from fceval_core.results import Reply
from fceval_core.runs import control, folder, snapshot
from fceval_core.runs.folder import Progress, Run
from fceval_core.runs.prompt_book import PromptBook, key_of
from fceval_core.runs.snapshot import StoredCase
from fceval_core.spec import ModelSpec, require_whole
from fceval_core.suites.sampling import rank
from fceval_core.views.case_table import answers_in_words

DEFAULT_ROUNDS = 3
_FAILURES_SHOWN, _FAILURES_SHOWN_TO_EMBEDDED = 20, 5
_FEWEST_CASES = 4


def halves(cases: Sequence[StoredCase], seed: int) -> tuple[list[StoredCase], list[StoredCase]]:
    """The half that the writer may see, and the one held out, each with its share of every category.

    Cases with the same request, or the same calls for an answer, stay together: one would give the other away.
    """
    groups: dict[str, list[StoredCase]] = {}
    leaders: dict[str, str] = {}
    for stored in cases:
        case = stored.case
        has_values = any(call.values for call in case.expected_calls)
        marks = [case.request, *([digest(case.truth())] if has_values else [])]
        joined = list(dict.fromkeys(leaders[mark] for mark in marks if mark in leaders)) or [stored.key]
        for other in joined[1:]:
            groups[joined[0]] += groups.pop(other)
            leaders = {mark: joined[0] if leader == other else leader for mark, leader in leaders.items()}
        groups.setdefault(joined[0], []).append(stored)
        leaders.update(dict.fromkeys(marks, joined[0]))
    sides: tuple[list[StoredCase], list[StoredCase]] = ([], [])
    for key in sorted(groups, key=lambda key: (groups[key][0].case.category, rank(seed, key))):
        min(sides, key=len).extend(groups[key])
    return sides


def _failing(run: Run, half: Sequence[StoredCase]) -> list[str]:
    """Keys, taken from each category in turn."""
    failed = {
        row["case_key"] for row in tables.query([run], "SELECT case_key FROM attempts WHERE NOT passed", reviewed=True)
    }
    by_category: dict[str, list[str]] = {}
    for stored in (stored for stored in half if stored.key in failed):
        by_category.setdefault(stored.case.category, []).append(stored.key)
    return [key for turn in zip_longest(*by_category.values()) for key in turn if key]


def _failures(run: Run, wanted: Sequence[str]) -> list[Failure]:
    found, book = [], PromptBook(run.prompts_file)
    for dossier in review.dossiers([run], wanted):
        case, attempts = dossier.case, dossier.answers[0].rollouts
        judged, verdict = next((each, each.verdict) for each in attempts if each.verdict and not each.verdict.passed)
        names = {call.name for call in (*case.expected_calls, *verdict.calls[:5])}
        made = "; ".join(call.written() for call in verdict.calls[:5]) or judged.attempt.reply.text
        written = book.replies.get(key_of(case.tools), Reply()).text
        tools = tuple(tool for tool in case.offered_tools if tool.name in names)
        found.append(
            Failure(
                case,
                answers_in_words(case.answers),
                made,
                f"{judged.reason} {verdict.difference}".strip(),
                tools,
                written,
            )
        )
    return found


def _halves_of(run: Run) -> tuple[list[StoredCase], list[StoredCase]]:
    return halves(list(snapshot.read(run.cases_file)), run.spec.selection.effective_seed)


def plan(
    run: Run,
    writer: str | None,
    rounds: int,
    budget: float | None,
    requests: int | None,
    typed: keys.Typed | None = None,
) -> Improvement:
    """Raises, before anything is sent, if the run cannot be improved."""
    require_whole("The number of rounds", rounds, 1)
    if run.origin == "imported":
        raise FcevalError(f"{run.label} was imported, so its model cannot be called; run the model first.")
    if run.progress().active:
        raise FcevalError(f"{run.label} is still running; wait for it to end.")
    if budget is not None and not budget > 0:
        raise FcevalError("The budget must be more than 0 dollars.")
    seen, held_out = _halves_of(run)
    if min(len(seen), len(held_out)) * 2 < _FEWEST_CASES:
        raise FcevalError(f"{run.label} has too few different cases to split in two; run more.")
    if not _failing(run, seen):
        raise FcevalError(
            f"{run.label} has no failure on the half that the writer may see, so there is nothing to learn from."
        )
    connect.prepare(run.spec.model, typed)
    writing = connect.prepare(control.as_writer(run.spec.model, writer), typed)
    if budget is not None:
        control.require_prices(run.spec.model, writing)
    cost = summarise(run, reviewed=False).cost or 0
    if (budget is not None and cost > budget) or (requests is not None and run.planned + 1 > requests):
        needed = f"{run.planned + 1:,} attempts" + f", about {figures.dollars(cost)}" * bool(cost)
        raise FcevalError(f"The budget does not cover one round and its judging ({needed}); raise it.")
    return improvements.new(run.id, writing, rounds, budget, requests)


async def _ask(writer: ModelSpec, request: Request) -> Reply:
    async with connect.open_model(writer, lambda stage, done: None) as model:
        try:
            return await model.complete(request)
        except ProviderError as error:
            raise FcevalError(f"The writer failed. {error}") from None


class _Session:
    def __init__(self, state: Improvement, observe: Callable[[Improvement], None]) -> None:
        self.state, self._observe = state, observe
        self._run = folder.find(state.run)
        self._seen, self._held_out = _halves_of(self._run)
        treatment = self._run.spec.treatment
        self._start = Wording(treatment.system_prompt, treatment.rewordings)
        summary = summarise(self._run, reviewed=False)
        self._cost_of_case = (summary.cost or 0) / max(1, summary.cases)

    def _update(self, **changes: object) -> None:
        self.state = replace(self.state, **changes).save()  # type: ignore[arg-type]
        self._observe(self.state)

    def _count(self, cost: float | None, requests: int) -> None:
        spent = None if cost is None or self.state.spent is None else self.state.spent + cost
        self._update(spent=spent, requests=self.state.requests + requests)

    def _affords_a_round(self) -> bool:
        """With the judging that must follow it."""
        state, cases = self.state, len(self._seen) + len(self._held_out)
        within_dollars = state.budget is None or (state.spent or 0) + cases * self._cost_of_case <= state.budget
        needed = state.requests + 1 + cases * self._run.spec.rollouts
        return within_dollars and (state.most_requests is None or needed <= state.most_requests)

    def _try(self, wording: Wording, half: Sequence[StoredCase], title: str) -> Run:
        run, state = self._run, self.state
        fresh = Wording("", wording.rewordings[len(self._start.rewordings) :])  # the run's cases have the others
        cases = (
            launch.derived(each.key, replace(each.case, tools=tuple(map(fresh.tool, each.case.tools)))) for each in half
        )
        treatment = replace(
            run.spec.treatment,
            system_prompt=wording.system_prompt,
            rewordings=wording.rewordings,
            parent=run.id,
            stress="",
        )
        left = None if state.budget is None else max(0, state.budget - (state.spent or 0))
        trial = folder.create(
            replace(run.spec, treatment=treatment, max_cost=left),
            run.suite(),
            cases,
            label=f"{run.label[:80]} · {title}",
            taken_from=run,
        )

        def follow(progress: Progress) -> None:
            if (self.state.path / "cancel").exists():
                control.cancel(trial)
            if (stage := f"{title.capitalize()}: {progress.done:,} of {trial.planned:,}") != self.state.stage:
                self._update(stage=stage)

        ended = control.execute(trial, follow)
        self._count(summarise(trial, reviewed=False).cost if ended.done else 0, ended.done)
        if ended.status != "completed":
            raise FcevalError(ended.message or "It was cancelled.")
        return trial

    def _round(self, number: int, best: Run) -> Run:
        """Returns the best run so far."""
        shown = _FAILURES_SHOWN_TO_EMBEDDED if connect.is_local(self.state.writer.name) else _FAILURES_SHOWN
        failing = _failing(best, self._seen)
        skipped = (number - 1) * shown % len(failing)  # so that a round after a fruitless one sees others
        failures = _failures(best, (failing[skipped:] + failing[:skipped])[:shown])
        self._update(stage=f"Round {number}: the writer is revising")
        reply = control.wait_for(_ask(self.state.writer, rewriting.brief(self.state.wording, failures)))
        self._count(reply.cost, 1)
        wording = rewriting.revised(self.state.wording, failures, reply.text)
        if wording == self.state.wording:
            self._update(rounds=[*self.state.rounds, Round("", None, False)])
            return best
        trial = self._try(wording, self._seen, f"round {number}")
        result = comparison.compare(best, trial, reviewed=True).total
        self._update(rounds=[*self.state.rounds, Round(trial.id, result.candidate_rate, result.difference > 0)])
        if self.state.first_rate is None:
            self._update(first_rate=result.baseline_rate)
        if result.difference > 0:
            self._update(wording=wording, diff=wording.diff(self._start))
        return trial if result.difference > 0 else best

    def work(self) -> None:
        run = best = self._run
        self._update(
            wording=self._start, notes=launch.authorship_warnings(run.spec, run.suite(), self.state.writer.name)
        )
        for number in range(1, self.state.most_rounds + 1):
            if (self.state.path / "cancel").exists():
                raise FcevalError("It was cancelled.")
            if not _failing(best, self._seen):
                break
            if number > 1 and not self._affords_a_round():
                self._update(
                    notes=[*self.state.notes, f"The budget allowed only {figures.counted(number - 1, 'round')}."]
                )
                break
            best = self._round(number, best)
        if best is run:
            self._update(status="completed", verdict="Nothing got better: no revision beat the original.")
            return
        judged = self._try(self.state.wording, self._held_out, "held-out half")
        result = comparison.compare(run, judged, reviewed=True)
        self._update(status="completed", held_out_run=judged.id, comparison=result.record(), verdict=_verdict(result))


def _verdict(result: comparison.Comparison) -> str:
    total, told = result.total, result.verdict("the original", "the revision")
    opening = "Nothing got better."
    if total.difference > 0:
        opening = "It helped." if total.significant else "Nothing got better for sure."
    unseen = f"On the {figures.counted(total.cases, 'case')} that the writer never saw"
    return f"{opening} {unseen}, {'' if total.significant else 'it is '}{told[0].lower()}{told[1:]}"


def as_it_stands(state: Improvement) -> Improvement:
    """With the verdict that today's labels and corrections give."""
    if not state.held_out_run:
        return state
    try:
        result = comparison.compare(folder.find(state.run), folder.find(state.held_out_run), reviewed=True)
    except comparison.NothingSharedError as error:
        notes = [*state.notes, f"{error} The verdict was: {state.verdict}"]
        return replace(state, verdict="No case is left to judge the revision on.", comparison=None, notes=notes)
    except FcevalError as error:
        return replace(state, notes=[*state.notes, f"This verdict is as first reached, and cannot be checked. {error}"])
    now, then = result.record(), state.comparison or {}
    if all(now[name] == then.get(name) for name in ("cases", "broke", "fixed", "difference")):
        return state
    note = f"Reviews or re-scoring have changed the verdict, but not the rounds below. It was: {state.verdict}"
    return replace(state, verdict=_verdict(result), comparison=now, notes=[*state.notes, note])


def carry_out(state: Improvement, observe: Callable[[Improvement], None] = lambda state: None) -> Improvement:
    with state.lock():
        session = _Session(state, observe)
        try:
            session.work()
        except FcevalError as error:
            return replace(session.state, status="stopped", verdict=f"Stopped before a verdict. {error}").save()
        return session.state
