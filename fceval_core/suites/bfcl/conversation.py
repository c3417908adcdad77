"""A multi-turn case while it is played: the simulators answer the model's calls."""

from typing import Any

from fceval_core.episodes.harness import Reaction
from fceval_core.model.case import Case, Message
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode, Reply
from fceval_core.suites.bfcl import catalog, decoding, official
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.bfcl.simulation import pool

_NOT_EXECUTED = "Error during execution: the arguments of a call in this step could not be read."


def executable(reply: Reply, mode: Mode) -> list[str]:
    """A step's calls, written as the harness writes them for execution; none if it cannot decode the step."""
    decoded = decoding.decode_reply(reply, mode) or []
    try:
        if decoding.is_text(reply, mode):
            return [_nested(call) for call in decoded]
        return [
            f"{name}({','.join(f'{key}={value!r}' for key, value in arguments.items())})"
            for call in decoded
            for name, arguments in call.items()
        ]
    except (ValueError, RecursionError):
        return []


def _nested(value: Any) -> str:
    """In prompt mode the harness takes an object of objects for a call, and fails on an empty one."""
    if not isinstance(value, dict):
        return repr(value)
    if not all(isinstance(item, dict) for item in value.values()):
        return "{" + ", ".join(f"'{key}': {_nested(item)}" for key, item in value.items()) + "}"
    if not value:
        raise ValueError("an empty object")
    name, arguments = next(iter(value.items()))
    return f"{name}({', '.join(f'{key}={_nested(item)}' for key, item in arguments.items())})"


class Simulators:
    """BFCL's `ToolEnvironment`."""

    def react(self, case: Case, so_far: Attempt, options: ScoringOptions) -> Reaction:
        return _run_last_reply(catalog.entry_of(case), so_far) if case.turns else Reaction()


def _run_last_reply(entry: Entry, so_far: Attempt) -> Reaction:
    reply, newest = so_far.reply, executable(so_far.reply, so_far.mode)
    if not newest:
        # The turn is over. Services refuse a history in which a call has no result.
        return Reaction(
            messages=tuple(Message(role="tool", content=_NOT_EXECUTED, call_id=call.id) for call in reply.calls)
        )
    everything = [call for step in so_far.replies() for call in executable(step, so_far.mode)]
    try:
        results = pool.run("results", entry.setting, everything, len(newest))
    except pool.RunawayError:
        return Reaction(then="end")  # judging meets the same call, and fails the attempt
    if reply.calls:
        messages = [
            Message(role="tool", content=result, call_id=call.id)
            for call, result in zip(reply.calls, results, strict=True)
        ]
    else:
        messages = [Message(role="user", content=official.results_message(newest, results))]
    return Reaction(
        messages=tuple(messages), then="end" if len(so_far.turns[-1]) > official.step_limit() else "ask again"
    )
