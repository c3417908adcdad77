"""What a sample says about the pool that it was drawn from.

A sample takes from each category in turn, so small categories weigh more in its pass rate than they do in the pool.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from fceval_core.analysis.statistics import wilson
from fceval_core.model.tally import Tally
from fceval_core.store.folder import Run


@dataclass(frozen=True, slots=True, kw_only=True)
class PoolEstimate:
    rate: float | None  # with each category weighted as in the pool; None if any is `unseen`
    lowest_rate: float  # the same, if every case of the unseen categories failed
    interval: tuple[float, float]  # 95%, of `lowest_rate`
    unseen: tuple[str, ...]  # categories with no scored case, though large enough that a random sample would have one


def estimate(run: Run, categories: Mapping[str, Tally]) -> PoolEstimate | None:
    """None unless the run is a sample whose mix of categories differs from its pool's, and has a scored attempt."""
    rates = {name: tally.rate for name, tally in categories.items() if tally.rate is not None and name in run.pool}
    if not rates:
        return None
    pool_size = sum(run.pool.values())
    large = (name for name, size in run.pool.items() if size * run.cases >= pool_size)
    unseen = tuple(name for name in large if name not in rates)
    # With more categories than a sample has cases, the small ones that it missed are taken to be like those it has.
    usual_rate = fmean(rates.values())
    passes = sum(rates.get(name, usual_rate) * size for name, size in run.pool.items() if name not in unseen)
    # Rounded, so that a rate of exactly 0.9 is not a hair under a gate of 0.9.
    rate = round(passes / pool_size, 12)
    # Kish's effective size: a case that stands for many counts for little more than one.
    weight = sum(run.pool[name] for name in rates)
    effective_cases = weight**2 / sum(run.pool[name] ** 2 / categories[name].cases for name in rates)
    return PoolEstimate(
        rate=None if unseen else rate, lowest_rate=rate, interval=wilson(rate, effective_cases), unseen=unseen
    )


def rate(run: Run, categories: Mapping[str, Tally]) -> float | None:
    found = estimate(run, categories)
    return found.rate if found else None
