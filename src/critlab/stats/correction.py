"""A mean that a fallible grader measured on everything, corrected by labels on a random part.

This is PPI++ (Angelopoulos, Duchi and Zrnic 2023) in regression form, with the task as the unit of sampling.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from critlab.stats.significance import t_of

FEWEST_TASKS = 3


class Unit(NamedTuple):
    """One answer's pass (1) or fail (0); or, for two arms' answers to one task, the difference."""

    task: str
    graded: float
    label: float | None = None


class Estimate(NamedTuple):
    value: float
    reach: float | None
    """Half the width of the 95% interval; None with labels on fewer than three tasks."""

    def interval(self, least: float, most: float) -> tuple[float, float] | None:
        if self.reach is None:
            return None
        value = self.within(least, most)
        return max(least, value - self.reach), min(most, value + self.reach)

    def within(self, least: float, most: float) -> float:
        return max(least, min(most, self.value))


def corrected_mean(units: Sequence[Unit], *, use_grader: bool = True) -> Estimate | None:
    """The mean that labels on every unit would give, on tasks like these. None with no label."""
    labelled = [(unit.task, unit.graded, unit.label) for unit in units if unit.label is not None]
    if not labelled:
        return None
    n, overall = len(labelled), fmean(unit.graded for unit in units)
    mean_graded, mean_label = fmean(f for _, f, _ in labelled), fmean(y for _, _, y in labelled)
    spread = math.fsum((f - mean_graded) ** 2 for _, f, _ in labelled)
    slope = math.fsum((f - mean_graded) * y for _, f, y in labelled) / spread if spread and use_grader else 0.0
    weight = max(0.0, min(1.0, slope))
    value = mean_label + weight * (overall - mean_graded)

    # Trials of one task err together, so each task's deviations are summed before they are squared.
    errors, grades = defaultdict[str, float](float), defaultdict[str, float](float)
    for task, f, y in labelled:
        errors[task] += (y - mean_label - weight * (f - mean_graded)) / n
    for unit in units:
        grades[unit.task] += weight * (unit.graded - overall) / len(units)
    if len(errors) < FEWEST_TASKS:
        return Estimate(value, None)
    # Labels that happen to show few errors would give too narrow an interval: assume one more, and at least two.
    squares = max(2.0, 1 + math.fsum((n * e) ** 2 for e in errors.values()))
    of_labels = squares / n**2 * len(errors) / (len(errors) - 2)
    of_grades = math.fsum(g**2 for g in grades.values()) * len(grades) / (len(grades) - 1)
    shared = max(0.0, 2 * math.fsum(e * grades[task] for task, e in errors.items()))
    return Estimate(value, t_of(len(errors) - 2) * math.sqrt(of_labels + of_grades + shared))


def difference_of(first: Estimate, second: Estimate) -> Estimate:
    """The second less the first, where their labels are not on the same tasks."""
    reach = None if first.reach is None or second.reach is None else math.hypot(first.reach, second.reach)
    return Estimate(second.value - first.value, reach)
