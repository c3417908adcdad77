"""One request sent to several models at once. Nothing is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fceval_core import scoring
from fceval_core.episodes import prompting
from fceval_core.errors import FcevalError
from fceval_core.model.case import Call, Case
from fceval_core.model.spec import ModelSpec, ScoringOptions
from fceval_core.model.transcript import Reply
from fceval_core.model.verdict import Verdict
from fceval_core.parsing import read_calls
from fceval_core.providers import connect, diagnosis, keys
from fceval_core.providers.base import ProviderError
from fceval_core.scoring.pairing import Toolbox
from fceval_core.scoring.suspects import undeclared


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    model: str
    error: str = ""
    reply: Reply | None = None
    calls: tuple[tuple[Call, str | None], ...] = ()  # each with what is wrong with its form, if anything
    verdict: Verdict | None = None  # only where the right answer is known
    notes: tuple[str, ...] = ()  # such as that another model answered than the one asked for


async def ask_all(case: Case, has_truth: bool, models: Sequence[ModelSpec], typed: keys.Typed) -> list[Trial]:
    # Embedded models take turns, and one that waits must not be taken for another's run.
    obstacles = {spec.name: diagnosis.why_not_now(spec.name) for spec in models}

    async def ask(spec: ModelSpec) -> Trial:
        try:
            if obstacle := obstacles[spec.name]:
                return Trial(model=spec.name, error=obstacle)
            return await _ask(spec, case, has_truth, typed)
        except (FcevalError, ProviderError) as error:
            return Trial(model=spec.name, error=str(error))

    return await asyncio.gather(*map(ask, models))


async def _ask(spec: ModelSpec, case: Case, has_truth: bool, typed: keys.Typed) -> Trial:
    prepared = connect.prepare(replace(spec, max_retries=1), typed)
    async with connect.open_model(prepared, lambda stage, done: None, typed) as model:
        reply = await model.complete(prompting.request(case, spec.mode))
    return replace(_judged(spec, case, has_truth, reply), notes=tuple(model.notes))


def _judged(spec: ModelSpec, case: Case, has_truth: bool, reply: Reply) -> Trial:
    toolbox = Toolbox(case.tools, ScoringOptions())
    written = () if reply.calls else read_calls(reply.text, case.tools)
    unparsed = "it was written as text, and the server did not parse it" if written and spec.mode == "native" else None
    calls = tuple(
        (call, unparsed or toolbox.problem(call) or undeclared(call, toolbox)) for call in reply.calls or written
    )
    truths = map(case.expecting, range(len(case.other_answers) + 1)) if has_truth else ()
    verdicts = (scoring.judge_reply(truth, reply, spec.mode, ScoringOptions()) for truth in truths)
    return Trial(
        model=spec.name,
        reply=reply,
        calls=calls,
        verdict=max(verdicts, key=lambda verdict: verdict.score, default=None),
    )
