"""Sets an ablation up: the parts that it tests, its arms and its plan."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from critlab.design import guidance
from critlab.design.arm import Arm
from critlab.design.outline import Section
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment, Plan, narrowed
from critlab.experiments.resuming import check_unchanged
from critlab.stats.margins import check_margin
from critlab.store.database import holds_run
from critlab.store.store import Store
from critlab.studies.ablation.folders import sharing
from critlab.studies.ablation.halves import BLOCK, Halves
from critlab.studies.ablation.record import DEFAULT_MARGIN, HALVES, Design, arm_without
from critlab.studies.ablation.results import trials_needed
from critlab.studies.guided_arm import GuidedArm

# Enough to find a part that adds 20 points everywhere, among a dozen.
_SCREEN_ATTEMPTS = 500
_MOST_TRIALS = 20


@dataclass(frozen=True)
class Ablation:
    """An experiment that lacks one part of the guidance in each arm, or a random half of them in each attempt."""

    experiment: Experiment
    design: Design
    warnings: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        source: Experiment,
        *,
        arm: str | None = None,
        sections: Sequence[str] = (),
        all_tasks: bool = False,
        rules: bool = False,
        screen: bool = False,
        margin: float = DEFAULT_MARGIN,
    ) -> Ablation:
        """Ablate the guidance of one of an experiment's arms: all of it, or what `sections` names."""
        check_margin(margin)
        guided = GuidedArm.of(source, arm)
        chosen = _chosen(guided.coverage, sections, rules=rules)
        parts = [guided.part(each, _tasks_of(each, guided, all_tasks)) for each in chosen]
        doubts = {each.id: why for each in chosen if (why := _doubt(each, guided.coverage, all_tasks))}
        design = Design(
            guided.arm.name, (*parts,), "rule" if rules else "section", screen, margin, doubts, guided.texts
        )
        if not design.tested:
            raise InputError(
                f"No task concerns any of these {design.unit}s, so there is nothing to run. Give tasks their sections, "
                f"as in `sections: [{parts[0].id if parts else 'CLAUDE.md#testing'}]`, or use --all-tasks."
            )
        needed, trials = {task for part in parts for task in part.tasks}, source.trials
        if screen:
            needed, trials = {task.id for task in guided.tasks}, BLOCK * math.ceil(trials / BLOCK)
            dealt = replace(guided.workspaces, variation=Halves(tuple(part.id for part in parts)), as_named=None)
            arms = [guided.among(dealt, HALVES)]
        else:
            lacking = (guided.without([part.id], arm_without(part), part.tasks) for part in design.tested)
            arms = [guided.among(guided.workspaces, guided.arm.name), *lacking]
        notes = {**source.notes, **design.as_notes()}
        experiment = narrowed(source, needed, arms=arms, trials=trials, baseline=arms[0].name, notes=notes)
        return cls(experiment, design, guided.coverage.warnings)

    @property
    def full(self) -> Arm:
        return self.experiment.arms[0]

    def with_enough_trials(self) -> Ablation:
        """The default size of a screen, which needs many more trials of a task than a suite has."""
        tasks = len(self.experiment.tasks)
        needed = max(trials_needed(part, self.design, tasks) for part in self.design.parts)
        trials = min(_MOST_TRIALS, max(needed, BLOCK * (_SCREEN_ATTEMPTS // (BLOCK * tasks))))
        return replace(self, experiment=replace(self.experiment, trials=max(trials, self.experiment.trials)))

    def beside(self, out: Path, folder: Path) -> Ablation:
        """The ablation for `folder`, with the answers that `out` has. A run there must be of the same guidance."""
        experiment = self.experiment
        if folder != out and not self.design.screen and holds_run(out):
            with Store.reading(out) as store:
                tasks = [task.record() for task in experiment.tasks]
                check_unchanged(store, tasks, [self.full.record()], experiment.left_for_later)
        return replace(self, experiment=sharing(experiment, out, folder))

    def plan(self, folder: Path, *, retry_na: bool = False) -> Plan:
        plan = self.experiment.plan(folder, retry_na=retry_na)
        return replace(plan, warnings=[*plan.warnings, *self.warnings])


def _chosen(covered: guidance.Coverage, names: Sequence[str], *, rules: bool) -> list[Section]:
    meant = [rule for name in names for rule in guidance.named(name, covered.rules, "--section")]
    ids = {rule.id if rules else rule.within for rule in meant}
    return [each for each in (covered.rules if rules else covered.sections) if not names or each.id in ids]


def _tasks_of(part: Section, guided: GuidedArm, all_tasks: bool) -> Iterator[str]:
    """The tasks that concern a part, less those with a fixture that lacks it."""
    for task in guided.tasks:
        if all_tasks or task.id in guided.coverage.tasks[part.id]:
            workspace = guided.workspaces.for_data(task.data)
            if part.file in workspace.guidance and part.text in (workspace.text(part.file) or ""):
                yield task.id


def _doubt(part: Section, covered: guidance.Coverage, all_tasks: bool) -> str | None:
    rules = covered.rules_of(part)
    untested = [rule for rule in rules if not covered.tests[rule.id]]
    if not untested or (all_tasks and len(rules) == 1):
        return None
    if len(rules) == 1:
        return "no task singles it out"
    return f"no task singles out {'any' if untested == rules else len(untested)} of its {len(rules)} rules"
