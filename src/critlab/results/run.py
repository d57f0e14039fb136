"""A stored run: read it, compare its arms, grade it again."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from critlab.core.verdict import Judge
from critlab.design.task import Task, require_text
from critlab.errors import InputError
from critlab.grading import cuts
from critlab.results.restoring import MANIFEST
from critlab.results.rows import COLUMNS, row_of
from critlab.stats.comparison import Comparison, Tally, compare_arms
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

    Wherever a method takes `cut`, the default is the newest.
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
            raise InputError(
                f"There is no run in {folder}: give the folder that `critlab run` or `critlab import` wrote with --out."
            )
        with Store.reading(folder) as store:
            about = store.about()
            assert about is not None
            return cls(folder, about, store.tasks(), store.arms(), store.cuts(), str(given), export_copy=copy)

    def cut(self, name: str | None = None) -> Cut:
        for cut in reversed(self.cuts):
            if name in (None, cut.name):
                return cut
        raise InputError(f"{self.label} has no cut {name!r}; its cuts are {', '.join(cut.name for cut in self.cuts)}.")

    def attempts(
        self, cut: str | None = None, *, transcripts: bool = False, superseded: bool = False
    ) -> Iterator[Attempt]:
        """Stream the attempts, repairs included. `superseded` adds the n/a attempts that were retried."""
        name = self.cut(cut).name
        with Store.reading(self.path) as store:
            yield from store.attempts(name, transcripts=transcripts, superseded=superseded)

    def frame(self, cut: str | None = None) -> polars.DataFrame:
        """A row for each attempt. `passed` is null on n/a, so that a mean of it is a rate over graded answers."""
        import polars

        return polars.DataFrame(map(row_of, self.attempts(cut)), schema=COLUMNS, orient="row")

    def grid(self, cut: str | None = None) -> dict[str, dict[str, Tally]]:
        """The first attempts' outcomes, by arm and then by task."""
        grid: dict[str, dict[str, Tally]] = {arm.name: {} for arm in self.arms}
        with Store.reading(self.path) as store:
            for task, arm, outcome, count in store.outcomes(self.cut(cut).name):
                grid.setdefault(arm, {}).setdefault(task, Tally()).add(outcome, count)
        return grid

    def missing(self) -> int:
        """How many planned attempts have not been made, leaving aside arms that were stopped on purpose."""
        with Store.reading(self.path) as store:
            return sum(count for arm, count in store.missing().items() if arm not in self.about.stopped_arms)

    def compare(self, arm: str, *, baseline: str | None = None, cut: str | None = None) -> Comparison:
        """An arm against the baseline, corrected for the run's other arms just as its report is."""
        comparisons = compare_arms(self.grid(cut), baseline or self.about.baseline)
        for comparison in comparisons:
            if comparison.arm == arm:
                return comparison
        others = ", ".join(comparison.arm for comparison in comparisons) or "none"
        raise InputError(f"{arm!r} is not an arm to compare with the baseline; the others are: {others}.")

    def judges(self, cut: str | None = None) -> dict[str, Judge]:
        """By task id, those of a cut's judges that were stored whole."""
        return cuts.stored_judges(self.cut(cut))

    def flips(self, before: str, after: str) -> list[cuts.Flip]:
        """The answers on which two cuts disagree."""
        with Store.reading(self.path) as store:
            return cuts.flips(store.attempts(self.cut(before).name), store.attempts(self.cut(after).name))

    def regrade(self, tasks: Iterable[Task] = (), *, name: str, note: str = "") -> list[cuts.Flip]:
        """Grade every stored answer of every arm again, as a new cut. Returns what flipped since the cut before.

        A task that is not given keeps the judge that the newest cut stored for it.
        """
        require_text(name, "A cut's name")
        known = {task.id for task in self.tasks}
        offered = list(tasks)
        given = [task for task in offered if task.id in known]
        if offered and not given:
            raise InputError(f"None of these tasks is in {self.label}, whose first is {self.tasks[0].id!r}.")
        cuts.self_test(given)
        with Store.writing(self.path) as store:
            earlier = store.cuts()
            if any(cut.name == name for cut in earlier):
                raise InputError(
                    f"{self.label} has a cut {name!r}, and cuts are never overwritten: choose another name."
                )
            prompts = {task.id: task.prompt for task in store.tasks()}
            for task in given:
                if store.as_stored(task.prompt) != prompts[task.id] and prompts[task.id]:
                    raise InputError(
                        f"The prompt of task {task.id!r} is not the one that was answered. Restore it to regrade, "
                        "or run the new prompt into another folder."
                    )
            judges = cuts.stored_judges(earlier[-1]) | {task.id: task.judge for task in given}
            if lacking := sorted({task for task, _, _ in store.answered()} - judges.keys()):
                raise InputError(
                    f"The run does not hold the judge of task {lacking[0]!r}: give the tasks (--suite) to regrade with."
                )
            store.add_cut(Cut(name, note, judges=cuts.specs_of(judges)))
            cuts.grade_ungraded(store, name, judges)
            self.cuts = store.cuts()
        return self.flips(earlier[-1].name, name)
