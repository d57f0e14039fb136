import math
import random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from critlab.stats.amounts import Amounts, mean_difference, total_ratio, typical_ratio


def amounts(values):
    found = Amounts()
    for value in values:
        found.add(value)
    return found


def costs(rng, tasks=20, trials=(3, 3), ratio=1.0):
    """Log-normal, with 3% of attempts running away to ten times the cost."""

    def attempt(size):
        return size * rng.lognormvariate(0, 0.5) * (10 if rng.random() < 0.03 else 1)

    sizes = [rng.lognormvariate(0, 1) for _ in range(tasks)]
    return [[[attempt(size * r) for _ in range(n)] for r, n in zip((1, ratio), trials, strict=True)] for size in sizes]


def pairs_of(values):
    return [(amounts(first), amounts(second)) for first, second in values]


def test_the_typical_ratio_is_scipys_paired_t_on_mean_logs():
    values = costs(random.Random(1), ratio=0.75)
    logs = np.log(values).mean(axis=2)
    theirs, ours = stats.ttest_rel(logs[:, 1], logs[:, 0]), typical_ratio(pairs_of(values))
    assert (ours.p, *ours.interval) == pytest.approx((theirs.pvalue, *np.exp(theirs.confidence_interval())))


def test_the_total_ratios_error_is_scipys_standard_error_of_the_pseudovalues():
    values = costs(random.Random(2), ratio=0.75)
    means = np.mean(values, axis=2)

    def log_ratio(rows):
        return math.log(rows[:, 1].sum() / rows[:, 0].sum())

    pseudovalues = [20 * log_ratio(means) - 19 * log_ratio(np.delete(means, task, 0)) for task in range(20)]
    expected = stats.t.interval(0.95, 19, log_ratio(means), stats.sem(pseudovalues))
    assert total_ratio(pairs_of(values)).interval == pytest.approx(tuple(np.exp(expected)))


def test_what_is_unknown_is_not_a_zero_and_a_zero_has_no_log():
    assert amounts([None, 2, math.nan, 4]).mean == 3
    with_zero = pairs_of([([0, 2], [2]), ([1], [2]), ([2], [4])])
    assert (typical_ratio(with_zero), total_ratio(with_zero).value) == (None, pytest.approx(2))
    assert total_ratio(pairs_of([([0], [1])] * 3)) is None


def test_one_difference_on_every_task_is_held_to_the_sign_test():
    assert mean_difference([0.3] * 5).p == pytest.approx(stats.binomtest(5, 5).pvalue)
    assert mean_difference([0.3] * 5).interval is None
    assert mean_difference([0.0] * 30).p == 1
    unlike = 1 - 0.025 ** (1 / 30)
    assert mean_difference([0.3] * 30, bounded=True).interval == pytest.approx((0.3 - 1.3 * unlike, 0.3 + 0.7 * unlike))


@pytest.mark.slow
@pytest.mark.parametrize("trials", [(3, 3), (1, 5)])
def test_the_ratios_intervals_cover_the_truth(trials):
    rng = random.Random(3)
    runs = [pairs_of(costs(rng, trials=trials, ratio=0.75)) for _ in range(2000)]
    typical, total = (
        fmean(low <= 0.75 <= high for low, high in (ratio(run).interval for run in runs))
        for ratio in (typical_ratio, total_ratio)
    )
    print(typical, total)
    assert typical >= 0.93 and total >= 0.88
