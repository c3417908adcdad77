"""tool-test: a generated sanity check. Any model with working tool calling should pass it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from fceval_core.errors import first_line, unknown
from fceval_core.jsontext import Json, show
from fceval_core.model.case import ANY_CALL, Call, Case, Message, Tool
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt
from fceval_core.model.verdict import Fault, Finding, Verdict
from fceval_core.scoring.pairing import Toolbox
from fceval_core.suites.base import Listing, Suite, SuiteInfo, count_argument
from fceval_core.suites.sampling import in_categories, rank

_WORDS = ("anchor", "birch", "cobalt", "dune", "ember", "fjord", "garnet", "heron", "indigo", "juniper")
_CATEGORIES = ("one_tool", "two_tools", "three_tools", "four_tools")
_DEFAULT_SIZES = {"train": 1000, "eval": 100}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Dummy:
    name: str
    description: str
    parameter: str
    kind: str
    function: Callable[..., Json]
    value_for: Callable[[int], Json]

    @property
    def tool(self) -> Tool:
        properties = {self.parameter: {"type": self.kind, "description": f"The {self.parameter} to use."}}
        schema = {"type": "object", "properties": properties, "required": [self.parameter]}
        return Tool(name=self.name, description=self.description, parameters=schema)


def _increment(number: int) -> int:
    return number + 1


def _shout(word: str) -> str:
    return word.upper()


def _halve(amount: float) -> float:
    return amount / 2


def _negate(flag: Any) -> bool:
    if not isinstance(flag, bool):
        raise TypeError("flag must be true or false")
    return not flag


_DUMMIES = (
    _Dummy(
        name="tool_A",
        description="Add one to an integer.",
        parameter="number",
        kind="integer",
        function=_increment,
        value_for=lambda n: n % 1000,
    ),
    _Dummy(
        name="tool_B",
        description="Put a word in capitals.",
        parameter="word",
        kind="string",
        function=_shout,
        value_for=lambda n: _WORDS[n % len(_WORDS)],
    ),
    _Dummy(
        name="tool_C",
        description="Halve an amount.",
        parameter="amount",
        kind="number",
        function=_halve,
        value_for=lambda n: n % 1000 + 0.5,
    ),
    _Dummy(
        name="tool_D",
        description="Turn true into false and false into true.",
        parameter="flag",
        kind="boolean",
        function=_negate,
        value_for=lambda n: n % 2 == 0,
    ),
)
_TOOLS = tuple(dummy.tool for dummy in _DUMMIES)


def _generate(split: str, seed: int) -> Iterator[Case]:
    """Cases that all differ. Which split a request belongs to follows from its text, so none is in both."""
    seen: set[str] = set()
    for draw in count():

        def roll(purpose: str, draw: int = draw) -> int:
            return int.from_bytes(rank(seed, f"{draw}:{purpose}"))

        asked = sorted(_DUMMIES, key=lambda dummy: roll(f"order {dummy.name}"))[: 1 + roll("size") % len(_DUMMIES)]
        calls = tuple(Call(name=d.name, arguments={d.parameter: d.value_for(roll(d.name))}) for d in asked)
        wanted = "; ".join(f"{c.name} with {name} {show(value)}" for c in calls for name, value in c.values.items())
        query = f"Call each of these tools once, and no others: {wanted}."
        if query not in seen and (rank(0, query)[0] % 4 == 0) == (split == "eval"):
            seen.add(query)
            yield Case(
                id=f"{split}_{len(seen) - 1}",
                messages=(Message(role="user", content=query),),
                tools=_TOOLS,
                answers=calls,
                category=_CATEGORIES[len(calls) - 1],
            )


def _failure_of(call: Call) -> str | None:
    """Run the tool; None if it returned."""
    dummy = next((dummy for dummy in _DUMMIES if dummy.name == call.name), None)
    if dummy is None or not call.readable:
        return "it could not be run"
    try:
        dummy.function(**call.values)
    except (TypeError, AttributeError, OverflowError) as error:
        return f"it raised {type(error).__name__}: {first_line(error).split('() ')[-1]}"
    return None


class ToolProbe(Suite):
    name = "tool-test"
    title = "tool-test"
    info = SuiteInfo(
        about="A generated sanity check: call exactly the dummy tools named. A low score points to the set-up.",
        argument_names=("num_train_examples", "num_eval_examples", "split"),
        own_verdict="The set of tools called",
        figure_titles={"execution_success": "Execution success", "format_adherence": "Format adherence"},
    )

    @property
    def _split(self) -> str:
        split = str(self.arguments.get("split", "eval"))
        if split not in _DEFAULT_SIZES:
            raise unknown("split", split, _DEFAULT_SIZES)
        return split

    @property
    def sizes_itself(self) -> bool:
        return f"num_{self._split}_examples" in self.arguments

    def listings(self, categories: Sequence[str], seed: int) -> list[Listing]:
        sizes = {
            split: count_argument(self.arguments, f"num_{split}_examples") or size
            for split, size in _DEFAULT_SIZES.items()
        }
        cases = islice(_generate(self._split, seed), sizes[self._split])
        return in_categories(map(Listing.of, cases), categories, _CATEGORIES)

    def judge(self, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
        verdict = super().judge(case, attempt, options)
        calls, toolbox = verdict.calls, Toolbox(case.tools, options)
        failures = [_failure_of(call) for call in calls]
        raised = tuple(
            Finding(
                pair=row,
                tool=calls[made].name,
                argument=None,
                fault=Fault.RUNTIME_ERROR,
                bucket=None,
                note=failure,
                sentence=f"{calls[made].name}: {failure}",
            )
            for row, (_, made) in enumerate(verdict.pairs)
            if made is not None and (failure := failures[made]) and "raised" in failure and not verdict.strict
        )
        readable = all(call.readable for call in calls)
        if case.answers == ANY_CALL:  # a reviewer's correction can make it so
            passed = bool(verdict.strict)
        else:
            passed = readable and {call.name for call in calls} == {call.name for call in case.expected_calls}
        figures = {
            "execution_success": failures.count(None) / max(1, len(calls)),
            "format_adherence": sum(not toolbox.problem(call) for call in calls) / max(1, len(calls)),
        }
        reason = f"Called the right set of tools. {verdict.reason}" if passed and not verdict.strict else verdict.reason
        return replace(verdict, passed=passed, reason=reason, findings=verdict.findings + raised, figures=figures)
