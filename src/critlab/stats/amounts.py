"""Scores, costs, tokens and seconds in two arms, paired by task."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from critlab.stats.intervals import rate_upper_bound
from critlab.stats.significance import ALPHA, paired_t, t_test


@dataclass(slots=True)
class Amounts:
    """One arm's values at one task."""

    count: int = 0
    total: float = 0.0
    log_total: float = 0.0
    """Minus infinity once a value is zero."""
    unknown: int = 0

    def add(self, value: float | None) -> None:
        if value is None or not math.isfinite(value) or value < 0:
            self.unknown += 1
        else:
            self.count += 1
            self.total += value
            self.log_total += math.log(value) if value else -math.inf

    @property
    def mean(self) -> float:
        return self.total / self.count


class Effect(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """At 95%, for tasks like these."""
    p: float | None


def mean_difference(differences: Sequence[float], *, bounded: bool = False) -> Effect:
    """By the paired t. `bounded` says that each difference is between −1 and 1."""
    mean = round(fmean(differences), 14) + 0.0
    if t := paired_t(differences):
        return Effect(mean, t.interval, t.p)
    alike = _alike(mean, len(differences))
    if not bounded or alike.p is None:
        return alike
    unlike = rate_upper_bound(0, len(differences), ALPHA / 2)
    return alike._replace(interval=(mean - unlike * (1 + mean), mean + unlike * (1 - mean)))


def typical_ratio(pairs: Sequence[tuple[Amounts, Amounts]]) -> Effect | None:
    """The arm's typical attempt over the baseline's: a paired t on the mean logs. None if any value is zero."""
    logs = [a.log_total / a.count - b.log_total / b.count for b, a in pairs]
    return _exponentiated(mean_difference(logs)) if all(map(math.isfinite, logs)) else None


def total_ratio(pairs: Sequence[tuple[Amounts, Amounts]]) -> Effect | None:
    """The arm's whole bill over the baseline's, with Tukey's jackknife over tasks. None if either is zero."""
    means = [(b.mean, a.mean) for b, a in pairs]
    baseline, arm = math.fsum(b for b, _ in means), math.fsum(a for _, a in means)
    if not baseline or not arm:
        return None
    if any(b >= baseline or a >= arm for b, a in means):  # One task is the whole bill, and can't be left out.
        return Effect(arm / baseline, None, None)
    log, count = math.log(arm / baseline), len(means)
    without = [math.log((arm - a) / (baseline - b)) for b, a in means]
    centre = fmean(without)
    error = math.sqrt((count - 1) / count * math.fsum((each - centre) ** 2 for each in without))
    if error < 1e-12:
        return _exponentiated(_alike(round(log, 14), count))
    t = t_test(log, error, count - 1)
    return _exponentiated(Effect(log, t.interval, t.p))


def _alike(value: float, tasks: int) -> Effect:
    """With one value on every task there is no spread for a t. The sign test still holds, and bounds the median."""
    if tasks == 1:
        return Effect(value, None, None)
    p = 2 * 0.5**tasks
    return Effect(value, (value, value) if p <= ALPHA else None, p if value else 1.0)


def _exponentiated(log: Effect) -> Effect:
    ends = log.interval and (math.exp(min(700, log.interval[0])), math.exp(min(700, log.interval[1])))
    return Effect(math.exp(log.value), ends, log.p)
