"""Runs an experiment a round at a time until it is settled, and keeps the record of its looks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from critlab.analysis.rounds import looks_of
from critlab.errors import InputError
from critlab.experiments.schedule import Schedule
from critlab.stats.comparison import compare_arms
from critlab.stats.significance import ALPHA, smallest_p
from critlab.stats.stopping import ONE_LOOK, Looks, Settled
from critlab.stats.tallies import Tally
from critlab.store.records import Stop, now
from critlab.store.store import Store


def check_rule(until: Settled | None, arms: int, store: Store | None) -> None:
    if until is None:
        return
    if not isinstance(cast(object, until), Settled):
        raise InputError(f"`until` is a stopping rule, such as critlab.Settled(margin=0.03); got {until!r}.")
    if arms < 2:
        raise InputError("With one arm there is no comparison to settle. Add an arm, or run a fixed number of trials.")
    if store and (stored := looks_of(store.stops()).margin) not in (None, until.margin):
        raise InputError(
            f"{store.folder} was begun with a margin of {stored:g}, and a rule that changes after a look proves "
            "nothing. Resume it with that margin, or run into another folder."
        )


@dataclass(frozen=True)
class Rounds:
    """A schedule under the run's stopping rule, if it has one. A round is one trial of every task in every arm."""

    schedule: Schedule
    baseline: str
    until: Settled | None
    """The rule that is given now. One that is stored applies in any case."""

    @property
    def looks(self) -> Looks:
        stored = looks_of(store.stops()) if (store := self.schedule.store) else ONE_LOOK
        if self.until and stored.cap is None:
            return replace(stored, cap=max(self.schedule.trials, self._reached()), margin=self.until.margin)
        return stored

    def at_most(self) -> Schedule:
        """All that running it could do, as far as can be told beforehand."""
        so_far = replace(self.schedule, trials=min(self._reached(), self.schedule.trials))
        if self.looks.cap and so_far.trials and not any(so_far.first_attempts()) and self._is_settled():
            return so_far
        return self.schedule

    def warnings(self) -> Iterator[str]:
        if len(self.schedule.arms) > 1 and self._is_raised():
            yield (
                "This makes the run larger after its result could be seen, which raises the chance of a false "
                "verdict. The report will say so, and allow for it."
            )
        if (cap := self.looks.cap) and cap < self.at_most().trials:
            yield f"The stopping rule planned for {cap} rounds. Later ones need much stronger evidence to settle."

    def record(self) -> None:
        """Store the plan, the rule, and that the run is being made larger, before any attempt is made."""
        store, looks = self._store, self.looks
        if self._is_raised():
            store.add_stop(Stop("raised", self.schedule.trials, created=now()))
        if looks.cap and looks_of(store.stops()).cap is None:
            store.add_stop(Stop("rule", looks.cap, looks.margin, now()))
        self._plan(self.schedule.trials)
        store.commit()

    def __iter__(self) -> Iterator[Schedule]:
        """Each part is to be made and graded whole before the next is asked for."""
        if self.looks.cap is None:
            yield self.schedule
            return
        # Resuming finishes the round that was begun; the looks before it have been taken.
        start = max(1, min(self._reached(), self.schedule.trials))
        for trial in range(start, self.schedule.trials + 1):
            yield replace(self.schedule, first_trial=1 if trial == start else trial, trials=trial)
            if self._is_settled():
                self._plan(trial)
                return

    @property
    def _store(self) -> Store:
        assert self.schedule.store is not None
        return self.schedule.store

    def _places(self) -> Iterator[tuple[str, str]]:
        return ((task.id, arm.name) for task in self.schedule.tasks for arm in self.schedule.arms if arm.runs(task))

    def _plan(self, trials: int) -> None:
        self._store.put_plan((task, arm, trials) for task, arm in self._places())

    def _reached(self) -> int:
        return self.schedule.store.last_trial() if self.schedule.store else 0

    def _is_settled(self) -> bool:
        grid: dict[str, dict[str, Tally]] = {arm.name: {} for arm in self.schedule.arms}
        running = set(grid)
        for task, arm, outcome, count in self._store.outcomes(self.schedule.cut):
            grid.setdefault(arm, {}).setdefault(task, Tally()).add(outcome, count)
        return all(each.settled for each in compare_arms(grid, self.baseline, self.looks) if each.arm in running)

    def _is_raised(self) -> bool:
        """Whether an arm that has answers is to get more than was planned for it."""
        if (store := self.schedule.store) is None:
            return False
        made = Counter[tuple[str, str]]()
        for task, arm, _, count in store.outcomes(self.schedule.cut):
            made[task, arm] += count
        planned, begun = {(task, arm): trials for task, arm, trials in store.plan()}, {arm for _, arm in made}
        sizes = {max(planned.get(place, 0), made[place]) for place in self._places() if place[1] in begun}
        if looks_of(store.stops()).cap is None and any(0 < size < self.schedule.trials for size in sizes):
            return True
        # Trying a task or two before the rest is no look: so few attempts can't show an effect.
        trials = {task: count for (task, _), count in made.items()}
        return 0 in sizes and smallest_p((count, count) for count in trials.values()) <= ALPHA
