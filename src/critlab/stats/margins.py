"""How far an arm may lie from the baseline on these tasks, and whether that is within a margin."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

from critlab.errors import InputError
from critlab.stats.significance import ALPHA, POWER, Stratum, z_of
from critlab.stats.tallies import Pair, as_graded, at_best, at_worst

Gate = Literal["not_worse", "worse", "undecided"]

MOST_TRIALS = 1000
"""No advice goes past this many trials of a task."""


class Matches(NamedTuple):
    """Pairs of attempts at one task, one from each arm, and how many of them the arm won and lost."""

    pairs: float
    won: float
    lost: float

    @classmethod
    def of(cls, strata: Sequence[Stratum]) -> Matches:
        """Averaged over every way to pair a task's trials, since their numbers mean nothing. Tasks weigh alike."""
        weights = [1 / min(s.baseline_graded, s.arm_graded) for s in strata]
        rates = [(s.baseline_passed / s.baseline_graded, s.arm_passed / s.arm_graded) for s in strata]
        difference = fmean(s.difference for s in strata)
        split = max(abs(difference), fmean([a * (1 - b) + b * (1 - a) for b, a in rates], weights))
        pairs = len(strata) ** 2 / math.fsum(weights)
        return cls(pairs, pairs * (split + difference) / 2, pairs * (split - difference) / 2)

    @property
    def difference(self) -> float:
        return (self.won - self.lost) / self.pairs

    def mirrored(self) -> Matches:
        return Matches(self.pairs, self.lost, self.won)

    def scaled_to(self, pairs: float) -> Matches:
        return Matches(pairs, self.won * pairs / self.pairs, self.lost * pairs / self.pairs)


def check_margin(margin: object) -> None:
    if isinstance(margin, bool) or not isinstance(margin, int | float) or not 0 <= margin < 1:
        raise InputError(f"A margin is a fraction from 0 to under 1, such as 0.03 for 3 points; got {margin!r}.")


def score_interval(matches: Matches, level: float = ALPHA) -> tuple[float, float]:
    """Tango's (1998) interval of a paired difference. Unlike Wald's, it holds when almost all attempts pass."""
    return _lower_end(matches, level), -_lower_end(matches.mirrored(), level)


def interval_on_these_tasks(pairs: Collection[Pair], level: float = ALPHA) -> tuple[float, float] | None:
    """Each end takes the n/a at their worst for any claim that rests on that end."""
    if not pairs:
        return None
    worst, best = Matches.of(at_worst(pairs)), Matches.of(at_best(pairs))
    return _lower_end(worst, level), -_lower_end(best.mirrored(), level)


def gate_of(interval: tuple[float, float] | None, margin: float) -> Gate:
    if interval is None:
        return "undecided"
    return "not_worse" if interval[0] > -margin else "worse" if interval[1] < -margin else "undecided"


def fewest_pairs(margin: float, level: float = ALPHA) -> int:
    """How many attempts in each arm can show a difference to be within a margin, if the two never differ."""
    return math.floor(z_of(level) ** 2 * (1 - margin) / margin) + 1


def pairs_to_prove(margin: float, pass_rate: float) -> int:
    """How many attempts in each of two equal arms show the one to be no worse, four times in five."""
    reach = z_of(ALPHA) + NormalDist().inv_cdf(POWER)
    return math.ceil(2 * pass_rate * (1 - pass_rate) * (reach / margin) ** 2)


def trials_to_decide(pairs: Collection[Pair], margin: float, level: float = ALPHA) -> int | None:
    """How many trials of each task would decide the gate four times in five, if the rates seen are the true ones."""
    if not (strata := as_graded(pairs)):
        return None
    seen, line = Matches.of(strata), -margin
    if seen.difference < line:
        seen, line = seen.mirrored(), margin
    spread = math.sqrt(max(0.0, (seen.won + seen.lost) / seen.pairs - seen.difference**2))
    for trials in range(math.floor(seen.pairs / len(strata) + 1e-9) + 1, MOST_TRIALS + 1):
        larger = seen.scaled_to(trials * len(strata))
        if _lower_end(larger, level) - NormalDist().inv_cdf(POWER) * spread / math.sqrt(larger.pairs) > line:
            return trials
    return None


def _lower_end(matches: Matches, level: float) -> float:
    """The least difference that the score test does not reject, by bisection."""
    (pairs, won, lost), z = matches, z_of(level)
    rejected, kept = -1.0, matches.difference
    for _ in range(45):
        tried = (rejected + kept) / 2
        # The most likely chance of a loss, given that difference, is a root of a quadratic.
        b, c = (2 * pairs - won + lost) * tried - won - lost, -lost * tried * (1 - tried)
        loss = (math.sqrt(max(0.0, b * b - 8 * pairs * c)) - b) / (4 * pairs)
        if won - lost - pairs * tried > z * math.sqrt(max(0.0, pairs * (2 * loss + tried * (1 - tried)))):
            rejected = tried
        else:
            kept = tried
    return kept
