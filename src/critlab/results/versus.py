"""Two runs, paired by task and never pooled: is the new one no worse?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from critlab.analysis.findings import Findings
from critlab.analysis.metrics import Metric, MetricComparison
from critlab.design.differences import arm_differences, some
from critlab.errors import InputError
from critlab.results.pooling import critic_warnings, first_copy
from critlab.results.run import Run
from critlab.stats.comparison import Comparison
from critlab.stats.margins import MOST_TRIALS, Gate, check_margin, gate_of, interval_on_these_tasks, trials_to_decide
from critlab.stats.significance import ALPHA
from critlab.stats.stopping import ONE_LOOK, unplanned_factor
from critlab.stats.tallies import Pair, Tally, as_graded, paired
from critlab.stats.wording import points, span

BASE, NEW = "base", "new"
_SEVERITY: dict[Gate | None, int] = {"worse": 0, "undecided": 1, "not_worse": 2, None: 2}


class TaskChange(NamedTuple):
    task: str
    base: Tally
    new: Tally

    @property
    def difference(self) -> float:
        return self.new.passed / self.new.graded - self.base.passed / self.base.graded


@dataclass(frozen=True)
class ArmChange:
    """One arm in the new run against one in the base run."""

    arm: str
    base_arm: str
    gate: Gate | None
    """None with no margin."""
    sentence: str
    interval: tuple[float, float] | None
    """Of the difference on these tasks, at 95% or more. Each end takes the n/a and the absent tasks at their worst."""
    trials_needed: int | None
    """If it is undecided, about how many trials of each task in both runs would decide it."""
    comparison: Comparison
    """What a report would say if the two were arms called `base` and `new`."""
    metrics: dict[Metric, MetricComparison]
    tasks: list[TaskChange]
    """Those graded in both runs, the largest fall first."""
    absent: list[str]
    """The base's tasks that the new run lacks, or asks with another prompt."""
    changes: list[str]
    """What differs in the arm's set-up."""

    @property
    def broke(self) -> list[str]:
        """The tasks whose pass rate fell by 50 points or more."""
        return [each.task for each in self.tasks if each.difference <= -0.5 + 1e-9]


@dataclass(frozen=True)
class RunComparison:
    """A new run against a base run. `gate`, `difference` and `interval` are those of the arm that did worst."""

    base: str
    new: str
    margin: float | None
    arms: list[ArmChange]
    """The worst first."""
    warnings: list[str]

    @property
    def gate(self) -> Gate | None:
        return self.arms[0].gate

    @property
    def difference(self) -> float | None:
        return self.arms[0].comparison.difference

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.arms[0].interval

    @property
    def broke(self) -> list[str]:
        """The tasks whose pass rate fell by 50 points or more, in any arm."""
        return list(dict.fromkeys(task for arm in self.arms for task in arm.broke))

    @property
    def sentence(self) -> str:
        return " ".join(arm.sentence for arm in self.arms)


def compare(
    base: Run | str | PathLike[str],
    new: Run | str | PathLike[str],
    *,
    margin: float | None = None,
    arm: str | None = None,
    base_arm: str | None = None,
    shared_tasks: bool = False,
) -> RunComparison:
    """Pair two runs by task. With a margin, `gate` is `not_worse`, `worse` or `undecided`.

    Args:
        base: A run, its folder or an export of it.
        new: The run that is held against it.
        margin: The fall in pass rate that can be accepted: 0.03 is 3 points.
        arm: The new run's arm. Left out, it is the only one, or else each that both runs have.
        base_arm: The base run's arm, if it has another name.
        shared_tasks: Leave out the base's tasks that the new run lacks. Otherwise they count as n/a.

    Example:
        assert critlab.compare("runs/main", "runs/pr", margin=0.03).gate == "not_worse"
    """
    if margin is not None:
        check_margin(margin)
    base, new = ((run if isinstance(run, Run) else Run.open(run)).current() for run in (base, new))
    names = _arms_to_pair(base, new, base_arm, arm)
    if Path(base.label).resolve() == Path(new.label).resolve() and any(first == second for first, second in names):
        raise InputError(f"{new.label} is given as both runs. Name two runs, or two arms with --base-arm and --arm.")
    pairing = _Pairing(base, new, margin, len(names), shared_tasks)
    arms = [pairing.change(*each) for each in names]
    arms.sort(key=lambda each: (_SEVERITY[each.gate], each.comparison.difference or 0))
    warnings = [*pairing.warnings(arms), *(() if arm or base_arm else _unpaired_arms(base, new, names))]
    return RunComparison(base.label, new.label, margin, arms, warnings)


def _arms_to_pair(base: Run, new: Run, base_arm: str | None, arm: str | None) -> list[tuple[str, str]]:
    old, now = ([each.name for each in run.arms] for run in (base, new))
    if arm is None and base_arm is None and (shared := [(name, name) for name in now if name in old]):
        return shared
    base_arm, arm = base_arm or (old[0] if len(old) == 1 else arm), arm or (now[0] if len(now) == 1 else base_arm)
    for run, name, known, option in ((new, arm, now, "--arm"), (base, base_arm, old, "--base-arm")):
        if name not in known:
            cause = "The runs share no arm's name" if name is None else f"{run.label} has no arm {name!r}"
            raise InputError(f"{cause}. Give {option} one of the arms of {run.label}: {', '.join(known)}.")
    return [(str(base_arm), str(arm))]


def _unpaired_arms(base: Run, new: Run, names: Sequence[tuple[str, str]]) -> Iterator[str]:
    for run, used in zip((base, new), zip(*names, strict=True), strict=True):
        if left := [each.name for each in run.arms if each.name not in used]:
            yield f"Not compared, since only {run.label} has such an arm: {some(left)}."


class _Pairing:
    def __init__(self, base: Run, new: Run, margin: float | None, arms: int, shared_tasks: bool) -> None:
        self.base, self.new, self.margin, self.arms, self.shared_tasks = base, new, margin, arms, shared_tasks
        before = {task.id: task for task in base.tasks}
        both = [(before[task.id], task) for task in new.tasks if task.id in before]
        # An import may not know the prompt.
        self.reworded = {
            b.id for a, b in both if a.prompt and b.prompt and (a.prompt, a.history) != (b.prompt, b.history)
        }
        self.shared = [(a, b) for a, b in both if b.id not in self.reworded]
        if not self.shared:
            raise InputError(
                f"{base.label} and {new.label} share no task with the same id and prompt. Run one suite for both."
            )
        self.unfinished = [run for run in (base, new) if run.missing() or run.has_unfinished_cut]
        self.looks = new.looks().raises + 1

    def change(self, base_arm: str, arm: str) -> ArmChange:
        findings = Findings([BASE, NEW], BASE, {}, ONE_LOOK)
        for side, run, name in ((BASE, self.base, base_arm), (NEW, self.new, arm)):
            for each in run.attempts():
                if each.arm == name and not each.repair and not (side == NEW and each.task in self.reworded):
                    findings.add(each.task, replace(each, arm=side))
        pairs, [comparison] = paired(findings.grid, BASE, NEW), findings.comparisons
        absent = {task: tally for task, tally in findings.grid[BASE].items() if task not in pairs}
        counted = [] if self.shared_tasks else [(tally, Tally(na=tally.attempts)) for tally in absent.values()]
        interval = interval_on_these_tasks([*pairs.values(), *counted], self._level(self.looks))
        gate, needed, advice = None, None, ""
        if self.margin is not None:
            gate = "undecided" if self.unfinished else gate_of(interval, self.margin)
            if gate == "undecided":
                needed, advice = self._advice([*pairs.values()], len(counted), self.margin)
        graded = [TaskChange(task, *pair) for task, pair in pairs.items() if all(tally.graded for tally in pair)]
        records = [next(a for a in run.arms if a.name == n) for run, n in ((self.base, base_arm), (self.new, arm))]
        return ArmChange(
            arm=arm,
            base_arm=base_arm,
            gate=gate,
            sentence=self._sentence(arm, comparison, interval, gate) + advice,
            interval=interval,
            trials_needed=needed,
            comparison=comparison,
            metrics={name: found[0] for name, found in findings.metrics.items()},
            tasks=sorted(graded, key=lambda each: (round(each.difference, 9), each.task)),
            absent=[*absent],
            changes=arm_differences(*records),
        )

    def warnings(self, arms: Sequence[ArmChange]) -> Iterator[str]:
        base, new = self.base, self.new
        yield from (f"{run.label} is incomplete. Run its command again to resume." for run in self.unfinished)
        if any(arm.arm == arm.base_arm for arm in arms) and first_copy([base, new]):
            yield (
                f"{new.label} holds answers that {base.label} has too, so those can show no change: one began as a "
                "copy or an export of the other. To test a change, run it into a new folder."
            )
        fate = "They are left out." if self.shared_tasks else "They count as n/a."
        if self.reworded:
            yield f"These tasks have another prompt in {new.label}: {some(sorted(self.reworded))}. {fate}"
        if absent := sorted({task for arm in arms for task in arm.absent} - self.reworded):
            yield f"{new.label} has no answer to these tasks of {base.label}: {some(absent)}. {fate}"
        if added := sorted({task.id for task in new.tasks} - {task.id for task in base.tasks}):
            yield f"Not compared, since only {new.label} has these tasks: {some(added)}."
        before, after = base.cut().judges, new.cut().judges
        if other := [
            a.id
            for a, b in self.shared
            if (before.get(a.id), a.expected_output) != (after.get(a.id), b.expected_output)
        ]:
            yield (
                f"The runs grade these tasks with different graders: {some(other)}. A difference may be the graders'. "
                f"Regrade {base.label} with the new suite."
            )
        yield from critic_warnings([base, new])
        if self.looks > 1:
            yield (
                f"More attempts were added to {new.label} after its result could be seen, so the interval is widened "
                f"for checking the result {self.looks} times."
            )

    def _level(self, looks: int) -> float:
        return ALPHA / self.arms / (unplanned_factor(looks) if looks > 1 else 1)

    def _advice(self, pairs: Sequence[Pair], absent: int, margin: float) -> tuple[int | None, str]:
        if self.unfinished:
            return None, f" Resume {' and '.join(run.label for run in self.unfinished)} first."
        advice = ""
        if absent:
            advice += (
                f" The new run lacks {absent:,} of the base's tasks, which counts against it: run them, or leave them "
                "out with --shared-tasks."
            )
        if na := sum(b.na + a.na for b, a in pairs):
            advice += f" The n/a answers ({na:,}) count against it: repeat `critlab run` with --retry-na."
        graded = [(replace(b, na=0), replace(a, na=0)) for b, a in pairs if b.graded and a.graded]
        if (
            not as_graded(pairs)
            or gate_of(interval_on_these_tasks(graded, self._level(self.looks)), margin) != "undecided"
        ):
            return None, advice
        if needed := trials_to_decide(pairs, margin, self._level(self.looks + 1)):
            return needed, f"{advice} About {needed:,} trials of each task in both runs would probably decide it."
        return None, f"{advice} It is so near the margin that {MOST_TRIALS:,} trials of each task might not decide it."

    def _sentence(self, arm: str, c: Comparison, interval: tuple[float, float] | None, gate: Gate | None) -> str:
        if gate is None or self.margin is None:
            return f"{arm}: {c.sentence}" if self.arms > 1 else c.sentence
        start = {"not_worse": "Not worse", "worse": "Worse", "undecided": "Undecided"}[gate]
        if c.difference is None or interval is None:
            return f"{start}: no task was graded for {arm} in both runs."
        margin = f"the margin of {100 * self.margin:g} points"
        verdict = {
            "not_worse": f"Any fall is within {margin}.",
            "worse": f"The fall is larger than {margin}.",
            "undecided": f"A fall larger than {margin} is neither shown nor ruled out.",
        }[gate]
        return (
            f"{start}: {arm} goes from {c.baseline_rate:.1%} to {c.arm_rate:.1%} on {c.tasks:,} "
            f"task{'s' * (c.tasks > 1)}, {points(c.difference)} points ({span(interval)}). {verdict}"
        )
