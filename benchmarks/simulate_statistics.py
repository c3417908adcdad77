"""How often Compare's interval holds the true difference, and its gate fires between equal models.

    python benchmarks/simulate_statistics.py

Cases differ in difficulty, and each model finds its own cases hard, so rollouts of one case are alike.
"""

from collections import Counter
from typing import NamedTuple

import numpy

from fceval_core.analysis import paired
from fceval_core.analysis.paired import Outcome

CATEGORIES = 5


class Setting(NamedTuple):
    cases: int
    baseline_rollouts: int
    candidate_rollouts: int


SETTINGS = [Setting(cases, *rollouts) for rollouts in ((1, 1), (5, 5), (1, 5)) for cases in (50, 200, 1000)]


def _outcomes(rng: numpy.random.Generator, setting: Setting, baseline: object, candidate: object) -> list[Outcome]:
    cases, first, second = setting
    passes = zip(
        rng.binomial(first, baseline, cases).tolist(), rng.binomial(second, candidate, cases).tolist(), strict=True
    )
    return [Outcome(before, first, after, second) for before, after in passes]


def _chances(rng: numpy.random.Generator, cases: int) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Of passing each case, for two models that both average 80%."""
    common, first, second = rng.beta(0.8, 0.2, (3, cases))
    alike = rng.random(cases) < 0.6
    return numpy.where(alike, common, first), numpy.where(alike, common, second)


def _gate_fires(outcomes: list[Outcome]) -> bool:
    categories = [paired.test(Counter(outcomes[start::CATEGORIES])) for start in range(CATEGORIES)]
    return any(result.regressed for result in (paired.test(Counter(outcomes)), *paired.holm(categories)))


def simulate(setting: Setting, trials: int) -> tuple[float, float]:
    """Coverage when the candidate is 4 points worse, and false alarms when it is as good."""
    rng = numpy.random.default_rng(list(setting))
    covered = alarms = 0
    for _ in range(trials):
        baseline, candidate = _chances(rng, setting.cases)
        low, high = paired.test(Counter(_outcomes(rng, setting, baseline, candidate * 0.95))).interval
        covered += low <= -0.04 <= high
        alarms += _gate_fires(_outcomes(rng, setting, baseline, candidate))
    return covered / trials, alarms / trials


def catches_planted_fall(rollouts: int, trials: int) -> float:
    """1,000 cases; one category falls from 87% to 70% while the others gain as much between them."""
    rng, setting = numpy.random.default_rng(rollouts), Setting(1000, rollouts, rollouts)
    planted = numpy.arange(setting.cases) % CATEGORIES == 0
    caught = 0
    for _ in range(trials):
        baseline = rng.beta(0.87, 0.13, setting.cases)
        candidate = numpy.where(planted, baseline * 70 / 87, baseline + (1 - baseline) * 4.25 / 13)
        caught += _gate_fires(_outcomes(rng, setting, baseline, candidate))
    return caught / trials


if __name__ == "__main__":
    for each in SETTINGS:
        print("{} cases, rollouts {} and {}: coverage {:.1%}, false alarms {:.1%}".format(*each, *simulate(each, 4000)))
    for count in (1, 5):
        print(f"The planted fall, with {count} rollout(s): caught in {catches_planted_fall(count, 1000):.1%}")
