"""Divides the tasks into those that the search may see, and those that are held out for the proof."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from critlab.core.digests import digest
from critlab.design.outline import Section
from critlab.store.records import TaskRecord
from critlab.studies.guided_arm import GuidedArm


@dataclass(frozen=True)
class Split:
    search: tuple[str, ...]
    held_out: tuple[str, ...]

    @classmethod
    def of(cls, guided: GuidedArm, searched: Collection[str] = ()) -> Split:
        """Halve each rule's tasks, before any is run. What a search has been asked, under any id, is never held out."""
        asks, covered = {task.id: question(task.record()) for task in guided.tasks}, guided.coverage
        is_held = {asks[task]: False for task in searched if task in asks}
        # The rules with the fewest tasks choose first, since they have no other way to be on both sides.
        groups = (*sorted(covered.tests.values(), key=len), *sorted(covered.tasks.values(), key=len))
        for group in (*(group for group in groups if len(group) > 1), asks):
            questions = {asks[task] for task in group}
            lead = sum(1 if is_held[each] else -1 for each in questions if each in is_held)
            for each in sorted(questions - is_held.keys()):
                is_held[each] = lead <= 0
                lead += 1 if lead <= 0 else -1
        return cls(*(tuple(task for task in asks if is_held[asks[task]] == side) for side in (False, True)))

    def why_untried(self, rule: Section, guided: GuidedArm) -> str | None:
        """A rule can go only if the search tests it, and the proof does too."""
        tests = set(guided.coverage.tests[rule.id])
        if not tests:
            return "no task singles it out" if guided.coverage.tasks[rule.id] else "no task tests it"
        if guided.leads_elsewhere(rule):
            return "it leads to other guidance"
        if len(tests) == 1:
            return "one task tests it, and it takes two"
        if tests.isdisjoint(self.search) or tests.isdisjoint(self.held_out):
            return "its tasks are all on one side of the split"
        return None


def question(task: TaskRecord) -> str:
    """A hash of what a task asks, whatever it is called and wherever it starts from."""
    return digest([task.prompt, task.data, task.history])[:16]
