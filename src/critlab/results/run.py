"""A stored run: read it, compare its arms, grade it again."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

from critlab.analysis.findings import Findings
from critlab.analysis.metrics import Metric, MetricComparison, metric_named
from critlab.analysis.rates import Rate, rates
from critlab.analysis.rounds import looks_of
from critlab.analysis.sheets import LabelSource, read_labels
from critlab.core.verdict import Judge
from critlab.design.differences import some
from critlab.design.task import Task, require_text
from critlab.errors import InputError
from critlab.grading import cuts
from critlab.grading.flips import Flip, flips
from critlab.grading.panel import GRADING_VERSION, panels_of, stored_judges
from critlab.results.restoring import MANIFEST
from critlab.results.rows import COLUMNS, row_of
from critlab.stats.comparison import Comparison, Tally, compare_arms
from critlab.stats.stopping import Looks
from critlab.store.database import FILE_NAME, holds_run
from critlab.store.records import About, ArmRecord, Attempt, Cut, TaskRecord
from critlab.store.store import Store

if TYPE_CHECKING:
    import polars


class Scratch:
    """A temporary folder that lasts as long as anything refers to it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="critlab-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass
class Run:
    """The answers that an experiment stored, and each cut's verdicts on them. It holds no file open.

    Wherever a method takes `cut`, the default is that of the graders that were last run.
    """

    path: Path
    about: About = field(repr=False)
    tasks: list[TaskRecord] = field(repr=False)
    arms: list[ArmRecord] = field(repr=False)
    cuts: list[Cut] = field(repr=False)
    """Oldest first."""
    label: str = field(default="", repr=False)
    """What reports call it among other runs: the path that it was opened by."""
    export_copy: Scratch | None = field(default=None, repr=False, compare=False, kw_only=True)
    """For an export, the throw-away folder that it was read into, which `path` then names."""
    only_current: bool = field(default=False, repr=False, kw_only=True)
    """Whether what is no longer in the experiment is left out."""

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Run:
        """Open a run's folder, or an export. An export is read into a copy, so a regrade of it is not kept."""
        given = Path(path).parent if Path(path).name == FILE_NAME else Path(path)
        folder, copy = given, None
        if not (given / FILE_NAME).exists() and (given / MANIFEST).is_file():
            from critlab.results.export_reader import restore_export

            copy = Scratch()
            restore_export(given, folder := copy.path)
        if not holds_run(folder):
            inside = [str(file.parent) for file in sorted(folder.glob(f"*/{FILE_NAME}"))]
            usual = "the folder that `critlab run` or `critlab import` wrote with --out"
            raise InputError(f"There is no run in {folder}: give {f'one of {some(inside)}' if inside else usual}.")
        with Store.reading(folder) as store:
            about = store.about()
            assert about is not None
            return cls(folder, about, store.tasks(), store.arms(), store.cuts(), str(given), export_copy=copy)

    def current(self) -> Run:
        """The run without the tasks and arms that its latest experiment no longer has. Nothing is deleted."""
        tasks = [task for task in self.tasks if task.id not in self.about.absent_tasks]
        arms = [arm for arm in self.arms if arm.name not in self.about.absent_arms]
        return replace(self, tasks=tasks, arms=arms, only_current=True)

    @property
    def has_unfinished_cut(self) -> bool:
        """Whether the graders that were last run stopped before they had seen every answer."""
        return self.about.cut not in (None, *(cut.name for cut in self.cuts))

    def refresh(self) -> None:
        with Store.reading(self.path) as store:
            self.about, self.cuts = store.about() or self.about, store.cuts()

    def cut(self, name: str | None = None) -> Cut:
        if name is None:
            return cuts.current_cut(self.cuts, self.about)
        for cut in self.cuts:
            if name == cut.name:
                return cut
        raise InputError(f"{self.label} has no cut {name!r}; its cuts are {', '.join(cut.name for cut in self.cuts)}.")

    def attempts(
        self, cut: str | None = None, *, transcripts: bool = False, superseded: bool = False
    ) -> Iterator[Attempt]:
        """Stream the attempts, repairs included. `superseded` adds the n/a attempts that were retried."""
        name = self.cut(cut).name
        with Store.reading(self.path) as store:
            yield from self._shown(store.attempts(name, transcripts=transcripts, superseded=superseded))

    def frame(self, cut: str | None = None) -> polars.DataFrame:
        """A row for each attempt. `passed` is null on n/a, so that a mean of it is a rate over graded answers."""
        import polars

        return polars.DataFrame(map(row_of, self.attempts(cut)), schema=COLUMNS, orient="row")

    def grid(self, cut: str | None = None) -> dict[str, dict[str, Tally]]:
        """The first attempts' outcomes, by arm and then by task."""
        grid: dict[str, dict[str, Tally]] = {arm.name: {} for arm in self.arms}
        is_absent = self._absence()
        with Store.reading(self.path) as store:
            for task, arm, outcome, count in store.outcomes(self.cut(cut).name):
                if not (self.only_current and is_absent(task, arm)):
                    grid.setdefault(arm, {}).setdefault(task, Tally()).add(outcome, count)
        return grid

    def missing(self) -> int:
        """How many planned attempts have not been made, leaving aside what was removed or stopped on purpose."""
        is_absent, stopped = self._absence(), self.about.stopped_arms
        with Store.reading(self.path) as store:
            lacking = [*store.missing(), *((key[0], key[1], 1) for key in self.about.outage)]
        return sum(count for task, arm, count in lacking if arm not in stopped and not is_absent(task, arm))

    def looks(self) -> Looks:
        """The run's stopping rule, and how often it was made larger."""
        is_absent = self._absence()
        with Store.reading(self.path) as store:
            if (looks := looks_of(store.stops())).cap is None:
                return looks
            planned, reached = {(task, arm): trials for task, arm, trials in store.plan()}, store.last_trial()
            behind = {(task, arm) for task, arm, lacking in store.missing() if planned[task, arm] - lacking < reached}
        waited_for = (arm not in self.about.stopped_arms and not is_absent(task, arm) for task, arm in behind)
        return replace(looks, mid_round=any(waited_for))

    @overload
    def compare(
        self, arm: str, *, baseline: str | None = ..., cut: str | None = ..., by: None = ..., metric: None = ...
    ) -> Comparison: ...
    @overload
    def compare(
        self, arm: str, *, baseline: str | None = ..., cut: str | None = ..., by: None = ..., metric: Metric
    ) -> MetricComparison: ...
    @overload
    def compare(
        self, arm: str, *, baseline: str | None = ..., cut: str | None = ..., by: str, metric: None = ...
    ) -> dict[str, Comparison]: ...
    @overload
    def compare(
        self, arm: str, *, baseline: str | None = ..., cut: str | None = ..., by: str, metric: Metric
    ) -> dict[str, MetricComparison]: ...

    def compare(
        self,
        arm: str,
        *,
        baseline: str | None = None,
        cut: str | None = None,
        by: str | None = None,
        metric: Metric | None = None,
    ) -> Comparison | MetricComparison | Mapping[str, Comparison | MetricComparison]:
        """An arm against the baseline, corrected for the run's other arms just as its report is.

        `metric` compares `score`, `cost`, `tokens` or `seconds` in place of the pass rate. `by` gives a comparison
        for each value of that tag, or with `check` for each check, corrected for their number.
        """
        baseline, metric = baseline or self.about.baseline, None if metric is None else metric_named(metric)
        comparisons = compare_arms(self.grid(cut), baseline, looks := self.looks())
        if arm not in (others := [comparison.arm for comparison in comparisons]):
            listed = ", ".join(others) or "none"
            raise InputError(f"{arm!r} is not an arm to compare with the baseline; the others are: {listed}.")
        at = others.index(arm)
        if by is None and metric is None:
            return replace(comparisons[at], caveat=self._still_counted())
        findings = Findings([each.name for each in self.arms], baseline, {t.id: t.tags for t in self.tasks}, looks)
        for attempt in self.attempts(cut):
            if not attempt.repair:
                findings.add(attempt.task, attempt)
        if by is None:
            return findings.metrics[metric or "score"][at]
        slices = findings.slices([by], metric)
        return {part.value: (part.metric_comparisons if metric else part.comparisons)[at] for part in slices}

    def _still_counted(self) -> str:
        if not (gone := [task.id for task in self.tasks if task.id in self.about.absent_tasks]):
            return ""
        return (
            f"This still counts {len(gone):,} task{'s' * (len(gone) > 1)} that the experiment no longer has, as after "
            "an edited prompt. For today's tasks alone, use run.current()."
        )

    def rate(
        self, arm: str, *, labels: LabelSource | None = None, baseline: str | None = None, cut: str | None = None
    ) -> Rate:
        """An arm's pass rate and its difference from the baseline, with their intervals.

        `labels` corrects both for the grader's errors. It is a sheet from `critlab label --sample`, or a random
        sample as a mapping such as `{("t1", "v2", 1): "pass"}`. Read the result's `warnings`.
        """
        names, baseline = [each.name for each in self.arms], baseline or self.about.baseline
        if unknown := {arm, baseline}.difference(names):
            raise InputError(f"{self.label} has no arm {unknown.pop()!r}; its arms are {', '.join(names)}.")
        given = None if labels is None else read_labels(labels, lambda: self.attempts(cut))
        return rates(self.attempts(cut), names, baseline, given)[arm]

    def judges(self, cut: str | None = None) -> dict[str, Judge]:
        """By task id, those of a cut's judges that were stored whole."""
        return stored_judges(self.cut(cut))

    def flips(self, before: str, after: str) -> list[Flip]:
        """The answers on which two cuts disagree."""
        with Store.reading(self.path) as store:
            return flips(*(self._shown(store.attempts(self.cut(name).name)) for name in (before, after)))

    def regrade(self, tasks: Iterable[Task] = (), *, name: str, note: str = "") -> list[Flip]:
        """Grade every stored answer of every arm again, as a new cut. Returns what flipped since the cut before.

        It is free: of a critic or another slow grader it uses the stored grades, and `critlab.assess` buys new ones.
        A task that is not given keeps the graders that it had.
        """
        given, before = self.tasks_to_regrade(tasks, name), self.cut().name
        panels = panels_of(given)
        cuts.self_test(panels)
        with Store.writing(self.path) as store:
            cuts.free_the_name(store, name)
            cuts.require_same_prompts(store, given)
            everyone = cuts.begin_cut(store, panels, name, note)
            for task in sorted({task for task, _, _ in store.answered()} - panels.keys()):
                members = everyone[task].members if task in everyone else None
                if not members or any(not each.grader and each.spec["kind"] != "grader" for each in members):
                    raise InputError(
                        f"The run does not hold the judge of task {task!r}: give the tasks (--suite) to regrade with."
                    )
            if lacking := next(cuts.grade_for_free(store, name, everyone, call_judges=True), None):
                raise InputError(
                    f"A grader of task {lacking.key.task!r} has not seen all of its answers, and a regrade spends "
                    "nothing. To ask it, use `critlab regrade --assess`, or `await critlab.assess(run, tasks, ...)`."
                )
            store.put_cut_state(name, GRADING_VERSION, whole=True)
            cuts.make_current(store, name)
        self.refresh()
        return self.flips(before, name)

    def tasks_to_regrade(self, tasks: Iterable[Task], cut: str) -> list[Task]:
        """Those of the tasks that the run has."""
        require_text(cut, "A cut's name")
        known, offered = {task.id for task in self.tasks}, list(tasks)
        given = [task for task in offered if task.id in known]
        if offered and not given:
            raise InputError(f"None of these tasks is in {self.label}, whose first is {self.tasks[0].id!r}.")
        return given

    def _absence(self) -> Callable[[str, str], bool]:
        tasks, arms = set(self.about.absent_tasks), set(self.about.absent_arms)
        return lambda task, arm: task in tasks or arm in arms

    def _shown(self, attempts: Iterator[Attempt]) -> Iterator[Attempt]:
        is_absent = self._absence()
        return (each for each in attempts if not is_absent(each.task, each.arm)) if self.only_current else attempts
