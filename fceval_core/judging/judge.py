"""A model as a judge: connected at its first question, and given up on when it is down."""

import asyncio
from contextlib import AsyncExitStack

from fceval_core.errors import FcevalError
from fceval_core.judging import prompt
from fceval_core.judging.prompt import NoAnswerError
from fceval_core.model.judgement import MeaningQuestion
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Reply
from fceval_core.providers import connect
from fceval_core.providers.base import FatalError, ProviderError, TransientError
from fceval_core.providers.client import Model
from fceval_core.providers.local.catalog import Report

_MOST_TIME_OUTS_IN_A_ROW = 3


class Judge:
    """Once a question has failed through all its retries, the next get one try each, until one is answered."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._model: Model | None = None
        self._connecting = asyncio.Lock()
        self._connection = AsyncExitStack()
        self._is_failing = False
        self._time_outs_in_a_row = 0
        self._given_up = ""  # why

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def connect(self, report: Report) -> None:
        """Raises NoAnswerError if it cannot be asked."""
        async with self._connecting:
            if self._model is None and not self._given_up:
                try:
                    self._model = await self._connection.enter_async_context(connect.open_model(self.spec, report))
                except FcevalError as error:
                    self._given_up = str(error)
                finally:
                    report("", None)
        self.require_up()

    def require_up(self) -> None:
        if self._given_up:
            raise NoAnswerError(self._given_up)

    async def reply_to(self, question: MeaningQuestion) -> Reply:
        """After `connect`. Raises ProviderError if there is no reply."""
        assert self._model
        try:
            # As under a cap: a try that timed out, or that was paid for, is not made again.
            reply = await self._model.complete(
                prompt.request_for(question), is_capped=True, is_patient=not self._is_failing
            )
        except FatalError as error:
            self._given_up = cause_of(error)
            raise
        except TransientError as error:
            self._is_failing = True
            self._time_outs_in_a_row += error.may_be_billed
            if self._time_outs_in_a_row >= _MOST_TIME_OUTS_IN_A_ROW:
                self._given_up = str(error)
            raise
        self._is_failing, self._time_outs_in_a_row = False, 0
        return reply


def cause_of(error: ProviderError) -> str:
    """The provider's words for a stop are about the run, which a judge never stops."""
    return str(error).rpartition("The last failure: ")[2]
