"""Which arms and tasks are the same when several runs are reported together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from critlab.errors import InputError
from critlab.grading.critic_edition import edition_of
from critlab.results.run import Run
from critlab.stats.comparison import Tally
from critlab.store.records import Attempt
from critlab.store.store import Store

# Seconds. Two answers this quick can take the very same time by chance.
_INSTANT = 0.01


def side_by_side(runs: Sequence[Run]) -> Sequence[Run]:
    """The runs as a joint report reads them.

    Arms of one name are pooled. But runs of a single arm each, alike in nothing but its name, are there to be
    compared: each such arm goes by its run's label.
    """
    if len({Path(run.label).resolve() for run in runs}) < len(runs):
        raise InputError("One run is given twice, which would count its answers twice.")
    if copy := first_copy(runs):
        raise InputError(
            f"{copy[0].label} and {copy[1].label} hold the same answers, which would count twice: one is a copy "
            "or an export of the other. Give only the one that has more."
        )
    arms = [arm for run in runs for arm in run.arms]
    if len(arms) > len(runs) or len({arm.name for arm in arms}) > 1 or len({arm.fingerprint for arm in arms}) == 1:
        return runs
    names = [Path(run.label).name for run in runs]
    labels = names if len(set(names)) == len(names) and all(names) else [run.label for run in runs]
    return [_OneArm.called(label, run) for label, run in zip(labels, runs, strict=True)]


def first_copy(runs: Sequence[Run]) -> tuple[Run, Run] | None:
    """Two of the runs that share an answer.

    A copy or an export shares its run's id. Between other runs, only a measured time can't be a coincidence.
    """
    seen: dict[int, Run] = {}
    for run in runs if len(runs) > 1 else ():
        with Store.reading(run.path) as store:
            for *signature, seconds in store.signatures():
                is_measured = isinstance(seconds, float) and seconds > _INSTANT and seconds != round(seconds, 5)
                origin = None if is_measured and signature[3] else run.about.id or (run.about.name, run.about.created)
                if (first := seen.setdefault(hash((*signature, seconds, origin)), run)) is not run:
                    return first, run
    return None


def task_labels(runs: Sequence[Run]) -> list[dict[str, str]]:
    """For each run, its tasks' names in the whole: the id, unless an earlier run has that id for another prompt."""
    prompts: dict[str, str] = {}
    return [
        {
            # An import may not know the prompt.
            task.id: task.id
            if not task.prompt or prompts.setdefault(task.id, task.prompt) == task.prompt
            else f"{task.id} ({run.label})"
            for task in run.tasks
        }
        for run in runs
    ]


def critic_warnings(runs: Sequence[Run]) -> Iterator[str]:
    by_edition = {edition_of(run.about, run.arms, run.cuts): run.label for run in runs} if len(runs) > 1 else {}
    if len(labels := [label for edition, label in by_edition.items() if edition]) > 1:
        yield (
            f"{' and '.join(labels)} were begun by releases of critlab that ask a critic in different ways, "
            "so a difference may be the critics'."
        )


def pooling_warnings(runs: Sequence[Run], cut: str | None) -> Iterator[str]:
    yield from critic_warnings(runs)
    first_arms = {arm.name: (run, arm) for run in reversed(runs) for arm in run.arms}
    first_judges: dict[str, object] = {}
    for run, labels in zip(runs, task_labels(runs), strict=True):
        for arm in run.arms:
            first_run, first = first_arms[arm.name]
            if first.facets != arm.facets:
                facets = ", ".join(
                    key for key in first.facets | arm.facets if first.facets.get(key) != arm.facets.get(key)
                )
                yield f"Arm {arm.name} is pooled, though {first_run.label} and {run.label} differ in its {facets}."
        judges = [(task, judge) for task, judge in run.cut(cut).judges.items() if task in labels]
        if other := [task for task, judge in judges if first_judges.setdefault(labels[task], judge) != judge]:
            yield (
                f"{run.label} grades {len(other)} of the shared tasks, such as {other[0]}, with another judge, "
                "so a difference may be the judges'. Regrade the runs with one suite or rubric."
            )


class _OneArm(Run):
    """A run whose only arm goes by another name than the stored one."""

    @classmethod
    def called(cls, name: str, run: Run) -> _OneArm:
        arms = [replace(run.arms[0], name=name)]
        return cls(
            run.path,
            replace(run.about, baseline=name),
            run.tasks,
            arms,
            run.cuts,
            run.label,
            export_copy=run.export_copy,
            only_current=run.only_current,
        )

    def attempts(
        self, cut: str | None = None, *, transcripts: bool = False, superseded: bool = False
    ) -> Iterator[Attempt]:
        attempts = super().attempts(cut, transcripts=transcripts, superseded=superseded)
        return (replace(attempt, arm=self.arms[0].name) for attempt in attempts)

    def grid(self, cut: str | None = None) -> dict[str, dict[str, Tally]]:
        stored = super().grid(cut).values()
        return {self.arms[0].name: {task: tally for tasks in stored for task, tally in tasks.items()}}
