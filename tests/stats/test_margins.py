import math
import random
from statistics import fmean

import pytest
from scipy import optimize, stats

from critlab.stats.margins import Matches, gate_of, interval_on_these_tasks, score_interval, trials_to_decide
from critlab.stats.significance import Stratum
from critlab.stats.tallies import Tally, paired
from support.simulated import play, task_rates


def gate(grid, margin):
    return gate_of(interval_on_these_tasks(paired(grid, "base", "arm").values()), margin)


@pytest.mark.parametrize(("pairs", "won", "lost"), [(40, 15, 3), (100, 2, 9), (12, 1, 1)])
def test_each_end_is_where_the_score_test_with_scipys_most_likely_rates_rejects(pairs, won, lost):
    for end, sign in zip(score_interval(Matches(pairs, won, lost)), (1, -1), strict=True):

        def unlikelihood(loss, end=end):
            return -stats.multinomial.logpmf(
                [won, lost, pairs - won - lost], pairs, [loss + end, loss, 1 - 2 * loss - end]
            )

        limits = (max(0, -end) + 1e-9, (1 - end) / 2 - 1e-9)
        loss = optimize.minimize_scalar(unlikelihood, bounds=limits, options={"xatol": 1e-10}).x
        z = (won - lost - pairs * end) / math.sqrt(pairs * (2 * loss + end * (1 - end)))
        assert z == pytest.approx(sign * 1.959964, abs=1e-4)


@pytest.mark.parametrize("lost", [0, 1, 7])
def test_against_a_baseline_that_always_passes_the_lower_end_is_wilsons(lost):
    wilson = stats.binomtest(lost, 90).proportion_ci(method="wilson").high
    assert score_interval(Matches(90, 0, lost))[0] == pytest.approx(-wilson)


def test_trials_are_paired_in_every_way_and_the_smaller_arm_sets_the_size():
    assert Matches.of([Stratum(1, 2, 1, 2), Stratum(0, 2, 2, 2)]) == pytest.approx((4, 2.5, 0.5))
    assert Matches.of([Stratum(10, 10, 1, 2)]) == pytest.approx((2, 0, 1))


def test_an_na_counts_against_either_claim():
    same, broken = [(Tally(5), Tally(5))] * 40, [(Tally(5), Tally(0, 5))] * 3
    assert gate_of(interval_on_these_tasks(same), 0.03) == "not_worse"
    assert gate_of(interval_on_these_tasks(same + broken), 0.03) == "worse"
    assert gate_of(interval_on_these_tasks(same + [(Tally(5), Tally(na=5))] * 3), 0.03) == "undecided"
    assert gate_of(interval_on_these_tasks(same + [(Tally(na=5), Tally(0, 5))] * 3), 0.03) == "undecided"


def test_with_nothing_but_passes_the_trials_advised_are_the_fewest_that_decide():
    assert trials_to_decide([(Tally(3), Tally(3))] * 30, 0.03) == 5
    assert gate_of(interval_on_these_tasks([(Tally(4), Tally(4))] * 30), 0.03) == "undecided"
    assert gate_of(interval_on_these_tasks([(Tally(5), Tally(5))] * 30), 0.03) == "not_worse"


def test_no_number_of_trials_is_advised_for_a_difference_right_at_the_margin():
    assert trials_to_decide([(Tally(10), Tally(9, 1))] * 10, 0.1) is None


@pytest.mark.parametrize(("rate", "expected"), [(9, "not_worse"), (7, "worse")])
def test_the_trials_advised_decide_about_four_times_in_five(rate, expected):
    rng = random.Random(1)
    trials = trials_to_decide([(Tally(9, 1), Tally(rate, 10 - rate))] * 5, 0.1)
    found = [gate(play(rng, [(0.9, rate / 10)] * 5, trials), 0.1) for _ in range(400)]
    assert 0.72 < found.count(expected) / 400 < 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rates_of", "trials", "margin"),
    [
        (lambda rng: task_rates(rng, 100, -0.05), 3, 0.05),
        (lambda rng: [(0.5, 0.4)] * 12, 10, 0.1),
        (lambda rng: [(1.0, 0.97)] * 31, 3, 0.03),
        (lambda rng: [(1.0, 0.97)] * 49, 3, 0.03),
        (lambda rng: [(1.0, 0.97)] * 100, 3, 0.03),
        (lambda rng: [(0.95, 0.0)] * 2 + [(0.95, 0.95)] * 17, 3, 0.1),
    ],
)
def test_right_at_the_margin_the_gate_seldom_gives_a_verdict(rates_of, trials, margin):
    rng = random.Random(2)
    found = [gate(play(rng, rates_of(rng), trials), margin) for _ in range(3000)]
    shares = [fmean(each == verdict for each in found) for verdict in ("not_worse", "worse")]
    print(shares)
    assert shares[0] < 0.035 and shares[1] < 0.05
