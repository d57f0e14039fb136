"""Finds the rubrics that a name, a file, a folder, a suite or a run holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from critlab.design.guidance import Coverage, coverage
from critlab.errors import InputError
from critlab.files.documents import SUFFIXES, Document
from critlab.judges.adapter import adapt
from critlab.judges.rubrics import rubric_file
from critlab.judges.rubrics.rubric import Rubric
from critlab.results.run import Run
from critlab.suites.rules import is_visiting
from critlab.suites.suite import FILE_NAMES, Suite


@dataclass(frozen=True)
class Listed:
    """A rubric, and what its source says of its use."""

    rubric: Rubric
    prompt: str | None = None
    tasks: tuple[str, ...] = ()
    """The ids of the tasks that it grades; none for a rubric on its own."""
    expected_output: Any = None
    """That of its task in a suite, which may have been mended since a run stored it."""


@dataclass(frozen=True)
class Source:
    path: Path
    rubrics: list[Listed]
    suite: Suite | None = None

    def coverage(self) -> Coverage | None:
        """Which sections of its guidance a suite's tasks cover; None if there is no guidance to cover."""
        if self.suite is None:
            return None
        try:
            workspaces = [workspace for arm in self.suite.arms for workspace in arm.workspaces().all()]
        except InputError:
            if self.suite.examples_at:
                raise
            return None  # lore-plugin's suites are often published without their fixtures.
        covered = coverage(self.suite.tasks, workspaces)
        return covered if covered.sections else None


def sources(target: str) -> list[Source]:
    """A shipped rubric, a rubric's file, a suite's file or folder, or every one of these in a folder."""
    path = rubric_file.locate(target)
    found = [_read(file) for file in _files(path)] if path.is_dir() else [_read(path)]
    if not found:
        raise InputError(f"{path} holds no rubric and no suite: their files end in {', '.join(SUFFIXES)}.")
    return found


def stored_in(run: Run) -> Source:
    """The rubrics of a run's newest cut."""
    prompts = {task.id: task.prompt for task in run.tasks}
    users: dict[Rubric, list[str]] = {}
    for task, judge in run.judges().items():
        if isinstance(judge, Rubric):
            users.setdefault(judge, []).append(task)
    if not users:
        raise InputError(f"{run.label} stores no rubric: name the rubric or the suite to hold against its answers.")
    return Source(
        run.path,
        [
            Listed(replace(rubric, name=tasks[0]) if len(tasks) == 1 else rubric, prompts.get(tasks[0]), tuple(tasks))
            for rubric, tasks in users.items()
        ],
    )


def _files(folder: Path, *, top: bool = True) -> Iterator[Path]:
    """A suite's folder stands for the suite alone, since its workspaces hold files that are not rubrics."""
    if suite := next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None):
        yield suite
    elif top:
        for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
            if path.is_dir():
                yield from _files(path, top=False)
            elif path.suffix.lower() in SUFFIXES:
                yield path


def _listed(suite: Suite) -> Iterator[Listed]:
    """Each task's rubric. The first also answers for the warnings about the rest of the suite."""
    found = [(t, each.source) for t in suite.tasks for each in adapt(t.judge, t.id) if isinstance(each.source, Rubric)]
    # A rule's rubric is listed with its own tasks, or else once, and not with every task that it may bear on.
    visiting = {id(rubric): (task, rubric) for task, rubric in found if is_visiting(rubric)}
    found = [(task, rubric) for task, rubric in found if id(rubric) not in visiting]
    at_home = {rubric.name for _, rubric in found}
    found += [(task, rubric) for task, rubric in visiting.values() if rubric.name not in at_home]
    in_rubrics = {warning for _, rubric in found for warning in rubric.warnings}
    others, told = [warning for warning in suite.warnings if warning not in in_rubrics], set[str]()
    for task, rubric in found:
        warnings = tuple(warning for warning in (*others, *rubric.warnings) if warning not in told)
        told.update(warnings)
        yield Listed(replace(rubric, name=task.id, warnings=warnings), task.prompt, (task.id,), task.expected_output)


def _read(path: Path) -> Source:
    document = Document.read(path)
    match document.data:
        case {"tasks": _} | {"arms": _}:
            suite = Suite.load(path)
            return Source(path, list(_listed(suite)), suite)
        case _:
            return Source(path, [Listed(Rubric.load(path))])
