"""Ablation: take out one section of the guidance at a time, and see what changes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from critlab.design import cutting, guidance
from critlab.design.arm import Arm
from critlab.design.guidance import Section
from critlab.errors import InputError
from critlab.experiments import resuming
from critlab.experiments.experiment import Experiment, Plan
from critlab.grading.cuts import cut_to_extend
from critlab.grading.panel import panels_of
from critlab.results.mechanism import Auditor
from critlab.results.run import Run
from critlab.stats.comparison import Comparison, Tally, compare_arms
from critlab.stats.significance import ALPHA, holm, smallest_p
from critlab.store.database import holds_run
from critlab.store.records import Attempt, Key
from critlab.store.store import Store
from critlab.subjects.choose import WorkspaceSubject

Worth = Literal["earns its place", "hurts", "no effect shown", "inconclusive", "untested"]

_KIND = "ablation"
# A gap this wide that fails the test shows that the sample is too small, not that the section is idle.
_WIDE_GAP = 0.2


@dataclass(frozen=True)
class Removal:
    """One section, and the tasks that are run without it."""

    section: Section
    tasks: tuple[str, ...]

    @property
    def arm(self) -> str:
        return f"without {self.section.id}"


@dataclass(frozen=True)
class SectionResult:
    removal: Removal
    worth: Worth
    why: str
    with_it: Tally | None = None
    without_it: Tally | None = None
    comparison: Comparison | None = None
    """Of the arm without the section, against the arm with it."""

    @property
    def effect(self) -> float | None:
        """What the section adds to the pass rate."""
        difference = self.comparison.difference if self.comparison else None
        return None if difference is None else 0.0 - difference


@dataclass(frozen=True)
class Ablation:
    """An experiment whose baseline has all the guidance, and whose other arms each lack one section."""

    experiment: Experiment
    removals: tuple[Removal, ...]
    """Every section that was asked about, those that no task covers included."""

    @classmethod
    def of(
        cls, source: Experiment, *, arm: str | None = None, sections: Sequence[str] = (), all_tasks: bool = False
    ) -> Ablation:
        """Ablate the guidance of one of an experiment's arms: every section, or those that `sections` names."""
        full, subject = _guided_arm(source, arm)
        tasks = [task for task in source.tasks if full.runs(task)]
        covered = guidance.coverage(tasks, subject.workspaces.all())
        chosen = {rule.within for name in sections for rule in guidance.named(name, covered.rules, "--section")}
        ids = {id(space): {section.id for section in guidance.sections(space)} for space in subject.workspaces.all()}
        present = {task.id: ids[id(subject.workspaces.for_data(task.data))] for task in tasks}
        removals: list[Removal] = []
        for section in covered.sections:
            if not chosen or section.id in chosen:
                concerned = present if all_tasks else covered.tasks[section.id]
                removals.append(Removal(section, tuple(task for task in concerned if section.id in present[task])))

        needed = {task for removal in removals for task in removal.tasks}
        if not needed:
            example = removals[0].section.id if removals else "CLAUDE.md#testing"
            raise InputError(
                "No task concerns any of these sections, so there is nothing to run. "
                f"Give tasks their sections, as in `sections: [{example}]`, or use --all-tasks."
            )
        arms = [Arm(full.name, subject, version=full.version)]
        for removal in filter(lambda removal: removal.tasks, removals):
            lacking = subject.workspaces.edited(lambda space, id=removal.section.id: cutting.without(space, id))
            arms.append(
                Arm(removal.arm, replace(subject, workspaces=lacking), version=full.version, tasks=removal.tasks)
            )
        experiment = replace(
            source,
            tasks=[task for task in tasks if task.id in needed],
            arms=arms,
            baseline=full.name,
            left_for_later=[*source.left_for_later, *(task.id for task in source.tasks if task.id not in needed)],
            notes={**source.notes, "kind": _KIND},
        )
        return cls(experiment, tuple(removals))

    @property
    def full(self) -> Arm:
        return self.experiment.arms[0]

    @property
    def tested(self) -> list[Removal]:
        return [removal for removal in self.removals if removal.tasks]

    def hopeless(self) -> list[Removal]:
        """The sections that could not be shown to matter with this many trials, whatever the answers were."""
        best = holm([_best_p(removal, self.experiment.trials) for removal in self.tested])
        return [removal for removal, p in zip(self.tested, best, strict=True) if p > ALPHA]

    def trials_needed(self, removal: Removal) -> int:
        """The fewest trials that could show this section to matter, even if no other does."""
        return next(n for n in itertools.count(1) if _best_p(removal, n) * len(self.tested) <= ALPHA)

    def folder(self, out: Path) -> Path:
        """Where the ablation is stored. Inside an A/B run, its arms would change that run's corrected figures."""
        is_taken = holds_run(out) and Run.open(out).about.notes.get("kind") != _KIND
        return out / _KIND if is_taken else out

    def plan(self, out: Path, *, retry_na: bool = False) -> Plan:
        """The work that is left, once the answers in `out` are reused. Nothing is spent or written."""
        plan = self.experiment.plan(self.folder(out), retry_na=retry_na)
        reused = sum(not (retry_na and attempt.answer.na_reason) for attempt in self._reusable(out))
        left = plan.attempts - reused
        cost = plan.cost and plan.cost * left / plan.attempts
        return replace(plan, attempts=left, stored=plan.stored + reused, cost=cost)

    def reuse(self, out: Path) -> None:
        """Copy in the answers that the A/B run in `out` has already paid for."""
        if attempts := list(self._reusable(out, transcripts=True)):
            tasks, arms = [task.record() for task in self.experiment.tasks], [self.full.record()]
            with Store.writing(self.folder(out)) as store, Store.reading(out) as source:
                resuming.check_unchanged(store, tasks, arms, self.experiment.left_for_later)
                store.put_tasks(tasks)
                store.put_arms(arms)
                for attempt in attempts:
                    if not store.has(key := Key(attempt.task, attempt.arm, attempt.trial)):
                        stored, _ = store.add_answer(key, attempt.answer, attempt.created)
                        for grade in source.grades(attempt.key):
                            store.add_grade(stored, grade)

    def results(self, run: Run) -> list[SectionResult]:
        """What each section is worth, corrected for the number of sections tested."""
        with Store.reading(run.path) as store:
            cut = cut_to_extend(store, panels_of(self.experiment.tasks))
        stored = run.grid(cut.name if cut else None)
        grid = {r.arm: {task: stored[r.arm].get(task, Tally()) for task in r.tasks} for r in self.tested}
        grid[self.full.name] = stored[self.full.name]
        comparisons = {comparison.arm: comparison for comparison in compare_arms(grid, self.full.name)}
        unseen = self._unseen(run)
        results: list[SectionResult] = []
        for removal in self.removals:
            if not removal.tasks:
                results.append(SectionResult(removal, "untested", "no task concerns it"))
                continue
            comparison = comparisons[removal.arm]
            worth, why = self._worth(removal, comparison)
            if all((task, removal.section.file) in unseen for task in removal.tasks):
                worth, why = "inconclusive", "no attempt opened its file"
            with_it, without_it = (
                Tally.total(grid[arm].get(task, Tally()) for task in removal.tasks)
                for arm in (self.full.name, removal.arm)
            )
            results.append(SectionResult(removal, worth, why, with_it, without_it, comparison))
        return results

    def _worth(self, removal: Removal, comparison: Comparison) -> tuple[Worth, str]:
        if comparison.conclusion == "hurts":
            return "earns its place", "its tasks do worse without it"
        if comparison.conclusion == "helps":
            return "hurts", "its tasks do better without it"
        if comparison.difference is None or comparison.smallest_p is None or comparison.p_these_tasks is None:
            return "inconclusive", "no task was graded both with and without it"
        if comparison.smallest_p * len(self.tested) > ALPHA:
            needed = self.trials_needed(removal)
            too_few = needed > self.experiment.trials
            return "inconclusive", f"too few trials: it takes {needed}" if too_few else "too many answers were n/a"
        if comparison.bounds and max(map(abs, comparison.bounds)) >= _WIDE_GAP > abs(comparison.difference):
            return "inconclusive", "the n/a answers could hide an effect"
        if abs(comparison.difference) >= _WIDE_GAP or comparison.p_these_tasks <= ALPHA:
            return "inconclusive", "a gap that more trials would settle"
        if comparison.ceiling == comparison.tasks:
            return "no effect shown", "its tasks pass without it too"
        if comparison.floor == comparison.tasks:
            return "no effect shown", "its tasks fail with it too"
        return "no effect shown", "about as many pass without it"

    def _unseen(self, run: Run) -> set[tuple[str, str]]:
        """Each task and guidance file of which it is known that no attempt with all the guidance opened it."""
        files = frozenset(removal.section.file for removal in self.removals)
        unseen = set(itertools.product((task.id for task in self.experiment.tasks), files))
        auditors = {file: Auditor(frozenset([file])) for file in files}
        for attempt in run.attempts():
            if attempt.arm == self.full.name:
                opened = (file for file in files if auditors[file].contact(attempt.answer).opened != "no")
                unseen.difference_update((attempt.task, file) for file in opened)
        return unseen

    def _reusable(self, out: Path, *, transcripts: bool = False) -> Iterator[Attempt]:
        """The full arm's first attempts that the A/B run has, and the ablation lacks."""
        folder = self.folder(out)
        if folder == out:
            return
        with Store.reading(out) as store:
            resuming.check_unchanged(
                store,
                [task.record() for task in self.experiment.tasks],
                [self.full.record()],
                self.experiment.left_for_later,
            )
        trials = range(1, self.experiment.trials + 1)
        wanted = {(task.id, self.full.name, trial) for task in self.experiment.tasks for trial in trials}
        if holds_run(folder):
            wanted -= {(attempt.task, attempt.arm, attempt.trial) for attempt in Run.open(folder).attempts()}
        for attempt in Run.open(out).attempts(transcripts=transcripts):
            if not attempt.repair and (attempt.task, attempt.arm, attempt.trial) in wanted:
                yield attempt


def _guided_arm(experiment: Experiment, name: str | None) -> tuple[Arm, WorkspaceSubject]:
    guided = {
        arm.name: (arm, arm.subject)
        for arm in experiment.arms
        if isinstance(arm.subject, WorkspaceSubject) and any(space.guidance for space in arm.subject.workspaces.all())
    }
    if not guided:
        raise InputError(
            "No arm has `guidance`, so there is nothing to ablate. `critlab init` writes a suite with some."
        )
    if name is None and len(guided) == 1:
        return next(iter(guided.values()))
    if name not in guided:
        problem = "Several arms have guidance" if name is None else f"There is no arm {name!r} with guidance"
        raise InputError(f"{problem}: choose with --arm, from {', '.join(guided)}.")
    return guided[name]


def _best_p(removal: Removal, trials: int) -> float:
    return smallest_p([(trials, trials)] * len(removal.tasks))
