"""A judge on loopback. The fixture `judge` starts one, and saves it as the endpoint that `judge.model` names."""

import re
from dataclasses import dataclass

from fceval_core.providers import endpoints
from tests.fake_provider import FakeProvider, Says


@dataclass(frozen=True)
class Asked:
    request: str
    argument: str
    description: str
    expected: str
    actual: str


def is_for_the_judge(seen):
    return [name for name, _ in seen.tools] == ["verdict"]


def asked_in(seen):
    parts = re.findall(r"<(\w+)-([0-9a-f]+)>\n(.*?)\n</\1-\2>", seen.query, re.DOTALL)
    return Asked(**{name: text for name, _, text in parts})


def verdict(same, reason="Because."):
    return Says([("verdict", {"same": same, "reason": reason})])


def has_every_word(asked):
    """The same if the value has all the words of the expected one, in any order and among others."""
    expected, actual = (set(re.findall(r"\w+", text.lower())) for text in (asked.expected, asked.actual))
    return expected <= actual


class FakeJudge(FakeProvider):
    """Set `decide` to a function from `Asked` to True or False, or to any `Says` or `Http`."""

    def __init__(self):
        super().__init__()
        self.decide = has_every_word
        self.answer = self._judge
        self.model = ""

    def save_as(self, endpoint="bench"):
        """In the store that FCEVAL_HOME names at this moment."""
        endpoints.save(endpoint, self.url)
        self.model = f"{endpoint}:arbiter"
        return self

    @property
    def asked(self):
        return [asked_in(seen) for seen in self.seen]

    def _judge(self, seen):
        said = self.decide(asked_in(seen))
        if isinstance(said, bool):
            return verdict(said, "They say the same." if said else "They differ.")
        return said
