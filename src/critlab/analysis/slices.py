"""Splits a run's results by a tag of its tasks, or by check.

Tasks without the tag form the slice `(none)`. The p-values (Holm) and `interval_these_tasks` (Bonferroni) are corrected
for the number of slices and arms.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

from critlab.errors import InputError
from critlab.stats.tallies import Grid, Tally
from critlab.store.records import Attempt

_T = TypeVar("_T")

BY_CHECK = "check"
UNTAGGED = "(none)"

Tags = Mapping[str, Mapping[str, str]]
"""By task."""


def tag_names(tags: Tags) -> list[str]:
    return sorted({name for each in tags.values() for name in each})


def by_tag(grid: Mapping[str, Mapping[str, _T]], tags: Tags, tag: str) -> dict[str, dict[str, dict[str, _T]]]:
    """A grid for each of the tag's values. The tasks that lack the tag come last, as one more."""
    if tag not in (names := tag_names(tags)):
        known = f"The tags are {', '.join(names)}" if names else "Give the tasks `tags` and run again, which is free"
        raise InputError(f"No task has the tag {tag!r}. {known}; pass rates can also be sliced by {BY_CHECK!r}.")
    slices = defaultdict[str, dict[str, dict[str, _T]]](lambda: {arm: {} for arm in grid})
    for arm, tasks in grid.items():
        for task, cell in tasks.items():
            slices[tags.get(task, {}).get(tag, UNTAGGED)][arm][task] = cell
    return {value: slices[value] for value in sorted(slices, key=lambda value: (value == UNTAGGED, value))}


class CheckCounts:
    """How often each check passed and failed, gathered from first attempts. Checks of one id are one check."""

    def __init__(self) -> None:
        self._counts = defaultdict[str, Counter[tuple[str, str, bool]]](Counter)

    def add(self, task: str, attempt: Attempt) -> None:
        if attempt.verdict is not None and attempt.verdict.outcome != "n/a":
            failed = {check.id for check in attempt.verdict.failed_checks}
            for name in dict.fromkeys(check.id for check in attempt.verdict.checks):
                self._counts[name][task, attempt.arm, name not in failed] += 1

    def grids(self, whole: Grid) -> dict[str, Grid]:
        """A grid for each check, of the tasks that have it. An attempt that it did not grade is n/a."""
        if not self._counts:
            raise InputError("This run's verdicts hold no checks to slice by: slice by a tag of its tasks.")
        return {name: self._grid(counts, whole) for name, counts in self._counts.items()}

    @staticmethod
    def _grid(counts: Counter[tuple[str, str, bool]], whole: Grid) -> Grid:
        grid: dict[str, dict[str, Tally]] = {arm: {} for arm in whole}
        for task in dict.fromkeys(task for task, _, _ in counts):
            for arm in (arm for arm in whole if task in whole[arm]):
                passed, failed = counts[task, arm, True], counts[task, arm, False]
                grid[arm][task] = Tally(passed, failed, whole[arm][task].attempts - passed - failed)
        return grid
