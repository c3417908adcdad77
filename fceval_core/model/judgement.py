"""What scoring cannot decide by itself: its questions to the judge and to users' checks, and their answers."""

from typing import TypeAlias

from fceval_core.jsontext import Json, JsonObject, digest
from fceval_core.model.plain_data import plain_data


@plain_data
class MeaningQuestion:
    """For the judge: does `value` say the same as `expected`?"""

    request: str
    tool: str  # empty when the value is the text of the reply
    argument: str
    description: str
    expected: str
    value: str

    def key(self) -> str:
        return digest(["means", self.request, self.tool, self.argument, self.description, self.expected, self.value])


@plain_data
class CheckQuestion:
    """For the user's function `name`: is `value` right?"""

    name: str
    value: Json
    arguments: JsonObject  # of the whole call; empty when the value is the text of the reply

    def key(self) -> str:
        return digest(["check", self.name, self.value, self.arguments])


Question: TypeAlias = MeaningQuestion | CheckQuestion


@plain_data
class Judgement:
    holds: bool
    reason: str = ""
    by: str = ""  # the judge's model, the check's name, or the reviewer who overruled the judge
    cost: float | None = None  # US dollars; None is unknown
    is_overruling: bool = False


@plain_data
class Consultation:
    """A question on which a verdict depends."""

    question: Question
    judgement: Judgement | None  # None: it has not been answered
    argument: str | None  # the top-level one; None for the text of the reply
    pair: int = 0  # index into Verdict.pairs

    @property
    def rests_on_judge(self) -> bool:
        """Whether the judge, and no reviewer, let the value pass."""
        said = self.judgement
        return isinstance(self.question, MeaningQuestion) and said is not None and said.holds and not said.is_overruling
