"""Tests and intervals that hold at a dozen tasks and three trials.

There is no bootstrap, because at a dozen tasks its intervals are too narrow.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import NormalDist, fmean
from typing import NamedTuple

ALPHA = 0.05
POWER = 0.8
# The exact test takes quadratic time; past this variance the normal curve gives the same p to three decimals.
_LARGEST_EXACT_VARIANCE = 250


class Stratum(NamedTuple):
    """One task's passes and graded attempts, in the baseline and in the other arm."""

    baseline_passed: int
    baseline_graded: int
    arm_passed: int
    arm_graded: int

    @property
    def difference(self) -> float:
        return self.arm_passed / self.arm_graded - self.baseline_passed / self.baseline_graded


class ExactTest(NamedTuple):
    p: float
    direction: int
    """1 if the arm passed more often than chance would give it, -1 if less, else 0."""


class PairedT(NamedTuple):
    p: float
    interval: tuple[float, float]


def stratified_exact(strata: Iterable[Stratum]) -> ExactTest:
    """Did the arm differ on these tasks? A permutation test within each task; p is twice the smaller tail."""
    informative: list[tuple[int, int, int]] = []
    observed, expected, variance = 0, 0.0, 0.0
    for stratum in strata:
        total, passes = stratum.baseline_graded + stratum.arm_graded, stratum.baseline_passed + stratum.arm_passed
        if 0 < passes < total:
            informative.append((total, passes, stratum.arm_graded))
            share = passes / total
            observed += stratum.arm_passed
            expected += stratum.arm_graded * share
            variance += stratum.arm_graded * stratum.baseline_graded * share * (1 - share) / (total - 1)
    excess = round(observed - expected, 9)
    if variance > _LARGEST_EXACT_VARIANCE:
        tail = math.erfc((abs(excess) - 0.5) / math.sqrt(2 * variance)) / 2
    else:
        least, chances = 0, [1.0]
        for total, passes, drawn in informative:
            start, weights = _hypergeometric(total, passes, drawn)
            least, chances = least + start, _convolve(chances, weights)
        tail = min(math.fsum(chances[: observed - least + 1]), math.fsum(chances[observed - least :]))
    return ExactTest(min(1.0, 2 * tail), (excess > 0) - (excess < 0))


def smallest_p(trials: Iterable[tuple[int, int]]) -> float:
    """The least p that the exact test could give, with each task's numbers of attempts in the two arms."""
    return min(1.0, 2 * math.exp(-sum(_log_choose(first + second, first) for first, second in trials)))


def paired_t(differences: Sequence[float]) -> PairedT | None:
    """Would it differ on tasks like these? None with one task, or the same difference on all: there is no spread."""
    if not _has_spread(differences):
        return None
    return t_test(fmean(differences), _deviation(differences) / math.sqrt(len(differences)), len(differences) - 1)


def t_test(estimate: float, error: float, degrees: int) -> PairedT:
    from scipy.special import stdtr

    reach = t_of(degrees) * error
    return PairedT(2 * float(stdtr(degrees, -abs(estimate / error))), (estimate - reach, estimate + reach))


def t_of(degrees: int) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - ALPHA / 2))


def z_of(level: float) -> float:
    """The same under the normal curve, for a two-sided test at any level."""
    return -NormalDist().inv_cdf(level / 2)


def tasks_needed(differences: Sequence[float], effect: float) -> int | None:
    """About how many tasks with this spread give the paired t an 80% chance to show an effect of this size."""
    if not _has_spread(differences):
        return None
    z_alpha, z_power = z_of(ALPHA), NormalDist().inv_cdf(POWER)
    # The last term is Guenther's correction from the normal to the t distribution.
    return math.ceil(((z_alpha + z_power) * _deviation(differences) / effect) ** 2 + z_alpha**2 / 2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p corrected for the others, in the order given."""
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _deviation(values: Sequence[float]) -> float:
    """`statistics.stdev` works in exact fractions, which is slow over many thousands of tasks."""
    mean = fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))


def _has_spread(differences: Sequence[float]) -> bool:
    # 1 - 2/3 and 1/3 are one difference, though not one float.
    return len(differences) > 1 and max(differences) - min(differences) > 1e-12


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@lru_cache
def _hypergeometric(total: int, passes: int, drawn: int) -> tuple[int, list[float]]:
    """The fewest passes that `drawn` of `total` attempts can hold, and the chance of each count from there up."""
    counts = range(max(0, drawn - (total - passes)), min(drawn, passes) + 1)
    ways = _log_choose(total, drawn)
    return counts.start, [
        math.exp(_log_choose(passes, count) + _log_choose(total - passes, drawn - count) - ways) for count in counts
    ]


def _convolve(first: list[float], second: list[float]) -> list[float]:
    result = [0.0] * (len(first) + len(second) - 1)
    for shift, weight in enumerate(second):
        for index, chance in enumerate(first, shift):
            result[index] += chance * weight
    return result
