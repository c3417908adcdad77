"""The judges and checks of one launch. Each question is put once, and each answer is recorded as it comes."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from fceval_core.judging import prompt
from fceval_core.judging.checks import Checks
from fceval_core.judging.judge import Judge, cause_of
from fceval_core.judging.prompt import NoAnswerError
from fceval_core.model.judgement import CheckQuestion, MeaningQuestion, Question
from fceval_core.model.spec import ChecksFile, ModelSpec, ScoringOptions
from fceval_core.model.transcript import Reply
from fceval_core.providers import connect
from fceval_core.providers.base import ProviderError
from fceval_core.providers.local import server
from fceval_core.providers.local.catalog import Report
from fceval_core.store import judgements


class Payer(Protocol):
    """Whoever a request to the judge is charged to."""

    async def admit(self) -> bool:
        """Whether it may be sent. If so, it is then settled."""

    def settle(self, reply: Reply | None, *, errored: bool = False, may_be_billed: bool = False) -> None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Asker:
    run_id: str
    options: ScoringOptions
    payer: Payer
    report: Report  # hears of slow steps, such as the download of an embedded judge


class Panel:
    def __init__(self, to_close: AsyncExitStack, *, may_run_checks: bool) -> None:
        self._to_close = to_close
        self._may_run_checks = may_run_checks
        self._judges: dict[ModelSpec, Judge] = {}
        self._checks: dict[str, Checks] = {}  # by source
        self._embedded_turn = asyncio.Lock()  # more requests would only queue, and time out there
        self._check_turn = asyncio.Lock()
        # By source and key. Rollouts and variants would otherwise put a question that fails again and again.
        self._failures: dict[tuple[str, str], str] = {}

    async def ask(self, question: Question, asker: Asker) -> None:
        """See to it that the store has the answer, unless the payer declines. Raises NoAnswerError if there is none."""
        options = asker.options
        if isinstance(question, CheckQuestion):
            if options.checks is None or not self._may_run_checks:
                command = f"fceval resume {asker.run_id}" + ("" if options.checks else " --checks FILE.py")
                raise NoAnswerError(f"The check {question.name} runs only from the command line: {command}")
            await self._ask_check(question, options.checks, asker)
        elif options.judge is None:
            raise NoAnswerError("The run has no judge.")
        else:
            try:
                await self._ask_judge(question, options.judge, asker)
            except NoAnswerError as error:
                raise NoAnswerError(f"The judge {options.judge.name} gave no verdict. {error}") from None

    def _is_open(self, question: Question, asked: ModelSpec | ChecksFile, asker: Asker) -> bool:
        if question.key() in judgements.recorded_for(asker.options):
            return False
        if failure := self._failures.get((judgements.source_of(asked), question.key())):
            raise NoAnswerError(failure)
        return True

    async def _ask_check(self, question: CheckQuestion, file: ChecksFile, asker: Asker) -> None:
        source = judgements.source_of(file)
        if source not in self._checks:
            self._checks[source] = Checks(file)
            self._to_close.callback(self._checks[source].close)
        async with self._check_turn:
            if not self._is_open(question, file, asker):
                return
            try:
                judgement = await asyncio.to_thread(self._checks[source].answer, question)
            except NoAnswerError as error:
                self._failures[source, question.key()] = str(error)
                raise
            judgements.append(question, judgement, asked=file, run_id=asker.run_id)

    async def _ask_judge(self, question: MeaningQuestion, spec: ModelSpec, asker: Asker) -> None:
        if not self._is_open(question, spec, asker):
            return
        if spec not in self._judges:
            self._judges[spec] = Judge(spec)
            self._to_close.push_async_callback(self._judges[spec].aclose)
        judge = self._judges[spec]
        # Before the claim, which the process that has the embedded model may be waiting for.
        await judge.connect(asker.report)
        async with self._embedded_turn if connect.is_local(spec.name) else nullcontext(), judgements.claim(question):
            if not self._is_open(question, spec, asker):
                return
            judge.require_up()
            if not await asker.payer.admit():
                return
            try:
                await _put(question, judge, asker)
            except NoAnswerError as error:
                self._failures[judgements.source_of(spec), question.key()] = str(error)
                raise


async def _put(question: MeaningQuestion, judge: Judge, asker: Asker) -> None:
    """A request that gives no verdict may be paid for all the same, so it is recorded too."""
    spec, run_id = judge.spec, asker.run_id
    try:
        reply = await judge.reply_to(question)
    except ProviderError as error:
        asker.payer.settle(error.reply, errored=True, may_be_billed=error.may_be_billed)
        if error.reply and error.reply.usage:
            judgements.append_failure(question, cause_of(error), error.reply.cost, asked=spec, run_id=run_id)
        raise NoAnswerError(cause_of(error)) from None
    asker.payer.settle(reply)
    try:
        judgement = prompt.judgement_in(reply, by=spec.name)
    except NoAnswerError as error:
        judgements.append_failure(question, str(error), reply.cost, asked=spec, run_id=run_id)
        raise
    judgements.append(question, judgement, asked=spec, run_id=run_id)


@asynccontextmanager
async def convened(scorings: Iterable[ScoringOptions], *, may_run_checks: bool) -> AsyncIterator[Panel]:
    """Nothing is connected or started until its first question."""
    async with AsyncExitStack() as to_close:
        if any(options.judge and connect.is_local(options.judge.name) for options in scorings):
            to_close.enter_context(server.in_one_turn())
        yield Panel(to_close, may_run_checks=may_run_checks)
