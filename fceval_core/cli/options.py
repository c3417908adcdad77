"""Arguments and options that several commands share."""

from typing import Annotated, Literal, TypeAlias

import typer

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.spec import Selection

SuiteName: TypeAlias = Annotated[
    str, typer.Argument(metavar="SUITE", help="bfcl, xlam, tool-test, sample, hf:OWNER/NAME, or a JSONL file.")
]
RunName: TypeAlias = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, the end of its id, or its name.")]
Size: TypeAlias = Annotated[
    str | None, typer.Option("-n", "--num-cases", metavar="CASES", help="How many cases, or 'all'.")
]
Seed: TypeAlias = Annotated[int | None, typer.Option(help="The same seed gives the same cases.  [default: 42]")]
Categories: TypeAlias = Annotated[list[str] | None, typer.Option("--category", help="Only this category. Repeatable.")]
CaseIds: TypeAlias = Annotated[
    list[str] | None, typer.Option("--case", metavar="ID", help="Only this case. Repeatable.")
]
SuiteArguments: TypeAlias = Annotated[
    str | None, typer.Option("-a", "--args", metavar="JSON", help="The suite's own arguments.")
]
BaseUrl: TypeAlias = Annotated[str | None, typer.Option(metavar="URL", help="Call this server instead.")]
Api: TypeAlias = Annotated[Literal["chat", "responses"] | None, typer.Option(help="Which of OpenAI's APIs to speak.")]
CallMode: TypeAlias = Annotated[
    Literal["native", "prompt"],
    typer.Option(help="prompt: describe the tools in text, for models without tool calling."),
]
Label: TypeAlias = Annotated[str | None, typer.Option(metavar="NAME", help="A name for the run.")]
ExactStrings: TypeAlias = Annotated[bool, typer.Option("--exact-strings", help="Let case and spacing count.")]
Tolerance: TypeAlias = Annotated[float, typer.Option(help="Relative tolerance for numbers that are not integers.")]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Write only JSON Lines to standard output.")]


def selection(
    suite: str,
    arguments: str | None,
    categories: list[str] | None = None,
    size: str | None = None,
    seed: int | None = None,
    case_ids: list[str] | None = None,
) -> Selection:
    try:
        parsed = jsontext.loads(arguments or "{}")
    except ValueError as error:
        raise FcevalError(f"-a is not valid JSON ({error}); write it like -a '{{\"num_examples\": 100}}'.") from None
    return Selection(suite, parsed, tuple(categories or ()), _size(size), seed, tuple(case_ids or ()))


def _size(written: str | None) -> int | Literal["all"] | None:
    if written is None:
        return None
    if written.lower() in ("all", "-1"):
        return "all"
    if not written.isdecimal():
        raise FcevalError(f"-n takes a number of cases or 'all', not '{written}'.")
    return int(written)
