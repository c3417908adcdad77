"""Generated mode's first stage: the writer is asked for the system prompts that the run does not have yet."""

import asyncio
from collections.abc import Awaitable, Callable

from fceval_core.errors import FcevalError
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Reply
from fceval_core.providers import connect
from fceval_core.providers.base import FatalError, ProviderError
from fceval_core.providers.client import Model
from fceval_core.providers.local.catalog import Report
from fceval_core.runs.budget import Budget
from fceval_core.store import folder, prompt_book, snapshot
from fceval_core.store.ledger import Ledger
from fceval_core.store.prompt_book import PromptBook


async def write_missing(
    book: PromptBook,
    writer: ModelSpec,
    *,
    ledger: Ledger,
    budget: Budget,
    admit: Callable[[], Awaitable[bool]],
    report: Report,
) -> dict[str, str]:
    """Returns why a set of tools has no prompt, by its key. `admit` says whether one more request may be sent."""
    run = ledger.run
    toolsets = {prompt_book.key_of(stored.case.tools): stored.offset for stored in snapshot.read(run.cases_file)}
    # A twin takes its clean run's prompts where it can, or it would also differ from it in those.
    inherited = PromptBook(folder.root() / run.spec.treatment.parent / "prompts.jsonl").replies
    for key in toolsets.keys() & inherited.keys() - book.replies.keys():
        book.add(key, Reply(text=inherited[key].text, cost=0))
    missing = [key for key in toolsets if key not in book.replies]
    pending = iter(missing)
    failures: dict[str, str] = {}

    async def write_one(model: Model, key: str) -> None:
        report("Writing system prompts", len(book.replies) / len(toolsets))
        try:
            brief = prompt_book.brief(snapshot.read_at(run.cases_file, toolsets[key]).case.tools)
            reply = await model.complete(brief, is_capped=run.spec.max_cost is not None)
        except FatalError as error:
            raise FcevalError(f"The writer failed. {error}") from None
        except ProviderError as error:
            budget.settle(error.reply, errored=True, may_be_billed=error.may_be_billed)
            if error.reply and error.reply.cost:
                book.add(key, Reply(cost=error.reply.cost))
            failures[key] = f"The writer gave no system prompt. {error}"
            return
        budget.settle(reply)
        book.add(key, reply)
        if not reply.text.strip():
            failures[key] = "The writer gave no system prompt. It wrote nothing."
        elif reply.finish == "length":
            ledger.note("A written system prompt was cut off at the writer's token limit.")

    async def write_each(model: Model) -> None:
        for key in pending:
            if not await admit():
                return
            await write_one(model, key)

    if missing:
        async with connect.open_model(writer, report) as model, asyncio.TaskGroup() as pool:
            for _ in range(model.most_concurrent or run.spec.concurrency):
                pool.create_task(write_each(model))
    return failures
