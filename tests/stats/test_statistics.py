import random

import numpy as np
import pytest
from hypothesis import given, seed, settings, strategies as st
from scipy import stats

from critlab.stats import significance as statistics
from critlab.stats.comparison import Tally, compare_arms, compare_slices
from critlab.stats.intervals import rate_interval, rate_upper_bound
from critlab.stats.significance import Stratum, holm, paired_t, stratified_exact
from support.simulated import play, task_rates

counts = st.integers(1, 8).flatmap(lambda graded: st.tuples(st.integers(0, graded), st.just(graded)))
strata = st.lists(st.tuples(counts, counts).map(lambda pair: Stratum(*pair[0], *pair[1])), min_size=1, max_size=12)
tallies = st.tuples(*[st.integers(0, 4)] * 3).filter(any).map(lambda each: Tally(*each))


def seeded(test):
    return seed(1)(settings(max_examples=100, deadline=None, database=None)(test))


def compare(baseline, arm, **others):
    arms = {"base": baseline, "arm": arm, **others}
    grid = {name: {f"t{i}": Tally(*cell) for i, cell in enumerate(cells)} for name, cells in arms.items()}
    return compare_arms(grid, "base")[0]


def scipy_exact(strata):
    chances = np.ones(1)
    for s in strata:
        law = stats.hypergeom(s.baseline_graded + s.arm_graded, s.baseline_passed + s.arm_passed, s.arm_graded)
        chances = np.convolve(chances, law.pmf(range(s.arm_graded + 1)))
    observed = sum(s.arm_passed for s in strata)
    return min(1, 2 * min(chances[: observed + 1].sum(), chances[observed:].sum()))


@seeded
@given(strata)
def test_the_exact_test_equals_scipys_hypergeometrics(strata):
    assert stratified_exact(strata).p == pytest.approx(scipy_exact(strata), rel=1e-9)


def test_on_one_task_the_exact_test_is_fishers():
    one_sided = stats.fisher_exact([[8, 2], [3, 7]], alternative="greater").pvalue
    assert stratified_exact([Stratum(3, 10, 8, 10)]).p == pytest.approx(2 * one_sided)


def test_the_large_sample_shortcut_agrees_with_the_exact_test_to_three_decimals():
    large = [Stratum(50, 100, 53, 100)] * 21
    assert stratified_exact(large).p != pytest.approx(scipy_exact(large), rel=1e-9)
    assert stratified_exact(large).p == pytest.approx(scipy_exact(large), abs=5e-4)


@seeded
@given(strata)
def test_the_paired_t_equals_scipys(strata):
    differences = [stratum.difference for stratum in strata]
    ours = paired_t(differences)
    if len({round(difference, 9) for difference in differences}) == 1:
        assert ours is None
    else:
        theirs = stats.ttest_1samp(differences, 0)
        assert ours.p == pytest.approx(theirs.pvalue, abs=1e-7)
        assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()), abs=1e-9)


def test_the_paired_t_equals_scipys_on_many_tasks():
    rng = random.Random(2)
    differences = [rng.choice([-1, 0, 1]) for _ in range(50_000)]
    assert paired_t(differences).p == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 30), (3, 10), (10, 10), (400, 100_000)])
def test_a_rates_interval_equals_scipys(count, total):
    assert rate_interval(count, total) == pytest.approx(tuple(stats.binomtest(count, total).proportion_ci()), abs=1e-9)


def test_no_fault_in_30_bounds_a_rate_only_loosely():
    assert rate_upper_bound(0, 30) == pytest.approx(0.095, abs=5e-4)
    assert rate_upper_bound(0, 299) < 0.01 < rate_upper_bound(0, 298)


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_number_of_tasks_needed_gives_about_80_percent_power():
    differences = [1, 2 / 3, 1] + [0] * 9
    needed = statistics.tasks_needed(differences, np.mean(differences))
    shift = np.mean(differences) / np.std(differences, ddof=1) * needed**0.5
    assert 0.8 <= stats.nct.sf(stats.t.ppf(0.975, needed - 1), needed - 1, shift) < 0.83


@seeded
@given(st.lists(st.tuples(tallies, tallies), min_size=1, max_size=10))
def test_swapping_the_arms_mirrors_the_comparison(cells):
    grid = {name: {f"t{i}": pair[side] for i, pair in enumerate(cells)} for side, name in enumerate("ab")}
    forward, backward = compare_arms(grid, "a")[0], compare_arms(grid, "b")[0]
    assert forward.p_these_tasks == pytest.approx(backward.p_these_tasks)
    assert (forward.difference or 0) == pytest.approx(-(backward.difference or 0))
    assert {"helps": "hurts", "hurts": "helps"}.get(forward.conclusion, "inconclusive") == backward.conclusion
    assert forward.conclusion in forward.sentence.lower()


def test_one_task_of_three_trials_can_never_show_an_effect():
    comparison = compare([(0, 3)], [(3, 0)])
    assert (comparison.p_these_tasks, comparison.interval) == (pytest.approx(0.1), None)
    assert "could never show an effect" in comparison.sentence


def test_the_same_difference_on_every_task_gives_no_interval_and_says_why():
    comparison = compare([(0, 3), (2, 1)] * 6, [(1, 2), (3, 0)] * 6)
    assert (comparison.interval, comparison.p_like_these) == (None, None)
    assert "same difference on every task" in comparison.sentence


def test_an_effect_that_the_na_could_undo_is_inconclusive():
    comparison = compare([(0, 2, 1)] * 4, [(2, 0, 1)] * 4)
    assert comparison.p_these_tasks < 0.01
    assert comparison.conclusion == "inconclusive"
    assert comparison.bounds == pytest.approx((1 / 3, 1))


def test_when_only_the_na_stand_in_the_way_the_sentence_starts_with_them_and_the_retry():
    blocked, open_anyway = compare([(0, 2, 1)] * 4, [(2, 0, 1)] * 4), compare([(1, 1, 1)] * 4, [(1, 1, 1)] * 4)
    assert blocked.sentence.startswith(
        "Inconclusive only because of 8 n/a answers: add --retry-na to the `critlab run`"
    )
    assert (blocked.blocked_by_na, open_anyway.blocked_by_na) == (True, False)


def test_thirty_tasks_that_all_go_from_fail_to_pass_speak_for_tasks_like_them():
    comparison = compare([(0, 3)] * 30, [(3, 0)] * 30)
    assert (comparison.generalises, comparison.share_alike) == (True, pytest.approx(0.025 ** (1 / 30)))
    assert "holds for tasks like these too" in comparison.sentence and "at least 88%" in comparison.sentence
    assert not compare([(0, 3)] * 5, [(3, 0)] * 5).generalises
    assert "no task differs, and at least 88%" in compare([(3, 0)] * 30, [(3, 0)] * 30).sentence


def test_more_tasks_are_advised_only_for_an_effect_that_has_been_shown():
    assert "would take about" in compare([(0, 5)] * 8, [(5, 0)] * 2 + [(0, 5)] * 6).sentence
    rng = random.Random(1)
    idle = [compare_arms(play(rng, task_rates(rng, 12), 3), "base")[0].sentence for _ in range(200)]
    assert sum("would take" in sentence or "settle" in sentence for sentence in idle) <= 10


def test_an_effect_that_no_na_could_undo_stands():
    assert compare([(0, 3)] * 6, [(3, 0)] * 5 + [(2, 0, 1)]).conclusion == "helps"


def test_with_no_task_graded_in_both_arms_nothing_is_computed():
    comparison = compare([(0, 0, 3)], [(3, 0)])
    assert (comparison.difference, comparison.p_these_tasks, comparison.conclusion) == (None, None, "inconclusive")


def test_more_arms_raise_the_bar():
    baseline, arm = [(0, 4)], [(4, 0)]
    assert compare(baseline, arm).conclusion == "helps"
    corrected = compare(baseline, arm, other=baseline)
    assert (corrected.conclusion, corrected.p_adjusted) == ("inconclusive", pytest.approx(2 * corrected.p_these_tasks))


def simulate(rates_of, arms=2, lost=lambda passed, arm: False, runs=2000):
    """The shares of 12 × 3 experiments declared different on these tasks, and on tasks like these."""
    rng, these, like = random.Random(20261225), 0, 0
    for _ in range(runs):
        grid = {str(arm): {} for arm in range(arms)}
        for task in range(12):
            for arm, rate in enumerate(rates_of(rng, arms)):
                tally = grid[str(arm)][str(task)] = Tally()
                for passed in (rng.random() < rate for _ in range(3)):
                    tally.add("n/a" if lost(passed, arm) and rng.random() < 0.5 else "pass" if passed else "fail")
        found = compare_arms(grid, "0")
        these += any(comparison.conclusion != "inconclusive" for comparison in found)
        like += found[0].p_like_these is not None and found[0].p_like_these <= 0.05
    return these / runs, like / runs


def no_effect(rng, arms):
    return [rng.betavariate(0.4, 0.2)] * arms


def test_false_alarms_stay_under_6_percent_with_no_effect():
    assert max(simulate(no_effect)) <= 0.06


def test_false_alarms_stay_under_6_percent_over_five_arms():
    assert simulate(lambda rng, arms: [0.5] * arms, arms=5, runs=600)[0] <= 0.06


def test_false_alarms_stay_under_6_percent_when_one_arms_failures_crash():
    assert (
        simulate(lambda rng, arms: [0.5] * arms, lost=lambda passed, arm: arm == 1 and not passed, runs=600)[0] <= 0.06
    )


def test_effects_that_cancel_are_not_taken_to_hold_on_other_tasks():
    assert simulate(lambda rng, arms: [rng.betavariate(0.4, 0.2) for _ in range(arms)])[1] <= 0.06


@pytest.mark.slow
def test_false_alarms_stay_under_5_percent_over_ten_slices():
    rng, alarms = random.Random(1), 0
    for _ in range(500):
        found = compare_slices({part: play(rng, task_rates(rng, 15), 3) for part in range(10)}, "base")
        alarms += any(comparison.conclusion != "inconclusive" for [comparison] in found.values())
    print(f"{alarms / 500:.1%}")
    assert alarms / 500 < 0.05


def test_a_real_effect_is_usually_found():
    assert simulate(lambda rng, arms: [0.3, 0.7], runs=300)[0] > 0.8
