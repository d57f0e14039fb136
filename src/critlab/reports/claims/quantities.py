"""Every quantity that a document can claim, and how it is computed from a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from critlab.errors import InputError
from critlab.reports.claims import decisions, drafts
from critlab.reports.claims.decisions import CONCLUSIONS, ranging
from critlab.reports.claims.scope import Quantity, Scope, known
from critlab.reports.claims.values import Number, Share, Unit, Unknown, Value, Word
from critlab.reports.claims.wording import Kind
from critlab.reports.sections import all_sections
from critlab.results.summary import ArmSummary
from critlab.stats.comparison import Comparison, Tally

_SETTLEMENTS = (*CONCLUSIONS[:2], ("within the margin", "dentro del margen"), ("not settled", "sin resolver"))
_MEASURES: dict[str, Unit] = {"seconds": "mean", "input_tokens": "mean", "output_tokens": "mean", "cost": "dollars"}
_CONTACT = {
    "opened": "read the guidance",
    "lucky_passes": "passed without reading it",
    "failed_despite_reading": "failed after reading it",
    "reached_for_guidance": "looked for another arm's guidance",
    "left_workspace": "looked outside the workspace",
}


def _passes(tally: Tally) -> Value:
    return Share(tally.passed, tally.graded, tally.na)


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _compared(meaning: str, compute: Callable[[Comparison], Value]) -> Quantity:
    return Quantity(
        meaning, lambda s: Unknown() if s.comparison is None else compute(s.comparison), takes=("slice", "round")
    )


def _settled(comparison: Comparison) -> Value:
    if comparison.margin is None:
        raise InputError("the run has no stopping rule: claim its conclusion.")
    return Word((comparison.settled or "not settled").replace("_", " the "), _SETTLEMENTS)


def _cost_of(kind: Kind, measure: str, arm: ArmSummary) -> float | None:
    return (arm.modelled() if kind == "modelled" else arm.observed())[measure]


def _cost(kind: Kind, measure: str, unit: Unit, scope: Scope, *, change: bool) -> Value:
    summary = scope.summary
    if kind == "observed" and not summary.has_repairs:
        raise InputError(
            "the run has no repairs, so nothing was observed: claim a modelled cost, or run with --repair."
        )
    value, baseline = _cost_of(kind, measure, scope.arm), summary.arms[summary.baseline]
    if not change:
        return known(value, unit)
    # Totals over different numbers of attempts can't be set against each other.
    comparable = kind == "modelled" or scope.arm.tally.graded == baseline.tally.graded
    ratio = _ratio(value, _cost_of(kind, measure, baseline))
    return known(ratio - 1 if ratio is not None and comparable and scope.arm is not baseline else None, "change")


def _costs(kind: Kind, meaning: str) -> Iterable[tuple[str, Quantity]]:
    units: dict[str, Unit] = {"attempts": "mean" if kind == "modelled" else "count", **_MEASURES}
    for measure, unit in units.items():
        compute = partial(_cost, kind, measure, unit)
        yield f"{kind}.{measure}", Quantity(meaning, partial(compute, change=False), lambda s: kind)
        yield (
            f"{kind}.{measure}.change",
            Quantity("the same, relative to the baseline's", partial(compute, change=True), lambda s: kind),
        )


def _mean(measure: str, scope: Scope) -> Value:
    return known(scope.arm.graded.measures()[measure].mean, _MEASURES[measure])


def _audited(count: str, scope: Scope) -> Value:
    counts = [scope.of_arm(audit.arms) for audit in scope.figures.audits]
    return Share(sum(getattr(each, count) for each in counts), sum(each.attempts for each in counts))


def _score(scope: Scope) -> Value:
    if (number := scope.settings.get("round")) is None:
        return known(scope.drafting.score.mean, "rate")
    if not number.isdecimal() or not 1 <= int(number[:9]) <= (most := scope.drafting.rounds):
        raise InputError(f"round= is from 1 to {scope.drafting.rounds} for this arm, not {number!r}.")
    return known(scope.drafting.score_after(min(int(number), most)).mean, "rate")


def _name(name: str, others: Iterable[str]) -> Value:
    return Word(name, [[other] for other in others])


QUANTITIES: dict[str, Quantity] = {
    "tasks": Quantity("tasks answered", lambda s: Number(len(set[str]().union(*s.summary.grid.values())), "count")),
    "cut": Quantity(
        "the cut's name", lambda s: _name(s.summary.cuts[0].name, (c.name for c in s.figures.runs[0].cuts))
    ),
    "passed": Quantity("first attempts passed, of those graded", lambda s: _passes(s.tally), takes=("task", "slice")),
    "rate": Quantity(
        "their rate", lambda s: known(_ratio(s.tally.passed, s.tally.graded), "rate"), takes=("task", "slice")
    ),
    "failed": Quantity(
        "first attempts failed", lambda s: Share(s.tally.failed, s.tally.graded), takes=("task", "slice")
    ),
    "na": Quantity(
        "n/a, of all first attempts", lambda s: Share(s.tally.na, s.tally.na + s.tally.graded), takes=("task", "slice")
    ),
    "difference": _compared("against the baseline, in points", lambda c: known(c.difference, "points")),
    "interval": _compared("its 95% interval", lambda c: ranging(c.interval)),
    "bounds": _compared("its worst and best case of the n/a", lambda c: ranging(c.bounds)),
    "p_these_tasks": _compared("the exact test's p", lambda c: known(c.p_these_tasks, "p")),
    "p_adjusted": _compared("the same, with Holm's correction", lambda c: known(c.p_adjusted, "p")),
    "p_like_these": _compared("the paired t test's p", lambda c: known(c.p_like_these, "p")),
    "conclusion": _compared("helps, hurts or inconclusive", lambda c: Word(c.conclusion, CONCLUSIONS)),
    "improved": _compared("tasks that improved, of those paired", lambda c: Share(c.improved, c.tasks)),
    "same": _compared("tasks that stayed the same", lambda c: Share(c.same, c.tasks)),
    "worse": _compared("tasks that got worse", lambda c: Share(c.worse, c.tasks)),
    "ceiling": _compared("tasks that always pass in both arms", lambda c: Share(c.ceiling, c.tasks)),
    "floor": _compared("tasks that always fail in both", lambda c: Share(c.floor, c.tasks)),
    "tasks_needed": _compared(
        "about how many tasks would show this difference", lambda c: known(c.tasks_needed, "count")
    ),
    "interval_these_tasks": _compared("the interval on these tasks", lambda c: ranging(c.interval_these_tasks)),
    "looks": _compared(
        "how many times the result could be checked as the run grew", lambda c: Number(c.looks, "count")
    ),
    "p_looks": _compared("the exact test's p, corrected for those checks", lambda c: known(c.p_looks, "p")),
    "settled": _compared("helps, hurts, within the margin or not settled", _settled),
    **decisions.QUANTITIES,
    **{f"mean.{name}": Quantity("over the graded first attempts", partial(_mean, name)) for name in _MEASURES},
    "paid": Quantity("dollars, for every attempt", lambda s: known(s.arm.paid.cost.total, "dollars")),
    **dict(_costs("modelled", "for one success, if each retry were a fresh draw")),
    **dict(_costs("observed", "in all, with one repair of each failure")),
    "repaired": Quantity("repairs passed, of those graded", lambda s: _passes(s.arm.repairs)),
    "goals": Quantity(
        "passed at once or on repair", lambda s: Share(s.arm.tally.passed + s.arm.repairs.passed, s.arm.tally.graded)
    ),
    **{name: Quantity(f"first attempts that {did}", partial(_audited, name)) for name, did in _CONTACT.items()},
    "score": Quantity("the mean score; with round=, of the best draft so far", _score, takes=("round",)),
    "drafts": Quantity("reflection: drafts an attempt", lambda s: known(s.drafting.drafts.mean, "mean")),
    "first_drafts": Quantity("reflection: first drafts passed", lambda s: _passes(s.drafting.first_drafts)),
    **drafts.QUANTITIES,
    **{name: quantity for section in all_sections() for name, quantity in section.quantities().items()},
}
