"""Tasks × arms × trials."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast
from warnings import warn

from critlab.core.fingerprints import in_use
from critlab.design.arm import Arm, describe_known
from critlab.design.arrival import check_arms
from critlab.design.differences import arm_differences, some
from critlab.design.starts import check_starts
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.experiments import cluster, reusing
from critlab.experiments.budget import Budget
from critlab.experiments.executor import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Executor, LocalExecutor
from critlab.experiments.paying import Payments
from critlab.experiments.planning import Estimate, Plan as Plan, require_prices
from critlab.experiments.registering import complete_other_cuts, register
from critlab.experiments.regrading import grade_stored_answers, graders_at_work, require_limits, require_positive
from critlab.experiments.resuming import as_begun, check_unchanged
from critlab.experiments.runner import Progress, Runner
from critlab.experiments.schedule import Schedule
from critlab.experiments.spans import traced
from critlab.experiments.stopping import Rounds, check_rule
from critlab.experiments.streaks import Streaks
from critlab.grading import cuts
from critlab.grading.critic_edition import noting_edition
from critlab.grading.panel import Panel, panels_of
from critlab.judges.adapter import AnyGrader
from critlab.results.run import Run
from critlab.stats.stopping import Settled
from critlab.store.database import holds_run
from critlab.store.records import About, Attempt, Key
from critlab.store.store import Store

if TYPE_CHECKING:
    from pydantic_evals import Dataset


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
    until: Settled | None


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
    left_for_later: Collection[str] = ()
    """The ids of tasks that belong to the experiment and are not run now, so that no report calls them removed."""
    reuse_from: Sequence[str | PathLike[str]] = ()
    """Other runs' folders. An attempt that one has made, with the very same task and arm, is copied from it."""
    warnings: Sequence[str] = ()
    """Doubts about the file that it was read from. Its plan lists them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tasks", _all_of(Task, self.tasks))
        object.__setattr__(self, "arms", _all_of(Arm, self.arms))
        require_positive(trials=self.trials)
        ids, names = [task.id for task in self.tasks], [arm.name for arm in self.arms]
        for what, values in (("tasks have the id", ids), ("arms have the name", names)):
            if repeated := [value for value, count in Counter(values).items() if count > 1]:
                raise InputError(f"Two {what} {repeated[0]!r}: give each its own.")
        if self.baseline is not None and self.baseline not in names:
            raise InputError(f"The baseline {self.baseline!r} is not an arm; the arms are {', '.join(names)}.")
        for arm in self.arms:
            if arm.tasks and (unknown := arm.tasks.difference(ids)):
                raise InputError(f"Arm {arm.name!r} names a task that the experiment lacks: {min(unknown)!r}.")
        check_starts(self.arms, self.tasks)
        if isinstance(self.limits, str):
            raise InputError("An experiment's limits must be a list of sentences, not one string.")
        if isinstance(self.reuse_from, str | PathLike):
            raise InputError(f"An experiment's reuse_from is a list of folders: write [{str(self.reuse_from)!r}].")

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset[Any, Any, Any],
        arms: Sequence[Arm],
        trials: int = 3,
        *,
        judge: AnyGrader = (),
        prompt: Callable[[Any], str] | None = None,
        **options: Any,
    ) -> Experiment:
        """An experiment on a pydantic-evals dataset: a task for each case, graded by its evaluators and by `judge`.

        Inputs that are not text become the task's `data`, and its prompt is `prompt(inputs)`, or else their JSON.
        Metadata becomes tags. `options` are those of an `Experiment`.

        Report evaluators are ignored, as are evaluators that give only a score or a label. `EqualsExpected` is n/a
        without an expected output. The cost of `LLMJudge`, `StructuredJudge` and `GEval` is counted, but not that of
        model calls in your own evaluators.
        """
        from critlab.design.datasets import tasks_of

        options.setdefault("name", dataset.name)
        return cls(tasks_of(dataset, judge, prompt), arms, trials, **options)

    def plan(
        self,
        out: str | PathLike[str] | None = None,
        *,
        retry_na: bool = False,
        repair: bool = False,
        until: Settled | None = None,
    ) -> Plan:
        """Make every check that `run` makes first, and count the most work it could do. Nothing is spent or written."""
        self = self._as_begun(out)
        panels, arms = panels_of(self.tasks), {arm.name: arm.record() for arm in self.arms}
        untested = cuts.self_test(panels)
        warnings = [*self.warnings]
        warnings += [f"No examples prove the rubric of {some(untested)}."] if untested else []
        warnings += self._check_parts(panels)
        with Store.reading(Path(out)) if out is not None and holds_run(Path(out)) else nullcontext() as store:
            cut, outage = None, ()
            if store and (about := store.about()):
                records = [task.record() for task in self.tasks]
                warnings += check_unchanged(store, records, [*arms.values()], self.left_for_later).warnings
                if (cut := cuts.cut_to_extend(store, panels)) is None:
                    warnings.append("The judges have changed: stored answers will be graded again, as a new cut.")
                name, outage = (cut or cuts.current_cut(store.cuts(), about)).name, frozenset(about.outage)
            else:
                name = cuts.FIRST_CUT
            check_rule(until, len(self.arms), store)
            whole = Schedule(self.tasks, self.arms, self.trials, store, name, retry_na, outage)
            rounds = Rounds(whole, self._baseline, until)
            schedule, margin = rounds.at_most(), rounds.looks.margin
            warnings += rounds.warnings()
            estimate = Estimate(store, self._tasks_by_id, panels)
            paid = reusing.paid_elsewhere(self.reuse_from, schedule)
            attempts = estimate.add_attempts(job for job in schedule.first_attempts() if job.key not in paid)
            repairs = estimate.add_attempts(schedule.repairs() if repair else ())
            estimate.add_stored_answers(cut.name if cut else "", retry_na=retry_na)
        baseline = arms.pop(self._baseline)
        return Plan(
            attempts=attempts,
            stored=schedule.trials * sum(arm.runs(task) for arm in self.arms for task in self.tasks) - attempts,
            repairs=repairs,
            cost=estimate.cost(),
            differences={name: arm_differences(baseline, arm) for name, arm in arms.items()},
            warnings=warnings,
            grades=estimate.grades,
            grading_cost=estimate.cost(grading_only=True),
            margin=margin,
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
        until: Settled | None = None,
    ) -> Run:
        """Make the attempts that the folder `out` still lacks. Calling it again resumes.

        Args:
            out: The run's folder.
            concurrency: How many attempts, and as many grades, are in flight: by default 8.
            timeout: The seconds after which an attempt, or a grade, is n/a.
            max_cost: A cap in dollars on the whole run, including grading and earlier invocations.
            retry_na: Ask again where a subject or a grader gave no result. The old ones are kept.
            repair: Give each failed attempt one more, with its answer and the task's clue.
            scheduler: The address of a Dask scheduler to make the attempts on, or `local` to start one.
            stop_arm: Sees each graded attempt; once it returns True, that arm gets no more.
            on_progress: Called before the first attempt and after each.
            until: Stop after the first whole round that settles the result; `trials` is then the cap. The rule is
                stored, and also governs a later call that leaves it out.

        Raises:
            StopRunError: The run is incomplete, and can be resumed: a bad key, no credit, the cost cap.
            InputError: A rubric fails its self-test, or `out` holds answers from a different set-up.
        """
        require_limits(concurrency, timeout, max_cost)
        check_rule(until, len(self.arms), None)
        self = self._as_begun(out)
        panels = panels_of(self.tasks)
        cuts.self_test(panels)
        for warning in self._check_parts(panels):
            warn(warning, stacklevel=2)
        if max_cost is not None:
            require_prices(self.tasks, self.arms, panels)
        async with self._executor(scheduler, concurrency) as executor:
            with Store.writing(Path(out)) as store:
                check_rule(until, len(self.arms), store)
                records = [task.record() for task in self.tasks]
                resumption = check_unchanged(store, records, [arm.record() for arm in self.arms], self.left_for_later)
                given = About(self.name or "", self._baseline, tuple(self.limits), dict(self.notes))
                with noting_edition(store):
                    about, everyone = register(store, given, records, resumption, panels, self.left_for_later)
                cut, outage = str(about.cut), frozenset(about.outage)
                schedule = Schedule(self.tasks, self.arms, self.trials, store, cut, retry_na, outage)
                (rounds := Rounds(schedule, self._baseline, until)).record()
                payments = Payments(store, Budget.resumed(max_cost, store))
                watched = [value for arm in self.arms for value in arm.watched]
                with (
                    traced(about.name, store) as trace,
                    graders_at_work(store, panels),
                    in_use(watched, describe_known),
                ):
                    runner = Runner(payments, cut, self._tasks_by_id, panels, executor, trace, timeout, on_progress)
                    runner.recorded_rubrics, runner.streaks = resumption.recorded_rubrics, Streaks(outage)
                    await grade_stored_answers(runner, everyone, retry_na=retry_na)
                    await self._make_attempts(runner, rounds, stop_arm, repair=repair)
                complete_other_cuts(store, cut, panels)
        return Run.open(out)

    def run_sync(self, out: str | PathLike[str], **options: Unpack[RunOptions]) -> Run:
        """`run`, for code that is not async."""
        require_no_loop("experiment")
        return asyncio.run(self.run(out, **options))

    @property
    def _baseline(self) -> str:
        return self.baseline or self.arms[0].name

    def _executor(self, scheduler: str | None, concurrency: int | None) -> AbstractAsyncContextManager[Executor]:
        if scheduler is None:
            return nullcontext(LocalExecutor(concurrency or DEFAULT_CONCURRENCY))
        return cluster.connected(scheduler, self.arms, concurrency)

    async def _make_attempts(
        self, runner: Runner, rounds: Rounds, stop_arm: Callable[[Attempt], bool] | None, *, repair: bool
    ) -> None:
        store, runner.stop_arm = runner.store, stop_arm
        if stop_arm:
            runner.stopped_arms = {attempt.arm for attempt in store.attempts(runner.cut) if stop_arm(attempt)}
        if lacking := {arm.name for arm in self.arms if arm.lacks_deps}:
            runner.unproven_arms = lacking - {arm for arm, _, na_reason in store.costs() if na_reason is None}
        try:
            for schedule in rounds:
                await reusing.copy_in(self.reuse_from, schedule, runner)
                await runner.run(*schedule.stages())
            if repair:
                await runner.run(rounds.schedule.repairs)
        finally:
            if about := store.about():
                still_due = [key for key in about.outage if not store.has(Key(*key[:4], key[4] + 1))]
                outage, stopped = (*still_due, *runner.streaks.outage), tuple(sorted(runner.stopped_arms))
                store.put_about(replace(about, stopped_arms=stopped, outage=outage))
                store.commit()

    @property
    def _tasks_by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    def _as_begun(self, out: str | PathLike[str] | None) -> Experiment:
        if out is None or not holds_run(Path(out)):
            return self
        with Store.reading(Path(out)) as store:
            arms, warnings = as_begun(self.arms, store)
        return replace(self, arms=arms, limits=[*self.limits, *warnings]) if warnings else self

    def _check_parts(self, panels: Mapping[str, Panel]) -> list[str]:
        """Refuse a task that an arm can't be given, and warn of what would only be paid for and end as n/a."""
        for arm in self.arms if (later := [task for task in self.tasks if task.message_history]) else ():
            if arm.record().facets.get("delivery") == "native" and (task := next(filter(arm.runs, later), None)):
                raise InputError(
                    f"Task {task.id!r} has a message_history, which the program of arm {arm.name!r} can't be given. "
                    "Put the conversation in the prompt."
                )
        warnings = [
            f"The agent of arm {arm.name!r} has a deps_type, and the arm has neither `deps` nor `deps_factory`."
            for arm in self.arms
            if arm.lacks_deps
        ]
        warnings += check_arms(self.arms, self.tasks)
        if lacking := [task for task, panel in panels.items() if panel.lacks_expected_output]:
            warnings.append(f"There is no expected_output to compare with for {some(lacking)}, so they will be n/a.")
        return warnings


def narrowed(experiment: Experiment, ids: Collection[str], **changes: Any) -> Experiment:
    """The experiment on some of its tasks, with the others left for later, and with any other changes."""
    tasks, others = [t for t in experiment.tasks if t.id in ids], [t.id for t in experiment.tasks if t.id not in ids]
    return replace(experiment, tasks=tasks, left_for_later=[*experiment.left_for_later, *others], **changes)


def require_no_loop(runner: str) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    raise InputError(f"An event loop is running here, as in a notebook: use `await {runner}.run(...)`.")


def _all_of(kind: type, items: object) -> tuple[object, ...]:
    found = tuple(cast(Iterable[object], items)) if isinstance(items, Iterable) else ()
    if not found or not all(isinstance(item, kind) for item in found):
        raise InputError(f"An experiment's {kind.__name__.lower()}s must be a list of at least one {kind.__name__}.")
    return found
