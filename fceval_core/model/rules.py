"""Rules: how the truths of a whole suite are read. `scoring.rules` applies them, and `readers.rules` reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, Literal, Self

from fceval_core.jsontext import Json, JsonObject

EVERY_TOOL: Final = "*"
# Written bare in a rule, these take the case's own value.
OWN_VALUE_CONDITIONS: Final = ("means", "unordered")


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    # By tool and then by argument, what `$expect` would hold.
    arguments: dict[str, dict[str, Json]] = field(default_factory=dict, hash=False)
    unlisted_optional: Literal["fail", "allow"] = "fail"  # an optional argument that the truth does not mention
    read_only: tuple[str, ...] = ()  # calls to these, beyond those expected, cost nothing
    returns: dict[str, Json] = field(default_factory=dict, hash=False)  # what such a look-up gets back, by tool
    forbidden: tuple[str, ...] = ()  # a call to one is a critical failure

    def __bool__(self) -> bool:
        return bool(
            self.arguments or self.unlisted_optional == "allow" or self.read_only or self.returns or self.forbidden
        )

    def for_tool(self, tool: str) -> Mapping[str, Json]:
        """By argument."""
        return self.arguments.get(EVERY_TOOL, {}) | self.arguments.get(tool, {})

    def record(self) -> JsonObject:
        """As a rules file holds them."""
        fields = {
            "arguments": self.arguments,
            "unlisted_optional": "allow" if self.unlisted_optional == "allow" else None,
            "read_only": list(self.read_only),
            "returns": self.returns,
            "forbidden": list(self.forbidden),
        }
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_record(cls, record: JsonObject) -> Self:
        """The inverse of `record`. Users' files are checked first, in readers.rules."""
        return cls(
            arguments=record.get("arguments", {}),
            unlisted_optional=record.get("unlisted_optional", "fail"),
            read_only=tuple(sorted(set(record.get("read_only", ())))),
            returns=record.get("returns", {}),
            forbidden=tuple(sorted(set(record.get("forbidden", ())))),
        )


NO_RULES: Final = Rules()
