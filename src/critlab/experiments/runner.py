"""Makes attempts concurrently, and stores each answer before anything else is done with it."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from critlab.core.answer import Answer
from critlab.design.arm import Arm
from critlab.errors import RateLimitError, StopRunError
from critlab.experiments.budget import Budget
from critlab.experiments.executor import Executor
from critlab.experiments.schedule import Job
from critlab.experiments.spans import Grader, Trace
from critlab.store.records import Attempt, now
from critlab.store.store import Store

BACKOFF_SECONDS = (1.0, 2.0, 4.0, 8.0, 16.0)
_LONGEST_WAIT_SECONDS = 300
_GRACE_SECONDS = 10
_SYNC_SECONDS = 0.1

Worker = asyncio.Task[None]


@dataclass(frozen=True, slots=True)
class Progress:
    """Where a run stands."""

    done: int
    total: int
    """What this invocation has to make. It grows when the repairs begin."""
    spent: float
    """The dollars known to be spent on the whole run."""
    attempt: Attempt | None = None
    """The attempt that has just been stored and graded; None before the first."""


@dataclass
class Runner:
    store: Store
    cut: str
    budget: Budget
    executor: Executor
    trace: Trace
    timeout: float | None
    stop_arm: Callable[[Attempt], bool] | None
    on_progress: Callable[[Progress], None] | None
    stopped_arms: set[str] = field(default_factory=set[str])
    _done: int = 0
    _total: int = 0
    _commits: int = 0
    _paused_until: float = 0.0
    _stopping: bool = False

    async def run(self, jobs: Callable[[], Iterator[Job]]) -> None:
        """Make every attempt, or raise what stopped that. Jobs are drawn one at a time, so memory stays flat."""
        count, arms = 0, dict[str, Arm]()
        for job in jobs():
            if job.arm.name not in self.stopped_arms:
                count += 1
                arms[job.arm.name] = job.arm
        if not count:
            return
        await self.executor.prepare(arms.values())
        self._total += count
        self._report_progress(None)
        queue = jobs()
        workers = [asyncio.create_task(self._work(queue)) for _ in range(min(count, self.executor.concurrency))]
        try:
            done, running = await self._supervise(workers)
            if running:  # What is in flight is being paid for, so it gets a moment to arrive.
                await asyncio.wait(running, timeout=_GRACE_SECONDS)
            for worker in done:
                worker.result()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            self.store.commit()
            self.store.sync()

    async def _supervise(self, workers: list[Worker]) -> tuple[set[Worker], set[Worker]]:
        """Wait until all are done or one has failed, taking what they store to the disk meanwhile."""
        synced = self._commits
        while True:
            done, running = await asyncio.wait(workers, timeout=_SYNC_SECONDS, return_when=asyncio.FIRST_EXCEPTION)
            if not running or any(worker.exception() for worker in done):
                return done, running
            self.store.commit()
            if synced != self._commits:
                synced = self._commits
                await asyncio.to_thread(self.store.sync)

    async def _work(self, queue: Iterator[Job]) -> None:
        try:
            for job in queue:
                if job.arm.name not in self.stopped_arms:
                    with self.trace(job) as grade:
                        await self._attempt(job, grade)
                if self._stopping:
                    return
        except Exception:
            self._stopping = True
            raise

    async def _attempt(self, job: Job, grade: Grader) -> None:
        arm = job.arm
        await self.budget.reserve(arm.name, job.estimate)
        try:
            if (answer := await self._ask_with_retries(job)) is None:
                return
            created = now()
            stored, answer = self.store.add_answer(job.key, answer, created)
            self.budget.charge(arm.name, answer.cost, answer.na_reason)
        finally:
            self.budget.release(arm.name)
        await self._commit()
        verdict = grade(job.task.judge, answer)
        # A verdict can be had again for nothing, so it waits for the next commit.
        self.store.add_verdict(self.cut, stored, verdict)
        key = job.key
        attempt = Attempt(key.task, key.arm, key.trial, answer, verdict, key.repair, key.retry, created=created)
        if self.stop_arm and self.stop_arm(attempt):
            self.stopped_arms.add(arm.name)
        self._done += 1
        self._report_progress(attempt)

    async def _ask_with_retries(self, job: Job) -> Answer | None:
        """The answer, waiting out rate limits; None if the run stopped before the subject was asked."""
        delays = iter(BACKOFF_SECONDS)
        while True:
            while not self._stopping and (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(min(pause, 0.25))
            if self._stopping:
                return None
            try:
                return await self.executor.ask(job.arm, job.request, self.timeout)
            except RateLimitError as error:
                if (delay := next(delays, None)) is None:
                    return Answer(error=f"Still rate limited after {len(BACKOFF_SECONDS)} waits: {error}")
                if error.retry_after is not None:
                    delay = error.retry_after
                if delay > _LONGEST_WAIT_SECONDS:
                    raise StopRunError(f"The provider asks for a wait of {delay / 60:.0f} minutes: {error}") from error
                # A limit is the account's, so every worker waits; each then leaves at a moment of its own.
                self._paused_until = max(self._paused_until, time.monotonic() + delay)
                await asyncio.sleep(min(delay, 1.0) * random.random())

    async def _commit(self) -> None:
        """Answers that arrive in one turn of the event loop share one commit."""
        commits = self._commits
        await asyncio.sleep(0)
        if commits == self._commits:
            self.store.commit()
            self._commits += 1

    def _report_progress(self, attempt: Attempt | None) -> None:
        if self.on_progress:
            self.on_progress(Progress(self._done, self._total, self.budget.spent, attempt))
