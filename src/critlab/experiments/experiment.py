"""Tasks × arms × trials."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from critlab.core.subject import Priced, Request
from critlab.design.arm import Arm
from critlab.design.differences import differences
from critlab.design.task import Task
from critlab.errors import InputError, StopRunError
from critlab.experiments import cluster, resuming
from critlab.experiments.budget import Budget, unpriced
from critlab.experiments.executor import Executor, LocalExecutor, default_concurrency
from critlab.experiments.runner import Progress, Runner
from critlab.experiments.schedule import Job, Schedule
from critlab.experiments.spans import Trace, traced
from critlab.grading import cuts
from critlab.results.restoring import stamped
from critlab.results.run import Run
from critlab.store.database import holds_run
from critlab.store.records import About, Attempt, Cut
from critlab.store.store import Store

DEFAULT_TIMEOUT = 600.0


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `Experiment.run`."""

    concurrency: int | None
    timeout: float | None
    max_cost: float | None
    retry_na: bool
    repair: bool
    scheduler: str | None
    stop_arm: Callable[[Attempt], bool] | None
    on_progress: Callable[[Progress], None] | None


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
    """A rough estimate in dollars; None if an arm has no known price."""
    differences: dict[str, list[str]]
    """For each other arm, what sets it apart from the baseline."""
    warnings: list[str]


@dataclass(frozen=True)
class Experiment:
    """Puts every task to every arm several times, and stores each answer once."""

    tasks: Sequence[Task]
    arms: Sequence[Arm]
    trials: int = 3
    _: KW_ONLY
    name: str | None = None
    """Left out, it is the run folder's name."""
    baseline: str | None = None
    """The arm that the others are compared with; left out, the first."""
    limits: Sequence[str] = ()
    """What the experiment does not show. Every report prints these."""
    notes: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """JSON of your own, kept with the run."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tasks", _all_of(Task, self.tasks))
        object.__setattr__(self, "arms", _all_of(Arm, self.arms))
        _require_positive(trials=self.trials)
        ids, names = [task.id for task in self.tasks], [arm.name for arm in self.arms]
        for what, values in (("tasks have the id", ids), ("arms have the name", names)):
            if repeated := [value for value, count in Counter(values).items() if count > 1]:
                raise InputError(f"Two {what} {repeated[0]!r}: give each its own.")
        if self.baseline is not None and self.baseline not in names:
            raise InputError(f"The baseline {self.baseline!r} is not an arm; the arms are {', '.join(names)}.")
        for arm in self.arms:
            if arm.tasks and (unknown := arm.tasks.difference(ids)):
                raise InputError(f"Arm {arm.name!r} names a task that the experiment lacks: {min(unknown)!r}.")
        if isinstance(self.limits, str):
            raise InputError("An experiment's limits must be a list of sentences, not one string.")

    def plan(self, out: str | PathLike[str] | None = None, *, retry_na: bool = False, repair: bool = False) -> Plan:
        """Make every check that `run` makes first, and count the work. Nothing is spent or written."""
        untested = cuts.self_test(self.tasks)
        warnings = [f"No examples prove the rubric of {_some(untested)}."] if untested else []
        arms = {arm.name: arm.record() for arm in self.arms}
        with Store.reading(Path(out)) if out is not None and holds_run(Path(out)) else nullcontext() as store:
            cut = resuming.FIRST_CUT
            if store:
                warnings += resuming.check_unchanged(store, [task.record() for task in self.tasks], [*arms.values()])
                if (cut := resuming.cut_to_extend(store, self._judge_specs())) is None:
                    cut = store.cuts()[-1].name
                    warnings.append("The judges have changed: stored answers will be graded again, as a new cut.")
            schedule = Schedule(self.tasks, self.arms, self.trials, store, cut, retry_na)
            attempts, cost = _count_and_price(schedule.first_attempts(), store)
            repairs, repair_cost = _count_and_price(schedule.repairs() if repair else (), store)
        baseline = arms.pop(self._baseline)
        return Plan(
            attempts=attempts,
            stored=self.trials * sum(arm.runs(task) for arm in self.arms for task in self.tasks) - attempts,
            repairs=repairs,
            cost=None if cost is None or repair_cost is None else cost + repair_cost,
            differences={name: differences(baseline.facets, arm.facets) for name, arm in arms.items()},
            warnings=warnings,
        )

    async def run(
        self,
        out: str | PathLike[str],
        *,
        concurrency: int | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        max_cost: float | None = None,
        retry_na: bool = False,
        repair: bool = False,
        scheduler: str | None = None,
        stop_arm: Callable[[Attempt], bool] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Run:
        """Make the attempts that the folder `out` still lacks. Calling it again resumes.

        Args:
            out: The run's folder.
            concurrency: How many attempts may be in flight: by default 8, or 1 with a local model.
            timeout: The seconds after which an attempt is n/a.
            max_cost: A cap in dollars on the whole run, including earlier invocations.
            retry_na: Ask again where no answer could be graded. The old attempts are kept.
            repair: Give each failed attempt one more, with its answer and the task's clue.
            scheduler: The address of a Dask scheduler to make the attempts on, or `local` to start one.
            stop_arm: Sees each graded attempt; once it returns True, that arm gets no more.
            on_progress: Called before the first attempt and after each.

        Raises:
            StopRunError: The run is incomplete, and can be resumed: a bad key, no credit, the cost cap.
            InputError: A rubric fails its self-test, or `out` holds answers from a different set-up.
        """
        if concurrency is not None:
            _require_positive(concurrency=concurrency)
        if (timeout is not None and not timeout > 0) or (max_cost is not None and not max_cost >= 0):
            raise InputError(f"`timeout` must be above 0 and `max_cost` not below; got {timeout} and {max_cost}.")
        cuts.self_test(self.tasks)
        if max_cost is not None:
            self._require_prices()
        async with self._executor(scheduler, concurrency) as executor:
            with Store.writing(Path(out)) as store, self._traced(store) as trace:
                about, cut = self._register(store)
                budget = Budget(max_cost, store.costs())
                runner = Runner(store, cut, budget, executor, trace, timeout, stop_arm, on_progress)
                if stop_arm:
                    runner.stopped_arms.update(attempt.arm for attempt in store.attempts(cut) if stop_arm(attempt))
                schedule = Schedule(self.tasks, self.arms, self.trials, store, cut, retry_na)
                try:
                    await runner.run(schedule.first_attempts)
                    if repair:
                        await runner.run(schedule.repairs)
                except StopRunError as error:
                    raise StopRunError(
                        f"The run stopped. {store.redact(str(error))}\n"
                        f"Every finished answer is safe in {out}. To resume, run the same again."
                    ) from error
                store.put_about(replace(about, stopped_arms=tuple(sorted(runner.stopped_arms))))
                self._complete_other_cuts(store, cut)
        return Run.open(out)

    def run_sync(self, out: str | PathLike[str], **options: Unpack[RunOptions]) -> Run:
        """`run`, for code that is not async."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise InputError("An event loop is running here, as in a notebook: use `await experiment.run(...)`.")
        return asyncio.run(self.run(out, **options))

    @property
    def _baseline(self) -> str:
        return self.baseline or self.arms[0].name

    def _executor(self, scheduler: str | None, concurrency: int | None) -> AbstractAsyncContextManager[Executor]:
        if scheduler is None:
            return nullcontext(LocalExecutor(concurrency or default_concurrency(self.arms)))
        return cluster.connected(scheduler, self.arms, concurrency)

    def _traced(self, store: Store) -> AbstractContextManager[Trace]:
        return traced(self.name or store.folder.resolve().name, self.tasks, self.trials, store.redact)

    def _judge_specs(self) -> dict[str, dict[str, Any]]:
        return cuts.specs_of({task.id: task.judge for task in self.tasks})

    def _require_prices(self) -> None:
        task = self.tasks[0]
        for arm in self.arms:
            request = Request(task.id, task.prompt, data=task.data)
            if isinstance(arm.subject, Priced) and arm.subject.estimate(request) is None:
                raise unpriced(arm.name)

    def _register(self, store: Store) -> tuple[About, str]:
        """Record what is about to be run, and grade what a crash left ungraded. Returns the cut to add to."""
        tasks, arms = [task.record() for task in self.tasks], [arm.record() for arm in self.arms]
        warnings = resuming.check_unchanged(store, tasks, arms)
        earlier = store.about() or stamped(About(store.folder.resolve().name, self._baseline))
        about = replace(
            earlier,
            name=self.name or earlier.name,
            baseline=self._baseline,
            limits=tuple(self.limits),
            notes={**earlier.notes, **self.notes},
            warnings=tuple(dict.fromkeys([*earlier.warnings, *warnings])),
            stopped_arms=(),
        )
        store.put_about(about)
        store.put_tasks(tasks)
        store.put_arms(arms)
        store.put_plan((task.id, arm.name, self.trials) for task in self.tasks for arm in self.arms if arm.runs(task))

        specs, judges = self._judge_specs(), {task.id: task.judge for task in self.tasks}
        if (cut := resuming.cut_to_extend(store, specs)) is None:
            cut, older = resuming.next_cut_name(store), store.cuts()
            # The tasks that this invocation leaves out keep their judges, so that the new cut is of the whole run.
            judges = (cuts.stored_judges(older[-1]) if older else {}) | judges
            store.add_cut(Cut(cut, "The judges had changed on resuming." if older else "", "", cuts.specs_of(judges)))
        store.add_judges(cut, specs)
        cuts.grade_ungraded(store, cut, judges)
        store.commit()
        return about, cut

    def _complete_other_cuts(self, store: Store, current: str) -> None:
        """Have every other cut grade the new answers, as far as its judges were stored whole."""
        for cut in store.cuts():
            if cut.name != current:
                new_tasks = {task.id: task.judge for task in self.tasks if task.id not in cut.judges}
                store.add_judges(cut.name, cuts.specs_of(new_tasks))
                cuts.grade_ungraded(store, cut.name, cuts.stored_judges(cut) | new_tasks)


def _count_and_price(jobs: Iterable[Job], store: Store | None) -> tuple[int, float | None]:
    """An arm is priced by the mean of its stored answers, else by its subject's estimate of its first job."""
    paid, answers = dict[str, float](), Counter[str]()
    for arm, cost, _ in store.costs() if store else ():
        if cost is not None:
            paid[arm] = paid.get(arm, 0.0) + cost
            answers[arm] += 1
    prices: dict[str, float | None] = {arm: cost / answers[arm] for arm, cost in paid.items()}
    counts = Counter[str]()
    for job in jobs:
        counts[job.arm.name] += 1
        if job.arm.name not in prices:
            prices[job.arm.name] = job.estimate()
    costs = [count * price for arm, count in counts.items() if (price := prices[arm]) is not None]
    return counts.total(), sum(costs) if len(costs) == len(counts) else None


def _all_of(kind: type, items: object) -> tuple[object, ...]:
    found = tuple(cast(Iterable[object], items)) if isinstance(items, Iterable) else ()
    if not found or not all(isinstance(item, kind) for item in found):
        raise InputError(f"An experiment's {kind.__name__.lower()}s must be a list of at least one {kind.__name__}.")
    return found


def _require_positive(**counts: object) -> None:
    for name, count in counts.items():
        if type(count) is not int or count < 1:
            raise InputError(f"`{name}` must be a whole number, 1 or more; got {count!r}.")


def _some(tasks: Sequence[str]) -> str:
    return ", ".join(tasks[:5]) + (f" and {len(tasks) - 5} more" if len(tasks) > 5 else "")
