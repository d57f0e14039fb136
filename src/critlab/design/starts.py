"""Checks that each arm with `starts_from` can be given the draft that it names."""

from __future__ import annotations

from collections.abc import Sequence

from critlab.design.arm import Arm
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.subjects.workspaces.workspace import Workspaces


def check_starts(arms: Sequence[Arm], tasks: Sequence[Task]) -> None:
    for arm in arms:
        if arm.starts_from is not None and (problem := _problem(arm, arms, tasks)):
            raise InputError(f"Arm {arm.name!r} can't start from {arm.starts_from!r:.80}: {problem}")


def _problem(arm: Arm, arms: Sequence[Arm], tasks: Sequence[Task]) -> str | None:
    sources = {other.name: other for other in arms if other.starts_from is None}
    if arm.starts_from not in list(sources):
        return f"name an arm that writes its own answers ({', '.join(sources) or 'there is none'})."
    if task := next((each for each in tasks if arm.runs(each) and not sources[str(arm.starts_from)].runs(each)), None):
        return f"that arm does not run task {task.id!r}. Give both the same `tasks`."
    if arm.record().facets.get("delivery") == "native":
        return "a coding agent can't be handed a draft. Use a pydantic-ai model, or a function."
    workspaces = getattr(arm.subject, "workspaces", None)
    edits = isinstance(workspaces, Workspaces) and any(each.isolation for each in workspaces.all())
    if edits or any(task.workspace is not None for task in tasks if arm.runs(task)):
        return "a draft's changes to files are not handed on. Leave `starts_from` out where agents edit."
    return None
