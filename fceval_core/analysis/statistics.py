"""Intervals for pass rates."""

import math

_Z = 1.959963984540054  # 95%, two-sided


def wilson(rate: float, size: float) -> tuple[float, float]:
    centre = rate + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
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
