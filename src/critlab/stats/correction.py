"""A mean that a fallible grader measured on everything, corrected by labels on a random part.

This is PPI++ (Angelopoulos, Duchi and Zrnic 2023) in regression form, with the task as the unit of sampling.

The labels' mean is moved by their slope on the grader, times the gap between the grader's rate on everything and its
rate on the sample.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from critlab.stats.significance import t_of

FEWEST_TASKS = 3


class Unit(NamedTuple):
    """One answer's pass (1) or fail (0), by the grader and perhaps by a label."""

    task: str
    graded: float
    label: float | None = None


class Estimate(NamedTuple):
    """A mean, and each task's part in its error. Trials of one task err together, so their parts are summed."""

    value: float
    labels: int
    labelled_tasks: int
    of_labels: Mapping[str, float]
    of_grades: Mapping[str, float]

    @property
    def reach(self) -> float | None:
        """Half the width of the 95% interval; None with labels on fewer than three tasks."""
        if (labelled := self.labelled_tasks) < FEWEST_TASKS:
            return None
        # Labels that happen to show few errors would give too narrow an interval: assume one more, and at least two.
        one_error = 1 / self.labels**2
        squares = max(2 * one_error, one_error + math.fsum(part**2 for part in self.of_labels.values()))
        tasks = len(self.of_grades)
        grades = math.fsum(part**2 for part in self.of_grades.values()) * tasks / (tasks - 1)
        shared = max(0.0, 2 * math.fsum(part * self.of_grades[task] for task, part in self.of_labels.items()))
        return t_of(labelled - 2) * math.sqrt(squares * labelled / (labelled - 2) + grades + shared)

    def interval(self, least: float, most: float) -> tuple[float, float] | None:
        value, reach = self.within(least, most), self.reach
        return None if reach is None else (max(least, value - reach), min(most, value + reach))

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
    of_labels, of_grades = defaultdict[str, float](float), defaultdict[str, float](float)
    for task, f, y in labelled:
        of_labels[task] += (y - mean_label - weight * (f - mean_graded)) / n
    for unit in units:
        of_grades[unit.task] += weight * (unit.graded - overall) / len(units)
    return Estimate(mean_label + weight * (overall - mean_graded), n, len(of_labels), of_labels, of_grades)


def difference_of(first: Estimate, second: Estimate) -> Estimate:
    """The second less the first. What a task does to both cancels, so labels on the same tasks make it narrower."""

    def less(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
        return {task: after.get(task, 0.0) - before.get(task, 0.0) for task in {**before, **after}}

    return Estimate(
        second.value - first.value,
        min(first.labels, second.labels),
        min(first.labelled_tasks, second.labelled_tasks),
        less(first.of_labels, second.of_labels),
        less(first.of_grades, second.of_grades),
    )
