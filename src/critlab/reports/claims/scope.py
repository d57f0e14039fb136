"""What a claim is about, and the form of a quantity that it can state."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from critlab.errors import InputError
from critlab.reports.claims.values import Number, Unit, Unknown, Value
from critlab.reports.claims.wording import Kind
from critlab.results.drafts import Drafting, drafting
from critlab.results.mechanism import Mechanism, audit_run
from critlab.results.run import Run
from critlab.results.summary import ArmSummary, Summary, summarise
from critlab.stats.comparison import Comparison, Tally

_T = TypeVar("_T")


@dataclass(eq=False)
class Figures:
    """Some runs under one cut and one baseline. Each part is computed when a claim first needs it."""

    runs: Sequence[Run]
    cut: str | None
    baseline: str | None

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
        raise InputError(f"no arm of {self.runs[0].label} has guidance, so it has no mechanism audit.")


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
        return self.arm.tally

    @property
    def comparison(self) -> Comparison | None:
        """None for the baseline itself. With two arms, the other one need not be named."""
        comparisons = self.summary.comparisons
        if self.arm_name is None and len(comparisons) == 1:
            return comparisons[0]
        return self.of_arm({self.summary.baseline: None} | {each.arm: each for each in comparisons})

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
    takes: str | None = None
    """The one setting that narrows it."""


def known(value: float | None, unit: Unit) -> Value:
    return Unknown() if value is None else Number(value, unit)
