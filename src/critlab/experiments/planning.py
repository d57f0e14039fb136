"""What running an experiment would do and cost, worked out before anything is spent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from critlab.core.answer import Answer
from critlab.core.subject import Priced
from critlab.design.arm import Arm
from critlab.design.task import Task
from critlab.experiments.budget import Payer, unpriced
from critlab.experiments.schedule import Job
from critlab.grading.panel import Member, Panel
from critlab.store.store import Store

_TYPICAL_ANSWER = Answer("word " * 400)


@dataclass(frozen=True)
class Plan:
    """What running an experiment would do."""

    attempts: int
    """The first attempts still to be made."""
    stored: int
    """Those already paid for."""
    repairs: int
    """The repairs already known to be due. Each new failure adds one."""
    cost: float | None
    """A rough estimate in dollars, grading included; None if a model has no known price."""
    differences: dict[str, list[str]]
    """For each other arm, what sets it apart from the baseline."""
    warnings: list[str]
    grades: int = 0
    """The grades still to be asked of graders that take time or money."""
    grading_cost: float | None = 0.0
    """Their part of `cost`."""
    margin: float | None = None
    """That of the run's stopping rule, if it has one. It may then take less than all this."""


class Estimate:
    """Counts calls. Each payer is priced by the mean of what it has paid, else by its own estimate of its first.

    With no stored answers, a model's own estimate assumes four characters for each input token, and 1,000 output
    tokens.
    """

    def __init__(self, store: Store | None, tasks: Mapping[str, Task], panels: Mapping[str, Panel]) -> None:
        self._store, self._tasks, self._panels = store, tasks, panels
        self._counts = Counter[Payer]()
        paid: defaultdict[Payer, list[float]] = defaultdict(list)
        for arm, cost, na_reason in store.costs() if store else ():
            paid[Payer(arm)] += [cost] if cost is not None and na_reason != "error" else []
        for grader, cost, _, _ in store.grading_costs() if store else ():
            paid[Payer(grader, True)] += [] if cost is None else [cost]
        self._prices: dict[Payer, float | None] = {payer: fmean(costs) for payer, costs in paid.items() if costs}

    def add_attempts(self, jobs: Iterable[Job]) -> int:
        count = 0
        for job in jobs:
            count += 1
            self._add(Payer(job.arm.name), job.estimate)
            for member in self._panels[job.task.id].members:
                self._add_grade(job.task, member)
        return count

    def add_stored_answers(self, cut: str, *, retry_na: bool) -> None:
        """The grades that stored answers lack."""
        if self._store is None or all(panel.is_instant for panel in self._panels.values()):
            return
        for each in self._store.ungraded(cut, na_too=retry_na):
            if (panel := self._panels.get(each.key.task)) and not each.answer.na_reason:
                for member in panel.members:
                    known = self._store.grade(each.id, panel.key(member))
                    if known is None or (retry_na and known.outcome == "n/a"):
                        self._add_grade(self._tasks[each.key.task], member)

    @property
    def grades(self) -> int:
        return sum(count for payer, count in self._counts.items() if payer.is_grader)

    def cost(self, *, grading_only: bool = False) -> float | None:
        counts = {payer: count for payer, count in self._counts.items() if payer.is_grader or not grading_only}
        costs = [count * price for payer, count in counts.items() if (price := self._prices[payer]) is not None]
        return sum(costs, 0.0) if len(costs) == len(counts) else None

    def _add_grade(self, task: Task, member: Member) -> None:
        if (grader := member.grader) and not grader.is_judge:
            self._add(Payer(member.id, True), lambda: _grade_price(task, self._panels[task.id], member))

    def _add(self, payer: Payer, estimate: Callable[[], float | None]) -> None:
        self._counts[payer] += 1
        if payer not in self._prices:
            self._prices[payer] = estimate()


def require_prices(tasks: Sequence[Task], arms: Sequence[Arm], panels: Mapping[str, Panel]) -> None:
    """A cost cap needs a price for each arm and grader that can tell beforehand."""
    for arm in arms:
        if isinstance(arm.subject, Priced) and arm.subject.estimate(tasks[0].request()) is None:
            raise unpriced(f"Arm {arm.name!r}")
    users = {member: task for task in tasks for member in panels[task.id].members}
    for member, task in users.items():
        if _grade_price(task, panels[task.id], member) is None:
            raise unpriced(f"The grader {member.name} of task {task.id!r}")


def _grade_price(task: Task, panel: Panel, member: Member) -> float | None:
    grader = member.grader
    return grader.estimate(panel.submission(task, _TYPICAL_ANSWER)) if grader and grader.is_priced else 0.0
