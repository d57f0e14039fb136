"""Which attempts a run still needs, in the order in which to make them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from critlab.core.shared_drafts import is_draft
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
    draft: int | None = None
    """The stored answer that it starts from."""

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

    def first_attempts(self, arms: Collection[str] | None = None) -> Iterator[Job]:
        is_new = self.store is None or not any(self.store.answered())
        for task, arm, trial in self._places():
            if arms is not None and arm.name not in arms:
                continue
            latest = None if is_new else self._latest(task, arm.name, trial, repair=False)
            draft = self._latest(task, arm.starts_from, trial, repair=False) if arm.starts_from else None
            key = self._due(Key(task.id, arm.name, trial), latest)
            if latest and latest.na_reason and draft and draft.id > latest.id:  # It had no draft, and now has.
                key = Key(task.id, arm.name, trial, retry=latest.retry + 1)
            if key and not (latest and self._is_shared(arm, latest)):
                yield Job(key, task, arm, task.request(trial), draft.id if draft else None)

    def stages(self) -> list[Callable[[], Iterator[Job]]]:
        """The first attempts: those of arms that start from another's draft come once all the drafts are stored."""
        later = {arm.name for arm in self.arms if arm.starts_from}
        stages = ({arm.name for arm in self.arms} - later, later)
        return [partial(self.first_attempts, arms) for arms in stages if arms]

    def repairs(self) -> Iterator[Job]:
        """One more attempt for each that failed. An n/a is no mistake to be put right, and gets none."""
        for task, arm, trial in self._places():
            first = self._latest(task, arm.name, trial, repair=False)
            if self.store is None or first is None or first.outcome != "fail":
                continue
            if key := self._due(Key(task.id, arm.name, trial, True), self._latest(task, arm.name, trial, repair=True)):
                clue = task.clue and hide_paths(task.clue, self._guidance)
                yield Job(key, task, arm, task.request(trial, self.store.answer(first.id).text, clue))

    def _places(self) -> Iterator[tuple[Task, Arm, int]]:
        """Arms take turns at going first, so that neither a provider's drift nor an early stop favours one."""
        for trial in range(self.first_trial, self.trials + 1):
            for index, task in enumerate(self.tasks):
                first = (index + trial - 1) % len(self.arms)
                yield from ((task, arm, trial) for arm in (*self.arms[first:], *self.arms[:first]) if arm.runs(task))

    def _latest(self, task: Task, arm: str, trial: int, *, repair: bool) -> Latest | None:
        return self.store.latest(self.cut, task.id, arm, trial, repair) if self.store else None

    def _is_shared(self, arm: Arm, latest: Latest) -> bool:
        """A draft that others go on from is not asked for again, even if it was cut off: they would lose their pair."""
        is_source = any(other.starts_from == arm.name for other in self.arms)
        return is_source and self.store is not None and is_draft(self.store.answer(latest.id))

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
