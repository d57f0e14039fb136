"""An arm against the baseline, paired by task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal, TypeVar

from critlab.errors import InputError
from critlab.stats.intervals import rate_upper_bound
from critlab.stats.margins import interval_on_these_tasks
from critlab.stats.significance import ALPHA, holm, paired_t, smallest_p, stratified_exact, tasks_needed
from critlab.stats.stopping import ONE_LOOK, Looks
from critlab.stats.tallies import Grid as Grid, Pair, Tally as Tally, as_graded, at_best, at_worst, paired
from critlab.stats.wording import p_value as p_value, points as points, span

Conclusion = Literal["helps", "hurts", "inconclusive"]
Settlement = Literal["helps", "hurts", "within_margin"]

_Key = TypeVar("_Key")

# Sizing a study for a smaller effect than this would only chase noise.
_SMALLEST_EFFECT = 0.05


@dataclass(frozen=True)
class Comparison:
    """Differences are fractions, the arm's pass rate less the baseline's. What can't be computed is None.

    `generalises` holds the paired t to 5% over the number of comparisons. With the same difference on every task there
    is no t: `share_alike` is then 0.025^(1/tasks), and the result generalises if it would hold with all the remaining
    tasks going the other way. `interval` can reach past ±100 points; it is clipped where it is shown, but not in JSON.
    `sentence` quotes `tasks_needed` only for an effect that is shown on these tasks.
    """

    baseline: str
    arm: str
    conclusion: Conclusion
    """By the exact test at 5%, corrected for the number of arms, of slices and of a stopping rule's looks; and only
    if no outcome of the n/a could change it."""
    tasks: int
    """How many tasks were graded in both arms. Only those are paired."""
    unpaired: tuple[str, ...]
    difference: float | None
    """The mean over the paired tasks."""
    interval: tuple[float, float] | None
    """At 95%, for tasks like these. None with one task, or with the same difference on all."""
    p_these_tasks: float | None
    p_adjusted: float | None
    """`p_these_tasks` after Holm's correction over the arms, and over the slices if this is one."""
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
    baseline_rate: float | None = None
    """The mean over the paired tasks, like `arm_rate`."""
    arm_rate: float | None = None
    interval_these_tasks: tuple[float, float] | None = None
    """At 95% for all the arms, slices and planned looks together, with the n/a at their worst for each end."""
    na: int = 0
    """The n/a answers in the two arms."""
    blocked_by_na: bool = False
    """Whether the graded answers alone would give a conclusion."""
    share_alike: float | None = None
    """Where every task shows one difference: the least share of tasks like these that would, at 95%."""
    level: float = ALPHA
    """The `p_adjusted` that a conclusion needs. A stopping rule lowers it."""
    looks: int = 1
    """How often the result could be seen and acted on."""
    p_looks: float | None = None
    """`p_adjusted`, allowing for the looks. None for one look at a size fixed in advance."""
    margin: float | None = None
    """The stopping rule's."""
    settled: Settlement | None = None
    """Under a stopping rule, what has been shown."""
    mid_round: bool = False
    """Whether a stopping rule's last round is unfinished, so that nothing is concluded."""
    caveat: str = field(default="", compare=False)
    """What `sentence` ends with, where no report is around it to give a warning."""

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        return f"{self._finding()} {self.caveat}".strip()

    def _finding(self) -> str:
        if self.difference is None:
            retry = f" Every task has an n/a: {_RETRY}." if self.na else ""
            return f"Inconclusive: no task was graded in both {self.arm} and {self.baseline}.{retry}"
        tasks = "this task" if self.tasks == 1 else f"these {self.tasks} tasks"
        size = f"{points(self.difference)} points against {self.baseline}"
        if self.conclusion != "inconclusive":
            return f"{self.arm} {self.conclusion} on {tasks} ({size}, {self._p()}); {self._outlook()}."
        if self.settled and self.margin and self.interval_these_tasks:
            return (
                f"{self.arm} is within {100 * self.margin:g} points of {self.baseline} on {tasks} "
                f"({span(self.interval_these_tasks)}, corrected for early stopping); {self._outlook()}."
            )
        if self.blocked_by_na and self.bounds:
            return (
                f"Inconclusive only because of {self.na:,} n/a answer{'s' * (self.na > 1)}: {_RETRY}. On the graded "
                f"answers {self.arm} scores {size} on {tasks} ({self._p()}), but depending on the n/a answers it "
                f"could be {span(self.bounds)}, and the weaker end of that would not count as evidence."
            )
        if self.tasks in (self.floor, self.ceiling) and not self.na and not self.mid_round:
            outcome, fault = ("fail", "hard") if self.floor else ("pass", "easy")
            outlook = f"; {self._outlook()}" * ((self.share_alike or 0) > 0.5)
            return (
                f"Inconclusive: {self.arm} and {self.baseline} both {outcome} every trial of {tasks}, which may be too "
                f"{fault} to tell them apart{outlook}."
            )
        if not self.difference and not self.bounds and not self.mid_round and self._could_show:
            return f"Inconclusive: {self.arm} passes as often as {self.baseline} on {tasks}; {self._outlook()}."
        return f"Inconclusive: {self.arm} scores {size} on {tasks}, but {self._doubt()}; {self._outlook()}."

    @property
    def _could_show(self) -> bool:
        return self.smallest_p is not None and self.smallest_p <= self.level

    def _p(self) -> str:
        assert self.p_adjusted is not None
        plain = p_value(self.p_adjusted) + (" after correction" if self.p_adjusted != self.p_these_tasks else "")
        if self.p_looks is None:
            return plain
        corrected = f"{p_value(self.p_looks)} corrected for"
        if self.margin is not None:
            return f"{corrected} early stopping"
        if p_value(self.p_looks) == p_value(self.p_adjusted):
            return plain
        return f"{plain}, or {corrected} checking the result {self.looks} times"

    def _doubt(self) -> str:
        assert self.p_adjusted is not None and self.smallest_p is not None
        if self.mid_round:
            return "the last round of trials is unfinished"
        if self.bounds and self.bounds[0] < 0 < self.bounds[1]:
            return f"depending on the n/a answers it could be {span(self.bounds)}"
        if self.p_adjusted <= self.level:
            return "the tasks with more graded answers point the other way"
        if not self._could_show:
            return f"so few attempts could never show an effect (at best {p_value(self.smallest_p)})"
        return f"chance could explain that ({self._p()})"

    def _outlook(self) -> str:
        holds = "that holds for tasks like these too"
        if self.share_alike is not None and not self.difference:
            return f"no task differs, and at least {int(100 * self.share_alike)}% of tasks like these would not either"
        if self.share_alike is not None:
            alike = (
                f"with the same difference on every task, at least {int(100 * self.share_alike)}% of "
                f"{'them' if self.generalises else 'tasks like these'} would show it"
            )
            return f"{holds} ({alike})" if self.generalises else alike
        if self.interval is None:
            return "one task says nothing of tasks like these"
        if self.generalises:
            return f"{holds} (95% interval {span(self.interval)})"
        if self.conclusion == "inconclusive":  # There may be no effect, and then no number of tasks would show one.
            return f"for tasks like these the 95% interval is {span(self.interval)}"
        more = self.tasks_needed is not None and self.tasks_needed > self.tasks
        needed = f"about {self.tasks_needed:,} tasks" if more else "more tasks"
        return (
            f"for tasks like these it is not shown (95% interval {span(self.interval)}), "
            f"and an effect of this size would take {needed} to show"
        )


_RETRY = "add --retry-na to the `critlab run` command that made this run (in Python, retry_na=True)"


def compare_arms(grid: Grid, baseline: str, looks: Looks = ONE_LOOK) -> list[Comparison]:
    """Every other arm against the baseline, corrected as one family of tests."""
    return compare_slices({"": grid}, baseline, looks)[""]


def compare_slices(grids: Mapping[_Key, Grid], baseline: str, looks: Looks = ONE_LOOK) -> dict[_Key, list[Comparison]]:
    """The same within each of several grids, with all of them corrected as one family."""
    for grid in grids.values():
        if baseline not in grid:
            raise InputError(f"There is no arm {baseline!r} to be the baseline; the arms are {', '.join(grid)}.")
    family = {
        (name, arm): list(paired(grid, baseline, arm).items())
        for name, grid in grids.items()
        for arm in grid
        if arm != baseline
    }
    found = {key: _compare(baseline, key[1], pairs) for key, pairs in family.items()}
    tested = {key: each for key, each in found.items() if each[0].p_these_tasks is not None}
    observed = holm([comparison.p_these_tasks or 0.0 for comparison, _ in tested.values()])
    guarded = holm([p for _, p in tested.values()])
    rounds = max((tally.attempts for pairs in family.values() for _, pair in pairs for tally in pair), default=1)
    level, concluded = looks.level(rounds), dict[tuple[_Key, str], Comparison]()
    for key, p_adjusted, p_guarded in zip(tested, observed, guarded, strict=True):
        comparison = replace(
            found[key][0],
            p_adjusted=p_adjusted,
            interval_these_tasks=interval_on_these_tasks([pair for _, pair in family[key]], level / len(tested)),
            level=level,
            looks=looks.count(rounds),
            p_looks=looks.allow_for(p_adjusted, rounds),
            margin=looks.margin,
        )
        concluded[key] = (
            replace(comparison, mid_round=True) if looks.mid_round else _conclude(comparison, p_guarded, len(tested))
        )
    return {
        name: [concluded.get((name, arm), found[name, arm][0]) for arm in grid if arm != baseline]
        for name, grid in grids.items()
    }


def _conclude(c: Comparison, p_guarded: float, family: int) -> Comparison:
    assert c.p_adjusted is not None and c.interval_these_tasks is not None
    if p_guarded > c.level or not c.difference:
        within = c.margin is not None and max(map(abs, c.interval_these_tasks)) < c.margin
        blocked = bool(c.na and c.difference) and c.p_adjusted <= c.level
        return replace(c, settled="within_margin" if within else None, blocked_by_na=blocked)
    if c.share_alike is None:
        generalises = c.p_like_these is not None and c.p_like_these * family <= c.level
    else:  # Even if every task that differs from these went wholly the other way.
        unlike = rate_upper_bound(0, c.tasks, c.level / family / 2)
        generalises = (1 - unlike) * abs(c.difference) > unlike
    conclusion = "helps" if c.difference > 0 else "hurts"
    return replace(c, conclusion=conclusion, generalises=generalises, settled=None if c.margin is None else conclusion)


def _compare(baseline: str, arm: str, by_task: Sequence[tuple[str, Pair]]) -> tuple[Comparison, float]:
    """The figures with no conclusion drawn yet, and the p that holds whatever the n/a answers would have been."""
    pairs = [pair for _, pair in by_task]
    strata = as_graded(pairs)
    differences = [stratum.difference for stratum in strata]
    difference = round(fmean(differences), 12) + 0.0 if strata else None
    exact, t = stratified_exact(strata), paired_t(differences)

    tests, bounds = [exact], None
    if na := sum(b.na + a.na for b, a in pairs):
        worst, best = at_worst(pairs), at_best(pairs)
        bounds = (fmean(s.difference for s in worst), fmean(s.difference for s in best))
        tests += [stratified_exact(worst), stratified_exact(best)]
    agree = all(test.direction * (difference or 0) > 0 for test in tests)

    comparison = Comparison(
        baseline=baseline,
        arm=arm,
        conclusion="inconclusive",
        tasks=len(strata),
        unpaired=tuple(task for task, (b, a) in by_task if not (b.graded and a.graded)),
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
        baseline_rate=fmean(s.baseline_passed / s.baseline_graded for s in strata) if strata else None,
        arm_rate=fmean(s.arm_passed / s.arm_graded for s in strata) if strata else None,
        na=na,
        share_alike=1 - rate_upper_bound(0, len(strata), ALPHA / 2) if len(strata) > 1 and t is None else None,
    )
    return comparison, max(test.p for test in tests) if agree else 1.0
