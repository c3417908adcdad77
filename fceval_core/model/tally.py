"""Counts of attempts, from which a pass rate follows."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally:
    passed: int
    scored: int
    errored: int
    pending: int = 0  # they have a reply, and wait for the judge or for a check
    cases: int = 0

    @property
    def attempts(self) -> int:
        return self.scored + self.errored + self.pending

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None
