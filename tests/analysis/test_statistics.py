import random
from collections import Counter
from itertools import product

import pytest
from scipy.stats import binomtest

from benchmarks.simulate_statistics import SETTINGS, simulate
from fceval_core.analysis import paired, statistics
from fceval_core.analysis.comparison import frontier
from fceval_core.analysis.paired import Outcome

BROKE, FIXED, SAME = Outcome(1, 1, 0, 1), Outcome(0, 1, 1, 1), Outcome(1, 1, 1, 1)


@pytest.mark.parametrize(("broke", "fixed"), [(0, 1), (5, 0), (6, 0), (3, 9), (7, 7), (61, 101), (9000, 9300)])
def test_one_rollout_is_exact_mcnemar(broke, fixed):
    result = paired.test({BROKE: broke, FIXED: fixed, SAME: 50})
    assert result.p_value == pytest.approx(binomtest(broke, broke + fixed).pvalue)
    assert (result.broke, result.fixed, result.difference) == (broke, fixed, (fixed - broke) / (broke + fixed + 50))


def test_several_rollouts_agree_with_trying_every_sign():
    changes = [3, -1, 2, 2, 1, -2, 3, 1, 1, 0]
    outcomes = Counter(Outcome(max(0, -change), 3, max(0, change), 3) for change in changes)
    sums = [abs(sum(map(int.__mul__, signs, changes))) for signs in product((1, -1), repeat=len(changes))]
    assert paired.test(outcomes).p_value == pytest.approx(sum(total >= sum(changes) for total in sums) / len(sums))


def test_repeating_the_same_answers_adds_no_evidence():
    once = paired.test({BROKE: 9, FIXED: 3, SAME: 88})
    five_times = paired.test({Outcome(5, 5, 0, 5): 9, Outcome(0, 5, 5, 5): 3, Outcome(5, 5, 5, 5): 88})
    assert five_times == once


def test_the_interval_holds_the_difference_and_never_contradicts_the_test():
    rng = random.Random(1)
    for _ in range(1500):
        size = rng.choice([1, 3])
        outcomes = Counter(
            Outcome(rng.randint(0, size), size, rng.choice([0, size, size]), size) for _ in range(rng.randint(1, 40))
        )
        result = paired.test(outcomes)
        low, high = result.interval
        assert -1 <= low <= result.difference <= high <= 1
        assert low * high >= 0 if result.significant else low <= 0 <= high


def test_as_many_more_cases_as_promised_would_tell():
    result = paired.test({BROKE: 8, FIXED: 12, SAME: 80})
    rng, size = random.Random(2), result.cases + result.more_cases
    samples = (Counter(rng.choices([BROKE, FIXED, SAME], [8, 12, 80], k=size)) for _ in range(400))
    assert 0.72 < sum(paired.test(sample).significant for sample in samples) / 400 < 0.86
    assert paired.test({BROKE: 5, FIXED: 5}).more_cases is None


def test_holm():
    results = [paired.test({BROKE: count}) for count in (5, 8, 6, 1)]  # p = 1/16, 1/128, 1/32, 1
    assert [each.p_value for each in paired.holm(results)] == pytest.approx([2 / 16, 4 / 128, 3 / 32, 1])


def test_pass_at_k_and_pass_every_k():
    assert (statistics.pass_at(2, 1, 4), statistics.pass_every(2, 3, 4), statistics.pass_every(2, 1, 4)) == (
        0.5,
        0.5,
        0,
    )


def test_the_frontier():
    assert frontier([(3, 0.9), (1, 0.5), (2, 0.4), (3, 0.8), (1, 0.5)]) == [1, 4, 0]


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_simulated_coverage_and_false_alarms(setting):
    """With 400 trials, a true 95% or 5% lies within these bounds 99 times in 100."""
    coverage, false_alarms = simulate(setting, trials=400)
    assert 0.92 <= coverage <= (0.98 if setting.cases >= 200 else 1)
    assert false_alarms <= 0.075
