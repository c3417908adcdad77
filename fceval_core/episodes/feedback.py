"""What goes back to a model whose call cannot be used. It is made from the tools alone, never from the truth."""

from collections.abc import Sequence

from fceval_core.model.case import Message, Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Mode, Reply
from fceval_core.parsing import read_calls
from fceval_core.scoring.pairing import Toolbox

_AGAIN = "Nothing was executed. Send all of your calls again, corrected."


def on(reply: Reply, tools: Sequence[Tool], mode: Mode) -> tuple[Message, ...]:
    """Nothing if every call parses and fits its schema, or if there is none."""
    written = () if reply.calls else read_calls(reply.text, tools)
    if written and mode == "native":
        return (
            Message(
                role="user", content="That call was written as text, so it was not received. Make it as a tool call."
            ),
        )
    toolbox = Toolbox(tools, ScoringOptions())
    problems = [(call, toolbox.problem(call)) for call in reply.calls or written]
    if not any(problem for _, problem in problems):
        return ()
    if reply.calls:
        texts = (
            f"Invalid call: {problem}." if problem else "This call is valid, but another is not."
            for _, problem in problems
        )
        return tuple(
            Message(role="tool", content=f"{text} {_AGAIN}", call_id=call.id)
            for call, text in zip(reply.calls, texts, strict=True)
        )
    listed = " ".join(f"Invalid call to {call.name or 'a tool'}: {problem}." for call, problem in problems if problem)
    return (Message(role="user", content=f"{listed} {_AGAIN}"),)
