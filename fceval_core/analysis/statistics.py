"""Intervals and estimates for the pass rate of one run."""

import math
from dataclasses import dataclass

from fceval_core.jsontext import JsonObject

Z = 1.959963984540054  # 95%, two-sided


def wilson(rate: float, size: float) -> tuple[float, float]:
    centre = rate + Z**2 / (2 * size)
    margin = Z * math.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2))
    scale = 1 + Z**2 / size
    return 0.0 if rate == 0 else (centre - margin) / scale, 1.0 if rate == 1 else (centre + margin) / scale


def pass_interval(passed: int, scored: int, cases: int, scatter: float) -> tuple[float, float]:
    """Wilson's 95% interval, with the case as the unit when a case has several rollouts.

    Rollouts of one case are alike, so they count for less than as many cases would. `scatter` is
    the sum over cases of (passed - rate * scored) squared, which measures how much less.
    """
    rate = passed / scored
    effective = float(cases)
    if scored > cases > 1 and 0 < passed < scored:
        variance = cases / (cases - 1) * scatter / scored**2
        effective = min(scored, max(cases, rate * (1 - rate) / variance)) if variance > 0 else scored
    return wilson(rate, effective)


def pass_at(k: int, passed: int, scored: int) -> float:
    """The chance that at least one of k rollouts, drawn from those made, passes."""
    return 1 - math.comb(scored - passed, k) / math.comb(scored, k)


def pass_every(k: int, passed: int, scored: int) -> float:
    """The chance that all k do: pass^k."""
    return math.comb(passed, k) / math.comb(scored, k)


@dataclass(frozen=True, slots=True, kw_only=True)
class Share:
    count: int
    of: int

    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.count / self.of, self.of) if self.of else None

    def record(self) -> JsonObject:
        return {"count": self.count, "of": self.of, "rate": self.rate, "interval": self.interval}
