"""An arm against the baseline in score, cost, tokens or seconds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, TypeVar, get_args

from critlab.core.shared_drafts import with_draft
from critlab.errors import InputError
from critlab.stats.amounts import Amounts, Effect, mean_difference, total_ratio, typical_ratio
from critlab.stats.comparison import Conclusion
from critlab.stats.significance import ALPHA, holm
from critlab.stats.wording import dollars, times
from critlab.store.records import Attempt

Metric = Literal["score", "cost", "tokens", "seconds"]
METRICS: tuple[Metric, ...] = get_args(Metric)

AmountGrid = Mapping[str, Mapping[str, Amounts]]
"""By arm, then by task."""

_Key = TypeVar("_Key")

_WORDS: dict[Metric, tuple[str, str]] = {
    "score": ("scores higher than", "scores lower than"),
    "cost": ("costs less than", "costs more than"),
    "tokens": ("uses fewer tokens than", "uses more tokens than"),
    "seconds": ("is faster than", "is slower than"),
}


@dataclass(frozen=True)
class MetricComparison:
    """Means are of one first attempt, over the paired tasks. Intervals are at 95%, for tasks like these."""

    baseline: str
    arm: str
    metric: Metric
    conclusion: Conclusion
    """`helps` is a higher score, or less of the others in total. At 5%, corrected for the arms and slices."""
    tasks: int
    unknown: int
    """The attempts with no value, such as an unpriced call. For a score, the n/a."""
    baseline_mean: float | None = None
    arm_mean: float | None = None
    difference: float | None = None
    interval: tuple[float, float] | None = None
    ratio: float | None = None
    """The arm's total over the baseline's: what the bill does. None for a score."""
    ratio_interval: tuple[float, float] | None = None
    """Rough, since a few long attempts can make up most of a total."""
    typical_ratio: float | None = None
    """The ratio of geometric means, which such attempts hardly move."""
    typical_interval: tuple[float, float] | None = None
    p: float | None = None
    """Of the ratio, or of the difference where there is none. For a score, with the n/a against it."""
    p_adjusted: float | None = None

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        if self.baseline_mean is None or self.arm_mean is None:
            return f"Inconclusive: no task has a known {self.metric} figure in both {self.arm} and {self.baseline}."
        better, worse = _WORDS[self.metric]
        claim = {
            "helps": f"{self.arm} {better} {self.baseline}",
            "hurts": f"{self.arm} {worse} {self.baseline}",
            "inconclusive": f"{self.arm} is not shown to differ from {self.baseline} in {self.metric}",
        }[self.conclusion]
        means = f"{self.amount(self.arm_mean)} against {self.amount(self.baseline_mean)} an attempt"
        typical = f"; a typical attempt, {self.typical_change}" if self.typical_change else ""
        lacking = f" {self.unknown:,} of the attempts {'have' if self.unknown > 1 else 'has'} no figure."
        return f"{claim}: {means}, {self.change}{typical}.{lacking * bool(self.unknown)}"

    @property
    def change(self) -> str:
        """The ratio, or else the difference, with its interval."""
        if self.ratio is not None:
            return _ratio_text(self.ratio, self.ratio_interval)
        if self.difference is None:
            return ""
        ends = self.interval and " to ".join(self.amount(end, signed=True) for end in self.interval)
        return self.amount(self.difference, signed=True) + (f" ({ends})" if ends else "")

    @property
    def typical_change(self) -> str:
        return "" if self.typical_ratio is None else _ratio_text(self.typical_ratio, self.typical_interval)

    def amount(self, value: float, *, signed: bool = False) -> str:
        size = abs(value)
        text = {"score": f"{size:.2f}", "cost": dollars(size), "tokens": f"{size:,.0f}", "seconds": f"{size:,.2f} s"}
        return ("−" if value < 0 else "+" * (signed and value > 0)) + text[self.metric]


def _ratio_text(ratio: float, interval: tuple[float, float] | None) -> str:
    return times(ratio) + (f" ({' to '.join(map(times, interval))})" if interval else "")


class Measurements:
    """Each metric's values, gathered from first attempts."""

    def __init__(self, arms: Sequence[str]) -> None:
        self.grids: dict[Metric, dict[str, defaultdict[str, Amounts]]] = {
            metric: {arm: defaultdict(Amounts) for arm in arms} for metric in METRICS
        }

    def add(self, task: str, attempt: Attempt) -> None:
        answer = with_draft(attempt.answer)
        usage = answer.usage
        values = {
            "cost": answer.cost,
            "tokens": usage.input_tokens + usage.output_tokens if usage else None,
            "seconds": answer.seconds,
        }
        # A quick error would flatter an arm. So would leaving out what timed out or was cut off, and that stays in.
        if answer.na_reason == "error":
            values.clear()
        values["score"] = None if attempt.verdict is None else attempt.verdict.score
        for metric, grid in self.grids.items():
            grid[attempt.arm][task].add(values.get(metric))


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric {name!r}; they are {', '.join(METRICS)}.")
    return name


def compare_metric(
    grids: Mapping[_Key, AmountGrid], metric: Metric, baseline: str, level: float = ALPHA
) -> dict[_Key, list[MetricComparison]]:
    """In each slice, every other arm against the baseline, all corrected as one family of tests."""
    found = {
        (name, arm): _compare(grid, metric, baseline, arm)
        for name, grid in grids.items()
        for arm in grid
        if arm != baseline
    }
    tested = {key: each.p for key, each in found.items() if each.p is not None}
    for key, p in zip(tested, holm(list(tested.values())), strict=True):
        rose = (found[key].difference or 0) > 0
        conclusion = "inconclusive" if p > level else "helps" if rose == (metric == "score") else "hurts"
        found[key] = replace(found[key], p_adjusted=p, conclusion=conclusion)
    return {name: [found[name, arm] for arm in grid if arm != baseline] for name, grid in grids.items()}


def _compare(grid: AmountGrid, metric: Metric, baseline: str, arm: str) -> MetricComparison:
    attempted = [(first, grid[arm][task]) for task, first in grid[baseline].items() if task in grid[arm]]
    pairs = [(b, a) for b, a in attempted if b.count and a.count]
    unknown = sum(b.unknown + a.unknown for b, a in attempted)
    found = MetricComparison(baseline, arm, metric, "inconclusive", len(pairs), unknown)
    if not pairs:
        return found
    difference = mean_difference([a.mean - b.mean for b, a in pairs], bounded=metric == "score")
    found = replace(
        found,
        baseline_mean=fmean(b.mean for b, _ in pairs),
        arm_mean=fmean(a.mean for _, a in pairs),
        difference=difference.value,
        interval=difference.interval,
        p=difference.p,
    )
    if metric == "score":
        return replace(found, p=_p_whatever_the_na(attempted, difference)) if unknown else found
    if total := total_ratio(pairs):
        found = replace(found, ratio=total.value, ratio_interval=total.interval, p=total.p)
    if typical := typical_ratio(pairs):
        found = replace(found, typical_ratio=typical.value, typical_interval=typical.interval)
    return found


def _p_whatever_the_na(pairs: Sequence[tuple[Amounts, Amounts]], seen: Effect) -> float | None:
    """With every n/a scored 0 in the arm that is ahead, and 1 in the other."""

    def mean(amounts: Amounts, *, ahead: bool) -> float:
        return (amounts.total + (0 if ahead else amounts.unknown)) / (amounts.count + amounts.unknown)

    worst = mean_difference([mean(a, ahead=seen.value > 0) - mean(b, ahead=seen.value <= 0) for b, a in pairs])
    if seen.p is None or worst.p is None:
        return None
    return max(seen.p, worst.p) if worst.value * seen.value > 0 else 1.0
