"""Runs one experiment after another, with one count of progress and one cap on their cost."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from critlab.errors import StopRunError
from critlab.experiments.budget import Budget
from critlab.experiments.experiment import Experiment, RunOptions
from critlab.experiments.runner import Progress
from critlab.results.run import Run
from critlab.stats.wording import dollars
from critlab.store.database import holds_run
from critlab.store.store import Store


@dataclass
class Steps:
    options: RunOptions
    expected: int
    _done: int = 0

    async def run(self, experiment: Experiment, out: Path, spent_elsewhere: float = 0.0) -> Run:
        before, cap, tell = self._done, self.options.get("max_cost"), self.options.get("on_progress")

        def on_progress(step: Progress) -> None:
            self._done, total = before + step.done, max(self.expected, before + step.total)
            if tell:
                tell(replace(step, done=self._done, total=total, spent=step.spent + spent_elsewhere))

        left = None if cap is None else max(0.0, cap - spent_elsewhere)
        try:
            return await experiment.run(out, **(self.options | RunOptions(max_cost=left, on_progress=on_progress)))
        except StopRunError as error:
            if cap is not None and spent_elsewhere:
                raise StopRunError(
                    f"{error} The search had used {dollars(spent_elsewhere)} of {dollars(cap)}."
                ) from error
            raise


def attempts_in(folder: Path) -> int:
    by_arm = Run.open(folder).grid().values() if holds_run(folder) else ()
    return sum(tally.attempts for by_task in by_arm for tally in by_task.values())


def spent_in(folder: Path) -> float:
    if not holds_run(folder):
        return 0.0
    with Store.reading(folder) as store:
        return Budget.resumed(None, store).spent
