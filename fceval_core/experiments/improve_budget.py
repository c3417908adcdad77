"""What one use of Improve has spent, and what it can still afford."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fceval_core.errors import FcevalError
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Reply, Usage
from fceval_core.providers import connect
from fceval_core.runs import shared_cap
from fceval_core.runs.budget import has_price
from fceval_core.store import journal
from fceval_core.store.folder import Run
from fceval_core.store.prompt_book import PromptBook

_CHARACTERS_PER_TOKEN = 3  # on the low side, so that estimates err towards spending less
_SHORTEST_REVISION, _LONGEST_REVISION = 256, 32_000  # tokens
_ROUNDING = 1e-12  # dollars; a budget that is exactly enough must not fail on a float's last digit


class OutOfBudgetError(FcevalError):
    """The next step would take more than is left."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Bill:
    """What some replies cost."""

    dollars: float = 0  # of those whose cost is known
    attempts: int = 0
    unpriced_replies: int = 0
    unpriced_rejections: int = 0  # a server that rejects a bad call seldom says what the request cost

    @property
    def total(self) -> float | None:
        return None if self.unpriced_replies or self.unpriced_rejections else self.dollars

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            dollars=self.dollars + other.dollars,
            unpriced_replies=self.unpriced_replies + other.unpriced_replies,
            unpriced_rejections=self.unpriced_rejections + other.unpriced_rejections,
            attempts=self.attempts + other.attempts,
        )


def bill_for(replies: Sequence[Reply], *, failed: bool = False) -> Bill:
    """For one attempt. A request that failed usually reports no usage, and is not charged for."""
    unpriced = [] if failed else [reply for reply in replies if not (reply.cached or has_price(reply))]
    rejections = sum(bool(reply.rejected) for reply in unpriced)
    return Bill(
        dollars=sum(reply.cost or 0 for reply in replies),
        attempts=1,
        unpriced_replies=len(unpriced) - rejections,
        unpriced_rejections=rejections,
    )


def bill_for_run(run: Run) -> Bill:
    bill = Bill(unpriced_replies=1 if PromptBook(run.prompts_file).cost is None else 0)
    for _, attempt in journal.read(run.journal_file):
        bill += bill_for(list(attempt.replies()), failed=bool(attempt.error))
    return replace(bill, dollars=shared_cap.spent_by(run))  # with written prompts, and conversations that were stopped


@dataclass(slots=True, kw_only=True)
class Budget:
    dollars: float | None
    most_attempts: int | None
    model: ModelSpec
    writer: ModelSpec
    attempt_cost: float  # the mean in the dearest run so far
    writer_cost: float = 0  # of its dearest reply so far
    spent: Bill = Bill()

    def charge_writer(self, bill: Bill) -> None:
        self.spent += bill
        self.writer_cost = max(self.writer_cost, bill.dollars)

    def charge_trial(self, bill: Bill) -> None:
        self.spent += bill
        self.attempt_cost = max(self.attempt_cost, bill.dollars / max(1, bill.attempts - bill.unpriced_rejections))

    def left(self, *, keeping_attempts: int = 0) -> float | None:
        """The dollars that are free, once enough for that many attempts has been set aside."""
        if self.dollars is None:
            return None
        set_aside = (keeping_attempts + self.spent.unpriced_rejections) * self.attempt_cost
        return self.dollars - self.spent.dollars - set_aside + _ROUNDING

    def covers_trials(self, attempts: int, added_characters: int) -> bool:
        """A longer system prompt is paid for in every attempt."""
        left = self.left(keeping_attempts=attempts)
        return left is None or left >= attempts * _price(self.model, max(0, added_characters), 0)

    def round_cost(self, brief: str, attempts: int) -> float:
        """The least that a round is expected to take, with the attempts that must follow the writer's reply."""
        writing = max(self.writer_cost, _price(self.writer, len(brief), _SHORTEST_REVISION))
        return writing + attempts * self.attempt_cost

    def covers_round(self, brief: str, attempts: int) -> bool:
        if self.most_attempts is not None and self.spent.attempts + 1 + attempts > self.most_attempts:
            return False
        left = self.left()
        return left is None or self.round_cost(brief, attempts) <= left

    def writer_token_limit(self, brief: str, attempts: int) -> int | None:
        """The longest reply that leaves enough for those attempts; None if its length costs nothing."""
        left = self.left(keeping_attempts=attempts)
        if left is None or not (token_price := _price(self.writer, 0, 1)):
            return None
        affordable = (left - _price(self.writer, len(brief), 0)) / token_price
        return int(max(_SHORTEST_REVISION, min(affordable, _LONGEST_REVISION)))

    def require_known_cost(self, model: ModelSpec) -> None:
        if self.dollars is not None and self.spent.unpriced_replies:
            raise unknown_cost(model)


def unknown_cost(model: ModelSpec) -> FcevalError:
    return FcevalError(
        f"{model.name} sent a reply with no usage or no known price, so a budget in dollars cannot hold; "
        "use a server that reports usage, or leave the budget out."
    )


def _price(model: ModelSpec, characters_in: int, tokens_out: int) -> float:
    return connect.pricer(model)(Usage(input=characters_in // _CHARACTERS_PER_TOKEN, output=tokens_out)) or 0
