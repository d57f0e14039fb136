"""An arm's pass rate, corrected for its grader's errors by labels on a random sample.

It warns of rows that are missing, blank or from another run, of a run that has grown since the sample was drawn, and of
labelled answers whose verdicts are too unlike the rest. Besides a sheet or a mapping, the labels can be a table with
the columns `task`, `arm`, `trial` and `label`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from critlab.analysis.sheets import Labels, place_of
from critlab.stats.comparison import Comparison
from critlab.stats.correction import FEWEST_TASKS, Unit, corrected_mean, difference_of
from critlab.stats.significance import Stratum, stratified_exact
from critlab.stats.wording import points, span
from critlab.store.records import Attempt

FEW_LABELS = 20
"""With fewer in an arm, a report warns."""
# A random sample is this unlike the rest once in a thousand times.
_SUSPICIOUS_P = 0.001

_Units = Mapping[tuple[str, int], Unit]
"""One arm's graded answers, by task and trial."""


@dataclass(frozen=True)
class Rate:
    """Rates and differences are fractions of the graded first attempts. Intervals are at 95%, for tasks like these."""

    arm: str
    estimate: float | None = None
    """The rate that labels on every answer would give. With no labels asked for, the grader's own."""
    interval: tuple[float, float] | None = None
    raw: float | None = None
    """The grader's own rate."""
    raw_interval: tuple[float, float] | None = None
    labels: int = 0
    labels_alone: float | None = None
    """The rate among the labelled answers."""
    labels_alone_interval: tuple[float, float] | None = None
    agreement: float | None = None
    """The share of the labelled answers on which the grader agrees."""
    false_passes: int = 0
    false_fails: int = 0
    baseline: str | None = None
    """What the differences are from; None for the baseline itself."""
    difference: float | None = None
    """Corrected, like `estimate`, over the trials that were graded in both arms."""
    difference_interval: tuple[float, float] | None = None
    raw_difference: float | None = None
    warnings: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """The result in plain words."""
        if self.estimate is None:
            return f"{self.arm} has no {'graded' if self.raw is None else 'labelled'} answer to take a rate from."
        rate = f"{self.arm} passes {self.estimate:.1%}"
        if self.interval:
            rate += f" ({self.interval[0]:.1%} to {self.interval[1]:.1%})"
        if self.difference is not None:
            rate += f", {points(self.difference)} points against {self.baseline}"
            rate += f" ({span(self.difference_interval)})" if self.difference_interval else ""
        if not self.labels:
            return f"{rate}."
        raw = f"{self.raw:.1%}" + ("" if self.raw_difference is None else f" and {points(self.raw_difference)}")
        return f"Corrected by {self.labels:,} label{'s' * (self.labels > 1)}, {rate}; the grader alone says {raw}."


def rates(attempts: Iterable[Attempt], arms: Sequence[str], baseline: str, labels: Labels | None) -> dict[str, Rate]:
    """Each arm is corrected by its own labels: a grader can err differently on another arm's answers."""
    units: dict[str, dict[tuple[str, int], Unit]] = {arm: {} for arm in arms}
    for each in attempts:
        if not each.repair and each.verdict is not None and each.verdict.outcome != "n/a":
            passed = each.verdict.outcome == "pass"
            label = labels.passed.get(place_of(each)) if labels else passed
            units[each.arm][each.task, each.trial] = Unit(each.task, passed, label)
    found: dict[str, Rate] = {}
    for arm in arms:
        rate = _rate(arm, [*units[arm].values()], labels)
        found[arm] = rate if arm == baseline else _against(rate, baseline, units[baseline], units[arm])
    return found


def unconfirmed(comparisons: Sequence[Comparison], corrected: Mapping[str, Rate]) -> Iterator[str]:
    """A warning for each conclusion that the corrected difference does not support."""
    for each in comparisons:
        ends = corrected[each.arm].difference_interval if corrected else None
        if ends and {"helps": ends[0] <= 0, "hurts": ends[1] >= 0}.get(each.conclusion):
            yield (
                f"That {each.arm} {each.conclusion} is the grader's word. The labels don't confirm it: corrected, the "
                f"difference is {span(ends)} points."
            )


def _rate(arm: str, units: Sequence[Unit], labels: Labels | None) -> Rate:
    raw = corrected_mean([unit._replace(label=unit.graded) for unit in units], use_grader=False)
    if raw is None:
        return Rate(arm)
    rate = Rate(arm, raw=raw.value, raw_interval=raw.interval(0, 1))
    if labels is None:
        return replace(rate, estimate=rate.raw, interval=rate.raw_interval)
    labelled = [unit for unit in units if unit.label is not None]
    rate = replace(rate, warnings=(*labels.warnings, *_doubts(arm, units, labelled, labels)))
    corrected, alone = corrected_mean(units), corrected_mean(units, use_grader=False)
    if corrected is None or alone is None:
        return rate
    return replace(
        rate,
        estimate=corrected.within(0, 1),
        interval=corrected.interval(0, 1),
        labels=len(labelled),
        labels_alone=alone.value,
        labels_alone_interval=alone.interval(0, 1),
        agreement=fmean(unit.graded == unit.label for unit in labelled),
        false_passes=sum(1 for unit in labelled if unit.graded and not unit.label),
        false_fails=sum(1 for unit in labelled if unit.label and not unit.graded),
    )


def _against(rate: Rate, baseline: str, first: _Units, second: _Units) -> Rate:
    if not (places := [place for place in first if place in second]):
        return replace(rate, baseline=baseline)
    rate = replace(rate, baseline=baseline, raw_difference=fmean(second[at].graded - first[at].graded for at in places))
    before, after = (corrected_mean([units[at] for at in places]) for units in (first, second))
    if before is None or after is None:
        return rate
    estimate = difference_of(before, after)
    return replace(rate, difference=estimate.within(-1, 1), difference_interval=estimate.interval(-1, 1))


def _doubts(arm: str, units: Sequence[Unit], labelled: Sequence[Unit], labels: Labels) -> Iterator[str]:
    if len(labelled) < min(FEW_LABELS, len(units)):
        yield (
            f"Too few labels: arm {arm} has {len(labelled)}, and a correction can't be trusted with under "
            f"{FEW_LABELS}. Label 50 for each arm."
        )
    elif len({unit.task for unit in labelled}) < FEWEST_TASKS:
        yield f"Arm {arm} has labels on fewer than {FEWEST_TASKS} tasks, which gives no interval."
    if unused := sum(name == arm for _, name, _ in labels.passed) - len(labelled):
        yield f"{unused:,} of arm {arm}'s labels are on answers that the grader left n/a, and are not used."
    seen, passed = sum(int(unit.graded) for unit in labelled), sum(int(unit.graded) for unit in units)
    if stratified_exact([Stratum(passed - seen, len(units) - len(labelled), seen, len(labelled))]).p < _SUSPICIOUS_P:
        yield (
            f"The labelled answers of arm {arm} don't look like a random sample: the grader passes {seen} of those "
            f"{len(labelled)}, and {passed / len(units):.0%} of all. Draw one with `critlab label --sample`."
        )
