"""Counts of how attempts ended."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from critlab.stats.significance import Stratum


@dataclass(slots=True)
class Tally:
    """How one arm's first attempts at one task ended."""

    passed: int = 0
    failed: int = 0
    na: int = 0

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def attempts(self) -> int:
        return self.passed + self.failed + self.na

    @classmethod
    def total(cls, tallies: Iterable[Tally]) -> Tally:
        return cls(*map(sum, zip(*((tally.passed, tally.failed, tally.na) for tally in tallies), strict=True)))

    def add(self, outcome: str | None, count: int = 1) -> None:
        """An answer that the cut has not graded counts as n/a."""
        if outcome == "pass":
            self.passed += count
        elif outcome == "fail":
            self.failed += count
        else:
            self.na += count


Grid = Mapping[str, Mapping[str, Tally]]
"""Tallies by arm, then by task."""

Pair = tuple[Tally, Tally]
"""One task's tallies: the baseline's, then the other arm's."""


def paired(grid: Grid, baseline: str, arm: str) -> dict[str, Pair]:
    """The tasks that both arms attempted."""
    return {task: (first, grid[arm][task]) for task, first in grid[baseline].items() if task in grid[arm]}


def as_graded(pairs: Iterable[Pair]) -> list[Stratum]:
    """The tasks that were graded in both arms, without their n/a."""
    return [Stratum(b.passed, b.graded, a.passed, a.graded) for b, a in pairs if b.graded and a.graded]


def at_worst(pairs: Iterable[Pair]) -> list[Stratum]:
    """With every n/a going against the arm."""
    return [Stratum(b.passed + b.na, b.attempts, a.passed, a.attempts) for b, a in pairs]


def at_best(pairs: Iterable[Pair]) -> list[Stratum]:
    """With every n/a going the arm's way."""
    return [Stratum(b.passed, b.attempts, a.passed + a.na, a.attempts) for b, a in pairs]
