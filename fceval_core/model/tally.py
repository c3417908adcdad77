"""Counts of attempts, from which a pass rate follows."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally:
    passed: int
    scored: int
    errored: int
    cases: int = 0

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None
