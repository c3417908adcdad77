"""Pairs of values that someone has labelled as meaning the same or not. A judge is tried on these."""

from dataclasses import dataclass
from pathlib import Path

from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject, show
from fceval_core.model.judgement import MeaningQuestion
from fceval_core.model.truth import listed
from fceval_core.readers import records
from fceval_core.readers.containers import lines
from fceval_core.scoring import scalars

BUILT_IN = Path(__file__).with_name("pairs.jsonl")  # model-written and model-labelled


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    kind: str
    query: str
    tool: str
    argument: str
    description: str
    expected: tuple[str, ...]  # it is the same if it is the same as any of them
    got: str
    same: bool

    @property
    def is_equal_already(self) -> bool:
        """A run would not ask the judge."""
        return scalars.fold(self.got) in map(scalars.fold, self.expected)

    def questions(self) -> list[MeaningQuestion]:
        return [
            MeaningQuestion(
                request=self.query,
                tool=self.tool,
                argument=self.argument,
                description=self.description,
                expected=expected,
                value=self.got,
            )
            for expected in self.expected
        ]


def read(path: Path) -> list[Pair]:
    pairs = [records.reading(row, _pair) for row in lines.rows(path)]
    if not pairs:
        raise FcevalError(
            f'{path} holds no pairs; write a line such as {{"expected": "a", "got": "b", "same": false}}.'
        )
    return pairs


def _pair(fields: JsonObject) -> Pair:
    if lacking := [name for name in ("expected", "got", "same") if fields.get(name) is None]:
        raise ValueError(f"a pair needs 'expected', 'got' and 'same', and this one lacks '{lacking[0]}'")
    expected = listed(fields["expected"])
    if not expected or not all(isinstance(each, str) for each in expected):
        raise ValueError(f"'expected' should be text or a list of texts, not {show(fields['expected'], 40)}")
    if not isinstance(fields["same"], bool):
        raise ValueError(f"'same' should be true or false, not {show(fields['same'], 40)}")
    texts = {name: _text(fields, name) for name in ("kind", "query", "tool", "argument", "description", "got")}
    return Pair(**texts, expected=tuple(expected), same=fields["same"])


def _text(fields: JsonObject, name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str | None):
        raise ValueError(f"'{name}' should be text, not {show(value, 40)}")
    return value or ""
