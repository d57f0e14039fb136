"""What a claim is about, and the form of a quantity that it can state."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

from critlab.analysis.findings import Questions, Slice
from critlab.analysis.metrics import Metric, MetricComparison
from critlab.analysis.rates import Rate
from critlab.errors import InputError
from critlab.reports.claims.values import Number, Unit, Unknown, Value
from critlab.reports.claims.wording import Kind
from critlab.results.drafts import Drafting, drafting
from critlab.results.mechanism import Mechanism, audit_run
from critlab.results.run import Run
from critlab.results.summary import ArmSummary, Summary, summarise
from critlab.results.versus import RunComparison, compare
from critlab.stats.comparison import Comparison, Tally

_T = TypeVar("_T")
_Compared = TypeVar("_Compared", Comparison, MetricComparison)


@dataclass(eq=False)
class Figures:
    """Some runs under one cut and one baseline. Each part is computed when a claim first needs it."""

    runs: Sequence[Run]
    cut: str | None
    baseline: str | None

    def __post_init__(self) -> None:
        self.slices, self.rates, self.against = cache(self._slices), cache(self._rates), cache(self._against)

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.runs, self.cut, self.baseline)

    @cached_property
    def drafting(self) -> dict[str, Drafting]:
        return drafting(self.summary.runs, self.cut)

    @cached_property
    def audits(self) -> list[Mechanism]:
        if audits := [audit for run in self.summary.runs if (audit := audit_run(run, self.cut))]:
            return audits
        raise InputError(f"no arm of {self.runs[0].label} has guidance, so there is no record of who read it.")

    def _slices(self, by: str, metric: Metric | None) -> dict[str, Slice]:
        return {part.value: part for part in self.summary.findings.slices([by], metric)}

    def _rates(self, labels: str) -> Mapping[str, Rate]:
        return summarise(self.runs, self.cut, self.baseline, Questions(labels=labels)).rates

    def _against(self, base: str, margin: str | None) -> RunComparison:
        run, *others = self.runs
        if others or run.cut(self.cut) != run.cut():
            raise InputError("base= is compared with one run, under its current cut: leave out the others, and cut=.")
        if margin is not None and not re.fullmatch(r"0?\.\d+|0", margin):
            raise InputError(f"margin= is a fraction such as 0.03, not {margin!r}.")
        return compare(base, run, margin=None if margin is None else float(margin))


@dataclass(frozen=True)
class Scope:
    """What one claim is about."""

    figures: Figures
    arm_name: str | None
    settings: Mapping[str, str]

    @property
    def summary(self) -> Summary:
        return self.figures.summary

    def of_arm(self, by_arm: Mapping[str, _T]) -> _T:
        if self.arm_name is None:
            raise InputError(f"this quantity is an arm's: name one of {', '.join(by_arm)} before it.")
        return pick("arm", self.arm_name, by_arm)

    @property
    def arm(self) -> ArmSummary:
        return self.of_arm(self.summary.arms)

    @property
    def tally(self) -> Tally:
        if "task" in self.settings:
            return pick("task", self.settings["task"], self.of_arm(self.summary.grid))
        return self.of_arm(self._slice().arms) if "slice" in self.settings else self.arm.tally

    @property
    def comparison(self) -> Comparison | None:
        if "round" in self.settings:
            if not (rounds := {str(look.round): look for look in self.summary.findings.rounds}):
                raise InputError("the run has no stopping rule, so its comparisons have no rounds: leave round= out.")
            return self._own(pick("round", self.settings["round"], rounds).comparisons)
        return self._own(self._slice().comparisons if "slice" in self.settings else self.summary.comparisons)

    def metric_comparison(self, metric: Metric) -> MetricComparison | None:
        sliced = "slice" in self.settings
        return self._own(self._slice(metric).metric_comparisons if sliced else self.summary.findings.metrics[metric])

    def _own(self, comparisons: Sequence[_Compared]) -> _Compared | None:
        """None for the baseline itself. With two arms, the other one need not be named."""
        if self.arm_name is None and len(comparisons) == 1:
            return comparisons[0]
        return self.of_arm({self.summary.baseline: None} | {each.arm: each for each in comparisons})

    def _slice(self, metric: Metric | None = None) -> Slice:
        by, colon, value = self.settings["slice"].partition(":")
        if not colon:
            raise InputError(
                "slice= is a tag and its value, as in slice=language:de, or a check, as in slice=check:ID."
            )
        return pick(by, value, self.figures.slices(by, metric))

    @property
    def drafting(self) -> Drafting:
        return self.of_arm(self.figures.drafting)


def pick(noun: str, name: str, among: Mapping[str, _T]) -> _T:
    if name not in among:
        raise InputError(f"the run has no {noun} {name!r}; it has {', '.join(list(among)[:20])}.")
    return among[name]


def _no_kind(scope: Scope) -> Kind | None:
    return None


@dataclass(frozen=True)
class Quantity:
    meaning: str
    compute: Callable[[Scope], Value]
    kind: Callable[[Scope], Kind | None] = _no_kind
    """Whether it is a cost that was modelled, or one that was observed."""
    takes: tuple[str, ...] = ()
    """The settings that can narrow it."""


def known(value: float | None, unit: Unit) -> Value:
    return Unknown() if value is None else Number(value, unit)
