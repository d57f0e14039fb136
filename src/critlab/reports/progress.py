"""A run's progress on standard error: a bar in a terminal, and a line now and then anywhere else."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import contextmanager

from rich import progress as rich

from critlab.experiments.runner import Progress
from critlab.reports.figures import dollars
from critlab.reports.terminal import console

_SECONDS_BETWEEN_LINES = 5
_REMEMBERED_ARRIVALS = 2000


@contextmanager
def showing_progress() -> Generator[Callable[[Progress], None]]:
    display = _Display()
    try:
        yield display.update
    finally:
        display.close()


class _Display:
    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bar: rich.Progress | None = None
        self._arrivals = deque[float](maxlen=_REMEMBERED_ARRIVALS)
        self._printed = 0.0
        self._na = 0

    def update(self, progress: Progress) -> None:
        now = time.monotonic()
        self._arrivals.append(now)
        if (attempt := progress.attempt) and attempt.verdict is not None and attempt.verdict.outcome == "n/a":
            self._na += 1
        status = f"{progress.done}/{progress.total} attempts, {self._na} n/a, {dollars(progress.spent)} spent"
        if max(1, min(progress.total // 10, 20)) <= progress.done < progress.total:
            # The pace of the later half: first attempts also pay for caches that the rest find filled.
            recent = len(self._arrivals) // 2
            left = (now - self._arrivals[-1 - recent]) / recent * (progress.total - progress.done)
            status += f", about {left / 60:.0f} min left" if left >= 90 else f", about {left:.0f} s left"
        if self._console.is_terminal:
            bar = self._bar or self._start_bar()
            bar.update(bar.task_ids[0], completed=progress.done, total=progress.total, description=status)
        elif progress.done == progress.total or now - self._printed >= _SECONDS_BETWEEN_LINES:
            self._printed = now
            self._console.print(status)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _start_bar(self) -> rich.Progress:
        """Not before the first attempt, since a model's download draws a bar of its own."""
        columns = (rich.SpinnerColumn(), rich.BarColumn(20), rich.TimeElapsedColumn(), "{task.description}")
        # Redirecting is what keeps results above the bar; results bound for a file must not come along.
        self._bar = rich.Progress(*columns, console=self._console, redirect_stdout=console().is_terminal)
        self._bar.add_task("")
        self._bar.start()
        return self._bar
