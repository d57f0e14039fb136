"""An arm against the baseline, paired by task."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from critlab.errors import InputError
from critlab.stats.significance import ALPHA, Stratum, holm, paired_t, smallest_p, stratified_exact, tasks_needed

Conclusion = Literal["helps", "hurts", "inconclusive"]

# Sizing a study for a smaller effect than this would only chase noise.
_SMALLEST_EFFECT = 0.05


@dataclass(slots=True)
class Tally:
    """How one arm's first attempts at one task ended."""

    passed: int = 0
    failed: int = 0
    na: int = 0

    @property
    def graded(self) -> int:
        return self.passed + self.failed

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


@dataclass(frozen=True)
class Comparison:
    """Differences are fractions, the arm's pass rate less the baseline's. What can't be computed is None."""

    baseline: str
    arm: str
    conclusion: Conclusion
    """By the exact test at 5%, corrected for the number of arms; and only if no outcome of the n/a could change it."""
    tasks: int
    """How many tasks were graded in both arms. Only those are paired."""
    unpaired: tuple[str, ...]
    difference: float | None
    """The mean over the paired tasks."""
    interval: tuple[float, float] | None
    """At 95%, for tasks like these. None with one task, or with the same difference on all."""
    p_these_tasks: float | None
    p_adjusted: float | None
    """`p_these_tasks` after Holm's correction over the arms."""
    p_like_these: float | None
    smallest_p: float | None
    """The least `p_these_tasks` that this many attempts could have given."""
    bounds: tuple[float, float] | None
    """The difference if every n/a went against the arm, and if every one went its way. None with no n/a."""
    improved: int
    same: int
    worse: int
    ceiling: int
    """Tasks that pass every trial in both arms, and so say nothing of the difference."""
    floor: int
    """Tasks that fail every trial in both."""
    tasks_needed: int | None
    """About how many tasks would show, on tasks like these, the difference seen (or one of 5 points, if it is less)."""
    generalises: bool
    """Whether the conclusion is also shown for tasks like these."""

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        if self.difference is None:
            return f"Inconclusive: no task was graded in both {self.arm} and {self.baseline}."
        tasks = "this task" if self.tasks == 1 else f"these {self.tasks} tasks"
        size = f"{points(self.difference)} points against {self.baseline}"
        if self.conclusion == "inconclusive":
            return f"Inconclusive: {self.arm} scores {size} on {tasks}, but {self._doubt()}; {self._outlook()}."
        return f"{self.arm} {self.conclusion} on {tasks} ({size}, {self._p()}); {self._outlook()}."

    def _p(self) -> str:
        assert self.p_adjusted is not None
        return p_value(self.p_adjusted) + (" after correction" if self.p_adjusted != self.p_these_tasks else "")

    def _doubt(self) -> str:
        assert self.p_adjusted is not None and self.smallest_p is not None
        significant = self.p_adjusted <= ALPHA
        if self.bounds and (significant or self.bounds[0] < 0 < self.bounds[1]):
            low, high = map(points, self.bounds)
            return f"depending on the n/a answers it could be {low} to {high}"
        if significant:
            return "the tasks with more graded answers point the other way"
        if self.smallest_p > ALPHA:
            return f"so few attempts could never show an effect (at best {p_value(self.smallest_p)})"
        return f"chance could explain that ({self._p()})"

    def _outlook(self) -> str:
        if self.interval is None:
            why = (
                "one task says"
                if self.tasks == 1
                else "the same difference on every task gives no interval, so it says"
            )
            return f"{why} nothing of tasks like these"
        spread = f"95% interval {points(self.interval[0])} to {points(self.interval[1])}"
        if self.generalises:
            return f"that holds for tasks like these too ({spread})"
        settle = f"about {self.tasks_needed:,} tasks would settle it"
        if self.tasks_needed is None or self.tasks_needed <= self.tasks:
            settle = "more graded answers would settle it"
        return f"for tasks like these it is not shown ({spread}), and {settle}"


def points(fraction: float) -> str:
    """A difference of rates in percentage points. A t interval can overshoot what is possible, so it is clipped."""
    value = round(100 * max(-1.0, min(1.0, fraction)), 1)
    return f"{value:+.1f}".replace("-", "−") if value else "0.0"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def compare_arms(grid: Grid, baseline: str) -> list[Comparison]:
    """Every other arm against the baseline, corrected as one family of tests."""
    if baseline not in grid:
        raise InputError(f"There is no arm {baseline!r} to be the baseline; the arms are {', '.join(grid)}.")
    found = [_compare(grid, baseline, arm) for arm in grid if arm != baseline]
    tested = [(comparison, p) for comparison, p in found if comparison.p_these_tasks is not None]
    observed = holm([comparison.p_these_tasks or 0.0 for comparison, _ in tested])
    guarded = holm([p for _, p in tested])
    concluded = {
        comparison.arm: _conclude(comparison, p_adjusted, p_guarded, len(tested))
        for (comparison, _), p_adjusted, p_guarded in zip(tested, observed, guarded, strict=True)
    }
    return [concluded.get(comparison.arm, comparison) for comparison, _ in found]


def _conclude(comparison: Comparison, p_adjusted: float, p_guarded: float, family: int) -> Comparison:
    if p_guarded > ALPHA or not comparison.difference:
        return replace(comparison, p_adjusted=p_adjusted)
    generalises = comparison.p_like_these is not None and comparison.p_like_these * family <= ALPHA
    conclusion = "helps" if comparison.difference > 0 else "hurts"
    return replace(comparison, p_adjusted=p_adjusted, conclusion=conclusion, generalises=generalises)


def _compare(grid: Grid, baseline: str, arm: str) -> tuple[Comparison, float]:
    """The figures with no conclusion drawn yet, and the p that holds whatever the n/a answers would have been."""
    pairs = {task: (first, grid[arm][task]) for task, first in grid[baseline].items() if task in grid[arm]}
    strata = [Stratum(b.passed, b.graded, a.passed, a.graded) for b, a in pairs.values() if b.graded and a.graded]
    differences = [stratum.difference for stratum in strata]
    difference = round(fmean(differences), 12) + 0.0 if strata else None
    exact, t = stratified_exact(strata), paired_t(differences)

    tests, bounds = [exact], None
    if any(b.na or a.na for b, a in pairs.values()):
        worst = [Stratum(b.passed + b.na, b.graded + b.na, a.passed, a.graded + a.na) for b, a in pairs.values()]
        best = [Stratum(b.passed, b.graded + b.na, a.passed + a.na, a.graded + a.na) for b, a in pairs.values()]
        bounds = (fmean(s.difference for s in worst), fmean(s.difference for s in best))
        tests += [stratified_exact(worst), stratified_exact(best)]
    agree = all(test.direction * (difference or 0) > 0 for test in tests)

    comparison = Comparison(
        baseline=baseline,
        arm=arm,
        conclusion="inconclusive",
        tasks=len(strata),
        unpaired=tuple(task for task, (b, a) in pairs.items() if not (b.graded and a.graded)),
        difference=difference,
        interval=t.interval if t else None,
        p_these_tasks=exact.p if strata else None,
        p_adjusted=None,
        p_like_these=t.p if t else None,
        smallest_p=smallest_p((s.baseline_graded, s.arm_graded) for s in strata) if strata else None,
        bounds=bounds,
        improved=sum(value > 0 for value in differences),
        same=sum(value == 0 for value in differences),
        worse=sum(value < 0 for value in differences),
        ceiling=sum(s.baseline_passed + s.arm_passed == s.baseline_graded + s.arm_graded for s in strata),
        floor=sum(s.baseline_passed + s.arm_passed == 0 for s in strata),
        tasks_needed=tasks_needed(differences, max(abs(difference or 0), _SMALLEST_EFFECT)),
        generalises=False,
    )
    return comparison, max(test.p for test in tests) if agree else 1.0
