"""Checks that a saved run has the same tasks and arms as the experiment that is about to add to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from critlab.design.differences import differences
from critlab.errors import InputError
from critlab.store.records import ArmRecord, TaskRecord, plain
from critlab.store.store import Store

FIRST_CUT = "first"


def check_unchanged(store: Store, tasks: Sequence[TaskRecord], arms: Sequence[ArmRecord]) -> list[str]:
    """Refuse to mix answers to different questions. Returns warnings for the changes that may not matter."""
    answered = list(store.answered())
    answered_arms = {arm for _, arm, _ in answered}
    stored_arms = {arm.name: arm for arm in store.arms() if arm.name in answered_arms}
    kept = [(stored_arms[arm.name], arm) for arm in arms if arm.name in stored_arms]
    changes = [
        *_changed_tasks(store, tasks, answered),
        *(
            f"arm {new.name!r}, {change}"
            for old, new in kept
            for change in differences(old.facets, store.as_stored(new.facets))
        ),
    ]
    if changes:
        listed = "".join(f"\n- {change}" for change in changes[:20])
        raise InputError(
            f"{store.folder} holds answers from a different set-up, and new ones must not mix with them:{listed}\n"
            "Choose another run folder, give what changed a new name, or undo the change."
        )
    return [
        f"The code of arm {new.name!r} changed between invocations, and answers from both are counted. "
        "Give the arm a `version` to have such a change refused."
        for old, new in kept
        if old.code and new.code and old.code != new.code
    ]


def _changed_tasks(store: Store, tasks: Sequence[TaskRecord], answered: list[tuple[str, str, bool]]) -> Iterator[str]:
    """What a subject saw of the tasks that have answers, and would now see otherwise."""
    asked, repaired = {task for task, _, _ in answered}, {task for task, _, repair in answered if repair}
    stored = {task.id: task for task in store.tasks() if task.id in asked}
    for task in tasks:
        if task.id in stored and task != stored[task.id]:
            seen = ("prompt", "data", "clue") if task.id in repaired else ("prompt", "data")
            old, new = ({name: record[name] for name in seen} for record in (plain(stored[task.id]), plain(task)))
            yield from (f"task {task.id!r}, {change}" for change in differences(old, store.as_stored(new)))


def cut_to_extend(store: Store, judges: Mapping[str, dict[str, Any]]) -> str | None:
    """The newest cut that these judges agree with, if any does."""
    distinct = {id(spec): spec for spec in judges.values()}
    stored = {key: store.as_stored(spec) for key, spec in distinct.items()}
    for cut in reversed(store.cuts()):
        if all(cut.judges[task] == stored[id(spec)] for task, spec in judges.items() if task in cut.judges):
            return cut.name
    return None


def next_cut_name(store: Store) -> str:
    taken = {cut.name for cut in store.cuts()}
    if not taken:
        return FIRST_CUT
    return next(name for number in range(len(taken) + 1, 2 * len(taken) + 2) if (name := f"cut-{number}") not in taken)
