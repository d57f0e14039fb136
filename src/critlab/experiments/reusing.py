"""Finds the attempts that a run lacks and another has paid for, and copies them in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from critlab.experiments.budget import Payer
from critlab.experiments.resuming import asked
from critlab.experiments.runner import Runner
from critlab.experiments.schedule import Schedule
from critlab.grading.cuts import current_cut, grade_for_free
from critlab.store.database import holds_run
from critlab.store.records import Attempt, Key, plain
from critlab.store.store import Store

Folders = Sequence[str | PathLike[str]]


def paid_elsewhere(folders: Folders, schedule: Schedule) -> set[Key]:
    return {key for key, _, _ in _found(folders, schedule, transcripts=False)}


async def copy_in(folders: Folders, schedule: Schedule, runner: Runner) -> None:
    """Each answer comes with the grades that were paid for it. Both count towards the cap, as they will on resuming."""
    store, budget, is_any = runner.store, runner.payments.budget, False
    for key, attempt, source in _found(folders, schedule, transcripts=True):
        (stored, answer), is_any = store.add_answer(key, attempt.answer, attempt.created), True
        budget.charge(Payer(key.arm), answer.cost or 0.0, failed=False)
        for grade in source.grades(attempt.key):
            store.add_grade(stored, grade)
            budget.charge(Payer(grade.grader, is_grader=True), grade.verdict.cost or 0.0, failed=False)
    if is_any:
        store.commit()
        await runner.grade(grade_for_free(store, runner.cut, runner.panels))


def _found(folders: Folders, schedule: Schedule, *, transcripts: bool) -> Iterator[tuple[Key, Attempt, Store]]:
    if not folders:
        return
    due = {job.key for job in schedule.first_attempts() if not job.arm.starts_from}
    for folder in filter(holds_run, map(Path, folders)):
        with Store.reading(folder) as source:
            about, (tasks, arms) = source.about(), _unchanged(schedule, source)
            if about is None or not any(key.task in tasks and key.arm in arms for key in due):
                continue
            for each in source.attempts(current_cut(source.cuts(), about).name, transcripts=transcripts):
                key = each.key._replace(retry=0)
                is_empty = each.answer.na_reason or (each.verdict is not None and each.verdict.reason == "empty")
                would_be_asked_again = each.key in about.outage or (schedule.retry_na and is_empty)
                if key in due and each.task in tasks and each.arm in arms and not would_be_asked_again:
                    due.remove(key)
                    yield key, each, source


def _unchanged(schedule: Schedule, source: Store) -> tuple[set[str], set[str]]:
    """The tasks and the arms that another run has just as this one does."""
    tasks, arms = {task.id: asked(task) for task in source.tasks()}, {arm.name: plain(arm) for arm in source.arms()}
    return (
        {task.id for task in schedule.tasks if tasks.get(task.id) == source.as_stored(asked(task.record()))},
        {arm.name for arm in schedule.arms if arms.get(arm.name) == source.as_stored(plain(arm.record()))},
    )
