"""One attempt at one case."""

from fceval_core.cases import Case
from fceval_core.providers.base import FatalError, ProviderError
from fceval_core.providers.client import Model
from fceval_core.results import Attempt, Mode
from fceval_core.suites.base import Suite


async def play(suite: Suite, case: Case, rollout: int, model: Model, mode: Mode) -> tuple[Attempt, bool]:
    """The attempt, and whether its error is one that should stop the run."""
    try:
        reply = await model.complete(suite.request(case, mode))
    except ProviderError as error:
        turns = ((error.reply,),) if error.reply else ()
        return Attempt(case.id, rollout, mode, turns, str(error)), isinstance(error, FatalError)
    return Attempt(case.id, rollout, mode, ((reply,),)), False
