"""Makes attempts concurrently, and grades them alongside. Each result is stored as soon as it arrives.

When a call goes wrong:

- On a rate limit or an overload, all attempts pause for as long as the provider asks, or for 1, 2, 4, 8 and 16 s. After
  that the attempt is n/a. No tool runs twice. A wait of over 5 minutes stops the run.
- On a server error or a lost connection, an agent's request is retried twice, in place of the SDK's own retries.
- No credit, a bad key or an unknown model stops the run, after running attempts have had 10 s to finish.
- 8 similar errors in a row, in one arm or overall, stop the run. Resuming retries them once.
- An empty reply is n/a, and is not paid for twice.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from critlab.core.answer import Answer
from critlab.core.grading import ungradable
from critlab.core.shared_drafts import STARTED_FROM, is_draft, noting_draft
from critlab.core.verdict import Verdict
from critlab.design.arm import Arm
from critlab.design.task import Task
from critlab.errors import StopRunError
from critlab.experiments.assessing import Assessor
from critlab.experiments.budget import Payer
from critlab.experiments.executor import Executor, Terms
from critlab.experiments.paying import Lane, Payments, Stopped
from critlab.experiments.schedule import Job
from critlab.experiments.spans import AttemptTrace, Trace
from critlab.experiments.streaks import Streaks
from critlab.grading.panel import Panel
from critlab.store.records import Attempt, Charge, Key, now
from critlab.store.store import Store, Ungraded

_GRACE_SECONDS = 10
_SYNC_SECONDS = 0.1
_MOST_ANSWERS_HELD = 500

Worker = asyncio.Task[None]


@dataclass(frozen=True, slots=True)
class Progress:
    """Where a run stands."""

    done: int
    total: int
    """What this invocation has to make or grade. It grows with each round of a stopping rule, and for the repairs."""
    spent: float
    """The dollars known to be spent on the whole run, grading included."""
    attempt: Attempt | None = None
    """The attempt that has just been stored and graded; None before the first."""


class _Waiting(NamedTuple):
    """A stored answer on its way to the graders."""

    id: int
    key: Key
    created: str
    trace: AttemptTrace | None
    answer: Answer | None
    """As the subject gave it, keys and all. None if it is to be read from the store, so that memory stays flat."""
    is_redacted: bool = False
    """Whether the stored answer differs from that."""


@dataclass
class Runner:
    payments: Payments
    cut: str
    tasks: Mapping[str, Task]
    panels: Mapping[str, Panel]
    executor: Executor
    trace: Trace
    timeout: float | None
    on_progress: Callable[[Progress], None] | None = None
    stop_arm: Callable[[Attempt], bool] | None = None
    recorded_rubrics: Mapping[str, Mapping[str, Any]] = field(default_factory=dict[str, Mapping[str, Any]])
    """By arm; as in `Call`."""
    unproven_arms: set[str] = field(default_factory=set[str])
    """Agents that lack their deps, and have yet to give an answer without them."""
    stopped_arms: set[str] = field(default_factory=set[str])
    streaks: Streaks = field(default_factory=Streaks)
    _waiting: asyncio.Queue[_Waiting | None] = field(default_factory=asyncio.Queue[_Waiting | None])
    _done: int = 0
    _total: int = 0
    _later: int = 0

    @property
    def store(self) -> Store:
        return self.payments.store

    async def run(self, *stages: Callable[[], Iterator[Job]]) -> None:
        """Make and grade every attempt, a stage at a time, or raise what stopped that. Jobs are drawn one at a time."""
        for at, jobs in enumerate(stages):
            self._later = sum(1 for later in stages[at + 1 :] for _ in later())
            await self._run_stage(jobs)

    async def _run_stage(self, jobs: Callable[[], Iterator[Job]]) -> None:
        count, arms = 0, dict[str, Arm]()
        for job in jobs():
            if not self._is_stopped(job):
                count += 1
                arms[job.arm.name] = job.arm
                await self._make_ready(job)
        if count:
            await self.executor.prepare(arms.values())
            queue = jobs()
            await self._work(count, lambda: self._answer_all(queue))

    def _is_stopped(self, job: Job) -> bool:
        """Whether its arm was stopped, or the arm that was to write its draft."""
        lacks_draft = job.arm.starts_from is not None and job.draft is None and not job.key.repair
        return job.arm.name in self.stopped_arms or lacks_draft

    async def _make_ready(self, job: Job) -> None:
        """Set up an editing attempt's files and store them now, so that a fault costs nothing, and no answer waits."""
        if (workspace := job.workspace) and workspace.isolation:
            if getattr(job.arm.subject, "runs_commands", False):
                await workspace.prepare()
            self.store.files.put_start(workspace.snapshot)

    async def grade(self, answers: Iterable[Ungraded]) -> None:
        """Grade answers that are already stored."""
        for each in answers:
            self._waiting.put_nowait(_Waiting(each.id, each.key, each.created, None, None))
        if count := self._waiting.qsize():
            await self._work(count, None)

    async def _work(self, count: int, answering: Callable[[], Coroutine[Any, Any, None]] | None) -> None:
        slow = {member.grader for panel in self.panels.values() for member in panel.members if not member.is_instant}
        for grader in filter(None, slow):
            await grader.prepare()
        self._total += count
        self.payments.budget.grades_due = self._waiting.qsize
        self._report_progress(None)
        width, lanes = min(count, self.executor.concurrency), self.payments
        answerers = [_start(answering(), lanes.answering) for _ in range(width)] if answering else []
        graders = [_start(self._grade_all(), lanes.answering, lanes.grading) for _ in range(width if slow else 0)]
        workers = [*answerers, *graders, asyncio.create_task(self._close_queue(answerers, len(graders)))]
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
            while not self._waiting.empty():
                if (left := self._waiting.get_nowait()) and left.trace:
                    left.trace.end()
            self.store.commit()
            self.store.sync()

    async def _supervise(self, workers: list[Worker]) -> tuple[set[Worker], set[Worker]]:
        """Wait until all are done or one has failed, taking what they store to the disk meanwhile."""
        synced = self.payments.commits
        while True:
            done, running = await asyncio.wait(workers, timeout=_SYNC_SECONDS, return_when=asyncio.FIRST_EXCEPTION)
            if not running or any(worker.exception() for worker in done):
                return done, running
            self.store.commit()
            if synced != self.payments.commits:
                synced = self.payments.commits
                await asyncio.to_thread(self.store.sync)

    async def _close_queue(self, answerers: list[Worker], graders: int) -> None:
        if answerers:
            await asyncio.wait(answerers)
        for _ in range(graders):
            self._waiting.put_nowait(None)

    async def _answer_all(self, queue: Iterator[Job]) -> None:
        for job in queue:
            if self._is_stopped(job):
                continue
            trace = self.trace(job.key, job.request)
            with trace.current():
                waiting = await self._answer(job, trace)
            assert waiting.answer is not None
            # `stop_arm` has to see each verdict before more is spent.
            if self.panels[job.key.task].is_instant or waiting.answer.na_reason or self.stop_arm:
                await self._grade(waiting)
            elif self._waiting.qsize() < _MOST_ANSWERS_HELD or waiting.is_redacted:
                self._waiting.put_nowait(waiting)
            else:
                self._waiting.put_nowait(waiting._replace(answer=None))
            if job.draft is None or STARTED_FROM in waiting.answer.details:  # A missing draft is no new failure.
                self.streaks.note(job.key, waiting.answer)

    async def _answer(self, job: Job, trace: AttemptTrace) -> _Waiting:
        arm, kept = job.arm, list[_Waiting]()
        terms = Terms(self.timeout, self.recorded_rubrics.get(arm.name, {}))

        def keep(answer: Answer) -> None:
            self._require_deps(arm.name, answer)
            if answer.changes is not None and answer.starting_files is None and (workspace := job.workspace):
                answer = replace(answer, starting_files=workspace.files)
            stored, as_stored = self.store.add_answer(job.key, answer, created := now())
            kept.append(_Waiting(stored, job.key, created, trace, answer, as_stored is not answer))
            self.payments.budget.charge(Payer(arm.name), answer.cost, failed=answer.na_reason is not None)

        await self.payments.call(
            Payer(arm.name),
            job.estimate,
            lambda: self._ask(job, terms),
            lambda why: Answer(error=why, cost=0.0),
            keep,
        )
        return kept[0]

    async def _ask(self, job: Job, terms: Terms) -> Answer:
        if job.draft is None:
            return await self.executor.ask(job.arm, job.request, terms)
        source, draft = str(job.arm.starts_from), self.store.answer(job.draft, transcript=True)
        if not is_draft(draft):
            return Answer(error=f"Arm {source!r} gave no draft to start from ({draft.na_reason}).", cost=0.0)
        return noting_draft(await self.executor.ask(job.arm, replace(job.request, draft=draft), terms), source, draft)

    def _require_deps(self, arm: str, answer: Answer) -> None:
        if arm in self.unproven_arms and answer.na_reason == "error":
            if answer.cost:
                self.store.add_charge(Charge(arm, False, answer.cost))
            raise StopRunError(
                f"The agent of arm {arm!r} has a deps_type and no deps, and its first attempt failed: {answer.error}\n"
                "Give the arm `deps` or `deps_factory`."
            )
        self.unproven_arms.discard(arm)

    async def _grade_all(self) -> None:
        while waiting := await self._waiting.get():
            await self._grade(waiting)

    async def _grade(self, waiting: _Waiting) -> None:
        key, answer = waiting.key, waiting.answer or self.store.answer(waiting.id, transcript=True)
        task, panel = self.tasks[key.task], self.panels[key.task]
        trace = waiting.trace or self.trace(key, task.request(key.trial))
        with trace.current():
            verdict: Verdict | None = ungradable(answer)
            if verdict is None:
                submission = panel.submission(task, answer)
                verdict = await Assessor(self.payments, self.timeout).assess(waiting.id, panel, submission, trace)
            trace.finish(panel, answer, verdict)
        # A verdict can be had again for nothing, so it waits for the next commit.
        self.store.add_verdict(self.cut, waiting.id, verdict)
        self._done += 1
        if self.stop_arm or self.on_progress:
            if waiting.is_redacted:
                answer = self.store.answer(waiting.id, transcript=True)
                verdict = Verdict.from_dict(self.store.as_stored(verdict.to_dict()))
            attempt = Attempt(*key[:3], answer, verdict, key.repair, key.retry, created=waiting.created)
            if self.stop_arm and self.stop_arm(attempt):
                self.stopped_arms.add(key.arm)
            self._report_progress(attempt)

    def _report_progress(self, attempt: Attempt | None) -> None:
        if self.on_progress:
            self.on_progress(Progress(self._done, self._total + self._later, self.payments.budget.spent, attempt))


def _start(work: Coroutine[Any, Any, None], *lanes: Lane) -> Worker:
    """A worker whose failure stops these lanes."""

    async def run() -> None:
        try:
            with suppress(Stopped):
                await work
        except Exception:
            for lane in lanes:
                lane.stopping = True
            raise

    return asyncio.create_task(run())
