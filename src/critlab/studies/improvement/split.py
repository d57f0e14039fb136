"""Divides the tasks into those that the search may see, and those that are held out for the proof."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from critlab.core.digests import digest
from critlab.design.guidance import Coverage
from critlab.design.outline import Section


@dataclass(frozen=True)
class Split:
    search: tuple[str, ...]
    held_out: tuple[str, ...]

    @classmethod
    def of(cls, tasks: Sequence[str], covered: Coverage, searched: Collection[str] = ()) -> Split:
        """Halve each rule's tasks, by their ids alone. A task that a search has seen is never held out."""
        is_held = dict.fromkeys(set(searched).intersection(tasks), False)
        # The rules with the fewest tasks choose first, since they have no other way to be on both sides.
        groups = (*sorted(covered.tests.values(), key=len), *sorted(covered.tasks.values(), key=len), tasks)
        for group in (group for group in groups if len(group) > 1 or group is tasks):
            for task in sorted((task for task in group if task not in is_held), key=digest):
                sides = [is_held[other] for other in group if other in is_held]
                is_held[task] = sides.count(True) <= sides.count(False)
        return cls(tuple(t for t in tasks if not is_held[t]), tuple(t for t in tasks if is_held[t]))

    def why_untried(self, rule: Section, covered: Coverage) -> str | None:
        """A rule can go only if the search tests it, and the proof does too."""
        tests = set(covered.tests[rule.id])
        if not tests:
            return "no task singles it out" if covered.tasks[rule.id] else "no task tests it"
        if len(tests) == 1:
            return "one task tests it, and it takes two"
        if tests.isdisjoint(self.search) or tests.isdisjoint(self.held_out):
            return "its tasks are all on one side of the split"
        return None
