"""Every quantity that a document can claim, and how it is computed from a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from critlab.errors import InputError
from critlab.experiments.comparison import Comparison, Tally
from critlab.experiments.mechanism import audit_run
from critlab.experiments.rounds import Drafting, drafting
from critlab.experiments.run import Run
from critlab.experiments.summary import ArmSummary, Summary, summarise
from critlab.reports.claims.values import Interval, Number, Share, Unit, Unknown, Value, Word
from critlab.reports.claims.wording import Kind

if TYPE_CHECKING:
    from critlab.density.frontier import Result
    from critlab.experiments.mechanism import Mechanism

_T = TypeVar("_T")

_CONCLUSIONS = (
    ("helps", "ayuda"),
    ("hurts", "perjudica", "empeora"),
    ("inconclusive", "no concluyente", "no es concluyente", "inconcluso"),
)
_DECISIONS = (
    ("accepted", "aceptada", "aceptado"),
    ("rejected", "rechazada", "rechazado"),
    ("undecided", "sin decidir"),
    ("control",),
)
_MEASURES: dict[str, Unit] = {"seconds": "mean", "input_tokens": "mean", "output_tokens": "mean", "cost": "dollars"}


@dataclass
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

    @cached_property
    def density(self) -> dict[str, Result]:
        from critlab.density.frontier import results

        return {result.name: result for run in self.summary.runs for result in results(run, self.cut)}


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
        return _pick("arm", self.arm_name, by_arm)

    @property
    def arm(self) -> ArmSummary:
        return self.of_arm(self.summary.arms)

    @property
    def tally(self) -> Tally:
        if "task" in self.settings:
            return _pick("task", self.settings["task"], self.of_arm(self.summary.grid))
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

    @property
    def density(self) -> Result:
        return self.of_arm(self.figures.density)


def _pick(noun: str, name: str, among: Mapping[str, _T]) -> _T:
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


def _number(value: float | None, unit: Unit) -> Value:
    return Unknown() if value is None else Number(value, unit)


def _passes(tally: Tally) -> Value:
    return Share(tally.passed, tally.graded, tally.na)


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _interval(ends: tuple[float, float] | None) -> Value:
    # As in a report: a t interval can overshoot what a difference of rates can be.
    return Unknown() if ends is None else Interval(max(-1.0, ends[0]), min(1.0, ends[1]))


def _compared(meaning: str, compute: Callable[[Comparison], Value]) -> Quantity:
    return Quantity(meaning, lambda s: Unknown() if s.comparison is None else compute(s.comparison))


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
        return _number(value, unit)
    # Totals over different numbers of attempts can't be set against each other.
    comparable = kind == "modelled" or scope.arm.tally.graded == baseline.tally.graded
    ratio = _ratio(value, _cost_of(kind, measure, baseline))
    return _number(ratio - 1 if ratio is not None and comparable and scope.arm is not baseline else None, "change")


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
    return _number(scope.arm.graded.measures()[measure].mean, _MEASURES[measure])


def _audited(count: str, scope: Scope) -> Value:
    counts = [scope.of_arm(audit.arms) for audit in scope.figures.audits]
    return Share(sum(getattr(each, count) for each in counts), sum(each.attempts for each in counts))


def _score(scope: Scope) -> Value:
    if (number := scope.settings.get("round")) is None:
        return _number(scope.drafting.score.mean, "rate")
    if not number.isdecimal() or not 1 <= int(number[:9]) <= (most := scope.drafting.rounds):
        raise InputError(f"round= is from 1 to {scope.drafting.rounds} for this arm, not {number!r}.")
    return _number(scope.drafting.score_after(min(int(number), most)).mean, "rate")


def _reads(outcome: str, scope: Scope) -> Value:
    return Share(getattr(scope.density.needles, outcome), scope.density.needles.answered)


def _sent(meaning: str, figure: str, unit: Unit, *, is_cost: bool = True) -> Quantity:
    def kind(scope: Scope) -> Kind | None:
        if not is_cost or (spending := scope.density.spending) is None:
            return None
        # A saving also rests on the text's tokens, which only a hosted text control measures.
        billed = spending.billed_tokens is not None and (spending.text_measured or figure != "saving")
        return "observed" if billed else "modelled"

    return Quantity(meaning, lambda s: _number(getattr(s.density.spending, figure, None), unit), kind)


def _name(name: str, others: Iterable[str]) -> Value:
    return Word(name, [[other] for other in others])


QUANTITIES: dict[str, Quantity] = {
    "tasks": Quantity("tasks answered", lambda s: Number(len(set[str]().union(*s.summary.grid.values())), "count")),
    "cut": Quantity(
        "the cut's name", lambda s: _name(s.summary.cuts[0].name, (c.name for c in s.figures.runs[0].cuts))
    ),
    "passed": Quantity("first attempts passed, of those graded", lambda s: _passes(s.tally), takes="task"),
    "rate": Quantity("their rate", lambda s: _number(_ratio(s.tally.passed, s.tally.graded), "rate"), takes="task"),
    "failed": Quantity("first attempts failed", lambda s: Share(s.tally.failed, s.tally.graded), takes="task"),
    "na": Quantity(
        "n/a, of all first attempts", lambda s: Share(s.tally.na, s.tally.na + s.tally.graded), takes="task"
    ),
    "difference": _compared("against the baseline, in points", lambda c: _number(c.difference, "points")),
    "interval": _compared("its 95% interval", lambda c: _interval(c.interval)),
    "bounds": _compared("its worst and best case of the n/a", lambda c: _interval(c.bounds)),
    "p_these_tasks": _compared("the exact test's p", lambda c: _number(c.p_these_tasks, "p")),
    "p_adjusted": _compared("the same, with Holm's correction", lambda c: _number(c.p_adjusted, "p")),
    "p_like_these": _compared("the paired t test's p", lambda c: _number(c.p_like_these, "p")),
    "conclusion": _compared("helps, hurts or inconclusive", lambda c: Word(c.conclusion, _CONCLUSIONS)),
    "improved": _compared("tasks that improved, of those paired", lambda c: Share(c.improved, c.tasks)),
    "same": _compared("tasks that stayed the same", lambda c: Share(c.same, c.tasks)),
    "worse": _compared("tasks that got worse", lambda c: Share(c.worse, c.tasks)),
    "ceiling": _compared("tasks that always pass in both arms", lambda c: Share(c.ceiling, c.tasks)),
    "floor": _compared("tasks that always fail in both", lambda c: Share(c.floor, c.tasks)),
    "tasks_needed": _compared("about how many tasks would settle it", lambda c: _number(c.tasks_needed, "count")),
    **{f"mean.{name}": Quantity("over the graded first attempts", partial(_mean, name)) for name in _MEASURES},
    "paid": Quantity("dollars, for every attempt", lambda s: _number(s.arm.paid.cost.total, "dollars")),
    **dict(_costs("modelled", "for one success, if each retry were a fresh draw")),
    **dict(_costs("observed", "in all, with one repair of each failure")),
    "repaired": Quantity("repairs passed, of those graded", lambda s: _passes(s.arm.repairs)),
    "goals": Quantity(
        "passed at once or on repair", lambda s: Share(s.arm.tally.passed + s.arm.repairs.passed, s.arm.tally.graded)
    ),
    **{
        name: Quantity("mechanism audit, of the first attempts", partial(_audited, name))
        for name in ("opened", "lucky_passes", "failed_despite_reading", "reached_for_guidance", "left_workspace")
    },
    "score": Quantity("the mean score; with round=, of the best draft so far", _score, takes="round"),
    "drafts": Quantity("reflection: drafts an attempt", lambda s: _number(s.drafting.drafts.mean, "mean")),
    "first_drafts": Quantity("reflection: first drafts passed", lambda s: _passes(s.drafting.first_drafts)),
    "failing_approved": Quantity(
        "reflection: failing drafts that the critic approved, of those that it reviewed",
        lambda s: Share(s.drafting.failing_approved, s.drafting.failing_reviewed),
    ),
    **{
        name: Quantity("density: of the needles answered", partial(_reads, name))
        for name in ("correct", "abstained", "silent_wrong")
    },
    "silent_wrong_bound": Quantity(
        "density: the highest plausible rate", lambda s: _number(s.density.needles.silent_wrong_bound, "rate")
    ),
    "gist": Quantity("density: gist questions right", lambda s: Share(s.density.gist.correct, s.density.gist.answered)),
    "decision": Quantity("density: what the gate says", lambda s: Word(s.density.decision.status, _DECISIONS)),
    "pages": _sent("density: pages a request", "pages", "count", is_cost=False),
    "tokens": _sent("density: tokens a request", "tokens", "count"),
    "saving": _sent("density: tokens saved against the text", "saving", "rate"),
    "characters_a_token": _sent("density: characters a token", "characters_a_token", "mean"),
}
