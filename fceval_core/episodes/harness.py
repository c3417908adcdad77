"""What a suite supplies so that its cases can be played: how they are put to a model, and what their tools return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from fceval_core.model.case import Case, Message, Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode
from fceval_core.providers.base import Request


@dataclass(frozen=True, slots=True, kw_only=True)
class Reaction:
    """What follows a reply: messages to send back, such as the results of its calls, and what happens next."""

    messages: tuple[Message, ...] = ()
    then: Literal["ask again", "next turn", "end"] = "next turn"
    is_look_up: bool = False  # the reply only looked things up


class Prompter(Protocol):
    """Puts a case to a model, in fceval's words or in those of a benchmark's own harness."""

    def prompts(self, case: Case, mode: Mode, extra_tool_fields: bool = True) -> list[Request]:
        """For each turn, the messages that open it and the tools then on offer."""

    def checked_tools(self, case: Case, mode: Mode) -> Sequence[Tool]:
        """The schemas that a call made in this mode is validated against, for feedback."""


class ToolEnvironment(Protocol):
    """Answers a model's calls, with a chain's scripted results or with BFCL's simulators."""

    def react(self, case: Case, so_far: Attempt, options: ScoringOptions) -> Reaction:
        """What follows the attempt's last reply.

        An environment keeps no state between replies: it works from the whole attempt, so that a stopped attempt can
        go on in another process. For a conversation this runs on a thread, and may take its time.
        """


@dataclass(frozen=True, slots=True, kw_only=True)
class Harness:
    prompter: Prompter
    environment: ToolEnvironment
    answers_look_ups: bool = True  # a benchmark's own harness takes the first reply, whatever the rules say
