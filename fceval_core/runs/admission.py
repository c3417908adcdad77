"""Whether a run may send another request: it is not stopping, and its cost cap has room."""

import math
import time

from fceval_core.model.transcript import Reply
from fceval_core.runs.budget import Budget
from fceval_core.runs.turns import Seat


class Admission:
    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.budget = Budget(cap=None, spent=0)
        self.failure = ""  # that stopped the run
        self._wait_until = math.inf

    @property
    def is_closed(self) -> bool:
        return not self.seat.has_joined

    async def admit(self) -> bool:
        """Under a cost cap, the answer may have to wait for other replies. An admitted request must be settled."""
        if self.is_closed or not await self.budget.admit():
            self.close()
        elif self.is_closed:  # while it waited
            self.budget.settle(None)
        return not self.is_closed

    def settle(self, reply: Reply | None, *, errored: bool = False, may_be_billed: bool = False) -> None:
        self.budget.settle(reply, errored=errored, may_be_billed=may_be_billed)

    def close(self) -> None:
        """Nothing more is sent, and the launch's other runs go on without this one."""
        self.seat.leave()

    def fail(self, why: str, *, wait_seconds: float) -> None:
        """Stop the run. The requests in flight are paid for, so they get `wait_seconds` to come back."""
        if not self.failure:
            self.failure = why
            self._wait_until = time.monotonic() + wait_seconds
            self.close()

    @property
    def has_waited_enough(self) -> bool:
        return time.monotonic() > self._wait_until
