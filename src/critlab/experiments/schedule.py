"""Which attempts a run still needs, in the order in which to make them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from critlab.core.subject import Priced, Request
from critlab.design.arm import Arm
from critlab.design.guidance import hide_paths
from critlab.design.task import Task
from critlab.store.records import Key
from critlab.store.store import Latest, Store
from critlab.subjects.workspaces.workspace import Workspace, Workspaces


class Job(NamedTuple):
    key: Key
    task: Task
    arm: Arm
    request: Request

    @property
    def workspace(self) -> Workspace | None:
        """The files that the subject starts from."""
        workspaces = getattr(self.arm.subject, "workspaces", None)
        return workspaces.of(self.request) if isinstance(workspaces, Workspaces) else self.request.workspace

    def estimate(self) -> float | None:
        """Dollars, where the subject can tell beforehand."""
        subject = self.arm.subject
        return subject.estimate(self.request) if isinstance(subject, Priced) else None


@dataclass(frozen=True)
class Schedule:
    tasks: Sequence[Task]
    arms: Sequence[Arm]
    trials: int
    store: Store | None
    """None where nothing has been run yet."""
    cut: str
    retry_na: bool
    outage: Collection[tuple[object, ...]] = ()
    """The keys of attempts to make again in any case."""
    first_trial: int = 1

    def first_attempts(self) -> Iterator[Job]:
        is_new = self.store is None or not any(self.store.answered())
        for task, arm, trial in self._places():
            latest = None if is_new else self._latest(task, arm, trial, repair=False)
            if key := self._due(Key(task.id, arm.name, trial), latest):
                yield Job(key, task, arm, task.request(trial))

    def repairs(self) -> Iterator[Job]:
        """One more attempt for each that failed. An n/a is no mistake to be put right, and gets none."""
        for task, arm, trial in self._places():
            first = self._latest(task, arm, trial, repair=False)
            if self.store is None or first is None or first.outcome != "fail":
                continue
            if key := self._due(Key(task.id, arm.name, trial, True), self._latest(task, arm, trial, repair=True)):
                clue = task.clue and hide_paths(task.clue, self._guidance)
                yield Job(key, task, arm, task.request(trial, self.store.answer(first.id).text, clue))

    def _places(self) -> Iterator[tuple[Task, Arm, int]]:
        """Arms take turns at going first, so that neither a provider's drift nor an early stop favours one."""
        for trial in range(self.first_trial, self.trials + 1):
            for index, task in enumerate(self.tasks):
                first = (index + trial - 1) % len(self.arms)
                yield from ((task, arm, trial) for arm in (*self.arms[first:], *self.arms[:first]) if arm.runs(task))

    def _latest(self, task: Task, arm: Arm, trial: int, *, repair: bool) -> Latest | None:
        return self.store.latest(self.cut, task.id, arm.name, trial, repair) if self.store else None

    def _due(self, key: Key, latest: Latest | None) -> Key | None:
        if latest is None:
            return key
        # After a grader's error the answer is there, and only the grader is asked again.
        no_answer = latest.na_reason or latest.reason == "empty"
        is_due = (self.retry_na and no_answer) or key._replace(retry=latest.retry) in self.outage
        return key._replace(retry=latest.retry + 1) if is_due else None

    @cached_property
    def _guidance(self) -> set[str]:
        return {path for arm in self.arms for path in arm.record().facets.get("guidance", ())}
