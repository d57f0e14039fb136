"""The quantities of other outcomes, corrected rates, and one run against another."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from critlab.analysis.metrics import METRICS, Metric, MetricComparison
from critlab.analysis.rates import Rate
from critlab.errors import InputError
from critlab.reports.claims.scope import Quantity, Scope, known, pick
from critlab.reports.claims.values import Interval, Number, Share, Unit, Unknown, Value, Word
from critlab.results.versus import ArmChange

CONCLUSIONS = (
    ("helps", "ayuda"),
    ("hurts", "perjudica", "empeora"),
    ("inconclusive", "no concluyente", "no es concluyente", "inconcluso"),
)
_GATES = (("not worse", "no es peor"), ("worse", "peor"), ("undecided", "sin decidir"))


def ranging(ends: tuple[float, float] | None, unit: Unit = "points") -> Value:
    if ends is None:
        return Unknown()
    # As in a report: a t interval can overshoot what a difference of rates can be.
    return Interval(max(-1.0, ends[0]), min(1.0, ends[1])) if unit == "points" else Interval(*ends, unit)


def _change(ratio: float | None) -> Value:
    return known(None if ratio is None else ratio - 1, "change")


def _changes(ratios: tuple[float, float] | None) -> Value:
    return ranging(ratios and (ratios[0] - 1, ratios[1] - 1), "change")


def _measured(metric: Metric) -> Iterator[tuple[str, Quantity]]:
    def quantity(meaning: str, compute: Callable[[MetricComparison], Value]) -> Quantity:
        def of(scope: Scope) -> Value:
            found = scope.metric_comparison(metric)
            return Unknown() if found is None else compute(found)

        return Quantity(meaning, of, takes=("slice",))

    yield f"{metric}.conclusion", quantity("helps, hurts or inconclusive", lambda c: Word(c.conclusion, CONCLUSIONS))
    if metric == "score":
        yield "score.difference", quantity("in mean score, from 0 to 1", lambda c: known(c.difference, "mean"))
        yield "score.interval", quantity("its 95% interval", lambda c: ranging(c.interval, "mean"))
        return
    yield f"{metric}.change", quantity("in the total, paired by task", lambda c: _change(c.ratio))
    yield f"{metric}.interval", quantity("its 95% interval, in percent", lambda c: _changes(c.ratio_interval))
    yield f"{metric}.typical", quantity("the change in a typical attempt", lambda c: _change(c.typical_ratio))
    yield f"{metric}.typical_interval", quantity("its 95% interval", lambda c: _changes(c.typical_interval))


def _corrected(meaning: str, compute: Callable[[Rate], Value]) -> Quantity:
    def of(scope: Scope) -> Value:
        if "labels" not in scope.settings:
            raise InputError("this quantity needs labels: name their file with labels=FILE.")
        rates = scope.figures.rates(scope.settings["labels"])
        return compute(
            rates[scope.summary.baseline] if scope.arm_name is None and len(rates) == 1 else scope.of_arm(rates)
        )

    return Quantity(meaning, of)


def _gated(meaning: str, compute: Callable[[ArmChange], Value]) -> Quantity:
    def of(scope: Scope) -> Value:
        if "base" not in scope.settings:
            raise InputError("this quantity compares two runs: name the other one with base=FOLDER.")
        arms = scope.figures.against(scope.settings["base"], scope.settings.get("margin")).arms
        return compute(arms[0] if scope.arm_name is None else pick("arm", scope.arm_name, {a.arm: a for a in arms}))

    return Quantity(meaning, of)


def _gate(change: ArmChange) -> Value:
    if change.gate is None:
        raise InputError("a gate needs its margin: add margin=0.03, or whichever was used.")
    return Word(change.gate.replace("_", " "), _GATES)


QUANTITIES: dict[str, Quantity] = {
    **{name: quantity for metric in METRICS for name, quantity in _measured(metric)},
    "labels": _corrected("with labels=: the arm's answers that are labelled", lambda r: Number(r.labels, "count")),
    "agreement": _corrected(
        "those on which the grader agrees", lambda r: Share(r.labels - r.false_passes - r.false_fails, r.labels)
    ),
    "corrected.rate": _corrected("the pass rate, corrected by them", lambda r: known(r.estimate, "rate")),
    "corrected.interval": _corrected("its 95% interval, in percent", lambda r: ranging(r.interval, "rate")),
    "corrected.difference": _corrected("against the baseline, in points", lambda r: known(r.difference, "points")),
    "corrected.difference_interval": _corrected("its 95% interval", lambda r: ranging(r.difference_interval)),
    "gate": _gated("with base= and margin=: not worse, worse or undecided", _gate),
    "gate.difference": _gated("from the base run, in points", lambda a: known(a.comparison.difference, "points")),
    "gate.interval": _gated("its interval on these tasks", lambda a: ranging(a.interval)),
    "gate.broke": _gated("tasks that broke, of those paired", lambda a: Share(len(a.broke), len(a.tasks))),
}
