import random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from critlab import InputError
from critlab.stats.comparison import compare_arms
from critlab.stats.stopping import Looks, Settled, chance_at_any_look, pocock_level, unplanned_factor
from support.simulated import play, task_rates


@pytest.mark.parametrize(("looks", "level"), [(1, 0.05), (2, 0.0294), (3, 0.0221), (5, 0.0158), (10, 0.0106)])
def test_the_levels_are_those_that_pocock_published(looks, level):
    assert pocock_level(looks) == pytest.approx(level, abs=1e-4)


@pytest.mark.parametrize(("p", "looks"), [(0.05, 2), (0.01, 4), (0.3, 3)])
def test_the_chance_at_any_look_equals_scipys_multivariate_normal(p, looks):
    sizes = np.arange(1, looks + 1)
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    bound = np.full(looks, stats.norm.isf(p / 2))
    inside = stats.multivariate_normal(cov=correlation, seed=1).cdf(bound, lower_limit=-bound)
    assert chance_at_any_look(p, looks) == pytest.approx(1 - inside, abs=3e-4)


def test_a_p_that_allows_for_the_looks_reaches_5_percent_just_at_the_level():
    for looks, rounds in [(Looks(10, 0.03), 4), (Looks(10, 0.03), 12), (Looks(5, 0.03, raises=1), 5)]:
        assert looks.allow_for(looks.level(rounds), rounds) == pytest.approx(0.05, abs=1e-5)


def test_any_number_of_unplanned_looks_spends_no_more_than_5_percent():
    assert 0.999 < sum(1 / unplanned_factor(look) for look in range(1, 10_000)) < 1


@pytest.mark.parametrize("margin", [3, -0.1, float("nan"), "0.03", None, True])
def test_a_margin_that_is_no_fraction_is_refused(margin):
    with pytest.raises(InputError, match=r"such as 0\.03"):
        Settled(margin)


def until_settled(rng, rates, cap=10, margin=0.03):
    grid = None
    for rounds in range(1, cap + 1):
        grid = play(rng, rates, 1, grid)
        if settled := compare_arms(grid, "base", Looks(cap, margin))[0].settled:
            return settled, rounds
    return None, cap


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [20, 50])
def test_over_ten_looks_false_verdicts_stay_under_5_percent(tasks):
    rng = random.Random(1)
    found = [until_settled(rng, task_rates(rng, tasks))[0] for _ in range(1000)]
    share = fmean(each in ("helps", "hurts") for each in found)
    print(f"{tasks} tasks: {share:.1%}")
    assert share < 0.05


def test_a_40_point_effect_on_20_tasks_takes_under_a_third_of_the_cap():
    rng = random.Random(2)
    found = [until_settled(rng, task_rates(rng, 20, 0.4)) for _ in range(200)]
    print(f"rounds: {fmean(rounds for _, rounds in found):.2f}")
    assert {settled for settled, _ in found} == {"helps"}
    assert fmean(rounds for _, rounds in found) < 10 / 3


@pytest.mark.slow
def test_a_loss_as_large_as_the_margin_is_seldom_called_within_it():
    rng = random.Random(3)
    found = [until_settled(rng, [(1.0, 0.95)] * 60, margin=0.05)[0] for _ in range(1000)]
    assert found.count("within_margin") / 1000 < 0.035


@pytest.mark.slow
def test_raising_the_size_ten_times_misleads_the_plain_p_and_not_the_one_that_allows_for_it():
    rng, plain, allowing = random.Random(4), 0, 0
    for _ in range(1000):
        rates, grid, seen = task_rates(rng, 40), None, []
        for raises in range(10):
            grid = play(rng, rates, 1, grid)
            seen.append(compare_arms(grid, "base", Looks(raises=raises))[0])
        plain += any(each.conclusion != "inconclusive" for each in seen)
        allowing += any((each.p_looks or each.p_adjusted) <= 0.05 for each in seen)
    print(f"plain {plain / 1000:.1%}, allowing {allowing / 1000:.1%}")
    assert allowing / 1000 < 0.05 < plain / 1000
