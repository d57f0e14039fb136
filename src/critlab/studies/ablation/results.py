"""What each part of the guidance is worth, worked out from a stored ablation alone."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from critlab.results.run import Run
from critlab.stats.comparison import Comparison, compare_slices
from critlab.stats.margins import interval_on_these_tasks
from critlab.stats.significance import ALPHA, holm, smallest_p
from critlab.stats.tallies import Grid, Tally, paired
from critlab.store.records import Attempt
from critlab.studies.ablation.halves import BLOCK, block_of, is_dealt
from critlab.studies.ablation.record import HALVES, Design, arm_without, parts_tested_by
from critlab.studies.parts import Openings, Part, without_answer

Worth = Literal["earns its place", "hurts", "no effect shown", "inconclusive", "untested"]
Reach = Literal["its tasks", "all tasks"]

_WITH, _WITHOUT = "with", "without"


@dataclass(frozen=True)
class Finding:
    """What one part is worth."""

    part: Part
    worth: Worth
    why: str
    on: Reach = "its tasks"
    """What the figures are from. A screen also tests each part on all the tasks."""
    with_it: Tally | None = None
    without_it: Tally | None = None
    comparison: Comparison | None = None
    """Of the attempts with the part, against those without it."""
    interval: tuple[float, float] | None = None
    """Of the effect: at 95% for this part alone, with the n/a at their worst for each end."""

    @property
    def effect(self) -> float | None:
        """What the part adds to the pass rate."""
        return self.comparison.difference if self.comparison else None


def findings(run: Run, cut: str | None = None) -> list[Finding]:
    """A finding for each part, in the guidance's order, corrected for the number of tests."""
    design = Design.of(run)
    made, opened = list[Attempt](), Openings({part.file for part in design.parts})
    for attempt in (run.current() if design.screen else run).attempts(cut):
        if attempt.arm in (design.arm, HALVES):
            opened.add(attempt)
        if not attempt.repair:
            made.append(without_answer(attempt))
    grids = (_screened if design.screen else _one_at_a_time)(made, design)
    compared = compare_slices(grids, _WITHOUT, run.looks())
    trials = max((attempt.trial for attempt in made), default=0)
    too_few = {
        part.id: trials_needed(part, design, len(run.tasks)) for part in hopeless(design, len(run.tasks), trials)
    }
    measured = defaultdict[str, list[Finding]](list)
    for (part, on), grid in grids.items():
        measured[part.id].append(_measured(part, on, grid, compared[part, on][0], design, too_few.get(part.id)))
    found: list[Finding] = []
    for part in design.parts:
        each = (measured[part.id] if part in design.tested else []) or [
            Finding(part, "untested", "no task concerns it")
        ]
        finding = next((one for one in each if one.worth in ("earns its place", "hurts")), each[0])
        if opened.never(part):
            finding = replace(finding, worth="inconclusive", why="no attempt opened its file")
        found.append(finding)
    return found


def hopeless(design: Design, tasks: int, trials: int) -> list[Part]:
    """The parts that so many trials could not show to matter, whatever the answers were."""
    best = [_best_p(part, design, tasks, trials) for part in design.tested]
    corrected = holm([*best, *[1.0] * (_tests(design, tasks) - len(best))])
    return [part for part, p in zip(design.tested, corrected, strict=False) if p > ALPHA]


def trials_needed(part: Part, design: Design, tasks: int) -> int:
    """The fewest trials that could show this part to matter, even if no other does."""
    return next(n for n in itertools.count(1) if _best_p(part, design, tasks, n) * _tests(design, tasks) <= ALPHA)


def _tests(design: Design, tasks: int) -> int:
    return sum(1 + (design.screen and 0 < len(part.tasks) < tasks) for part in design.tested)


def _best_p(part: Part, design: Design, tasks: int, trials: int) -> float:
    if design.screen:
        return smallest_p([(BLOCK // 2, BLOCK // 2)] * ((len(part.tasks) or tasks) * (trials // BLOCK)))
    return smallest_p([(trials, trials)] * len(part.tasks))


def _one_at_a_time(made: Sequence[Attempt], design: Design) -> dict[tuple[Part, Reach], Grid]:
    """Parts that were tested in this folder before still count, or asking for the best alone would lower its p."""
    by_arm = defaultdict[str, list[Attempt]](list)
    for attempt in made:
        by_arm[attempt.arm].append(attempt)
    earlier = parts_tested_by({arm: {each.task for each in own} for arm, own in by_arm.items()})
    return {
        (part, "its tasks"): {
            side: part.tallies(by_arm[arm], arm) for side, arm in ((_WITHOUT, arm_without(part)), (_WITH, design.arm))
        }
        for part in {part.id: part for part in (*earlier, *design.tested)}.values()
    }


def _screened(made: Sequence[Attempt], design: Design) -> dict[tuple[Part, Reach], Grid]:
    """Attempts are compared only within the block of a task that they were dealt in, which makes the test exact."""
    dealt = [attempt for attempt in made if attempt.arm == HALVES]
    every = {attempt.task for attempt in dealt}

    def grid(part: Part, tasks: Collection[str]) -> Grid:
        sides = {_WITHOUT: defaultdict[str, Tally](Tally), _WITH: defaultdict[str, Tally](Tally)}
        for each in (each for each in dealt if each.task in tasks):
            side = sides[_WITH if is_dealt(part.id, each.task, each.trial) else _WITHOUT]
            side[f"{block_of(each.trial)} {each.task}"].add(part.outcome(each.verdict))
        return sides

    grids: dict[tuple[Part, Reach], Grid] = {}
    for part in design.parts:
        if part.tasks:
            grids[part, "its tasks"] = grid(part, set(part.tasks))
        if not every.issubset(part.tasks):
            grids[part, "all tasks"] = grid(part, every)
    return grids


def _measured(part: Part, on: Reach, grid: Grid, c: Comparison, design: Design, trials_lacked: int | None) -> Finding:
    interval = interval_on_these_tasks(paired(grid, _WITHOUT, _WITH).values())
    is_within = interval is not None and max(map(abs, interval)) < design.margin

    def judged() -> tuple[Worth, str]:
        if c.conclusion == "helps":
            return "earns its place", f"{on} do worse without it"
        if c.conclusion == "hurts":
            return "hurts", f"{on} do better without it"
        if not part.tasks:
            return "untested", "no task concerns it"
        if c.difference is None:
            return "inconclusive", "no task was graded both with and without it"
        if is_within and part.id in design.doubts:
            return "inconclusive", design.doubts[part.id]
        if is_within and c.floor == c.tasks:
            return "no effect shown", "its tasks always fail, with it too: check their grader"
        if is_within:
            return "no effect shown", f"its tasks {'pass' if c.ceiling == c.tasks else 'do about as well'} without it"
        if trials_lacked:
            return "inconclusive", f"too few trials: it takes {trials_lacked}"
        if c.bounds and (c.blocked_by_na or c.bounds[1] - c.bounds[0] >= design.margin):
            return "inconclusive", "too many answers were n/a"
        return "inconclusive", "it takes more trials to tell"

    with_it, without_it = (Tally.total(grid[side].values()) for side in (_WITH, _WITHOUT))
    return Finding(part, *judged(), on, with_it, without_it, c, interval)
