"""The files that a suite's arms and tasks start from, and where each arm's guidance goes among them."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from critlab.core.snapshot import Snapshot, is_plain
from critlab.errors import InputError
from critlab.files.documents import SUFFIXES, Document
from critlab.files.yaml_tree import Place
from critlab.subjects.sandbox.git import GitError, git
from critlab.subjects.sandbox.isolation import Isolation
from critlab.subjects.workspaces.origin import Origin
from critlab.subjects.workspaces.repository import Blobs, commit_id, read_repository
from critlab.subjects.workspaces.workspace import Workspace, located, place_of
from critlab.suites.suite_file import ArmEntry, CommandEntry, GuidanceEntry, Start, SuiteFile, TaskEntry

_BY_FOLDER = ("CLAUDE.md", "AGENTS.md")


@dataclass(frozen=True)
class Layout:
    document: Document
    spec: SuiteFile | None = None
    isolation: Isolation = field(default_factory=Isolation)
    """What the user chose for this invocation. No suite can change it."""
    _origins: dict[Origin, Origin] = field(default_factory=dict[Origin, Origin])
    _blobs: Blobs = field(default_factory=Blobs)

    def path(self, name: str) -> Path:
        return self.document.path.parent / Path(name.replace("\\", "/")).expanduser()

    def origin(self, own: Start, place: Place, setup: str | None = None) -> Origin | None:
        """Where an arm's or a task's files come from. What it leaves unsaid is the suite's."""
        shared = self.spec or Start()
        name, commit = own.workspace or shared.workspace, own.commit or (None if own.workspace else shared.commit)
        edit = shared.edit if own.edit is None else own.edit
        if name is None:
            if (own.commit or own.edit) or ((commit or edit) and not self._tasks_have_workspaces):
                raise self.document.error(
                    place, "`edit` and `commit` need a `workspace`: name the repository's folder."
                )
            return None
        folder = self.path(name)
        private = (*self._own_files, located(folder), self.document.path.parent.resolve())
        setup = setup or (self.spec.setup if self.spec else None)
        isolation = replace(self.isolation, setup=setup, private=private) if edit else None
        origin = Origin(folder, commit, isolation, (*self._own_files, self.document.path.parent), self._blobs)
        return self._origins.setdefault(origin, origin)

    def of_task(self, entry: TaskEntry, place: Place) -> Origin | None:
        """None for a task that starts from its arm's files."""
        if not _has_start(entry):
            return None
        if arm := next((name for name, arm in self._arms.items() if arm.workspace or arm.commit or arm.edit), None):
            raise self.document.error(
                place,
                f"this task and the arm {arm} both say which files to start from. Let the arms differ in `guidance`.",
            )
        return self.origin(entry, place, entry.setup)

    def is_edited(self, task: Start) -> bool:
        """Whether every arm may edit in this task."""
        own = [task] if isinstance(task, TaskEntry) and _has_start(task) else self._arms.values()
        return all(self.spec and self.spec.edit if each.edit is None else each.edit for each in own)

    def of_arm(self, entry: ArmEntry, place: Place) -> Workspace:
        # The arm's own files would be read, set up and compared on resuming, and never used.
        origin = None if self._tasks and all(_has_start(task) for task in self._tasks) else self.origin(entry, place)
        base = origin.workspace if origin else Workspace()
        workspace = base.guided(self._guidance(entry), self.withheld)
        for other in self._arms.values() if not entry.guidance else ():
            # A baseline that holds a copy of all the guidance is no baseline.
            try:
                theirs = self._guidance(other).files
            except InputError:
                continue  # It is reported for the arm that names it.
            if theirs and all(workspace.files.get(path) == content for path, content in theirs.items()):
                workspace = replace(workspace, files=workspace.snapshot.only(workspace.files.keys() - theirs.keys()))
        return workspace

    @cached_property
    def withheld(self) -> tuple[Path, ...]:
        """Where the guidance under test lies. A workspace that holds it is given without it, and without the suite."""
        paths = [located(self.path(each.file)) for arm in self._arms.values() for each in arm.guidance_entries]
        suite = self.document.path.parent.resolve()
        shared = [folder for folder in self._folders if folder in suite.parents]
        exposed = any(folder in path.parents and suite not in path.parents for folder in shared for path in paths)
        return (*paths, *([suite] if exposed else []))

    @cached_property
    def _arms(self) -> Mapping[str, ArmEntry]:
        return {name: arm or ArmEntry() for name, arm in self.spec.arms.items()} if self.spec else {}

    @cached_property
    def _tasks(self) -> Sequence[TaskEntry]:
        return self.spec.tasks if self.spec and isinstance(self.spec.tasks, list) else ()

    @cached_property
    def _tasks_have_workspaces(self) -> bool:
        return any(task.workspace for task in self._tasks)

    @cached_property
    def _folders(self) -> list[Path]:
        starts = (self.spec, *self._tasks, *self._arms.values()) if self.spec else ()
        return list(dict.fromkeys(self.path(each.workspace).resolve() for each in starts if each.workspace))

    @cached_property
    def _own_files(self) -> tuple[Path, ...]:
        """The suite's file, and all that it grades with."""
        names: list[str | None] = []
        rules = self.spec.rules if self.spec else ()
        for each in (self.spec, *self._tasks, *rules) if self.spec else ():
            names.append(each.command.hidden if isinstance(each.command, CommandEntry) else None)
        for each in (*self._tasks, *rules):
            is_file = isinstance(each.rubric, str) and Path(each.rubric).suffix.lower() in SUFFIXES
            names += [each.reference if isinstance(each, TaskEntry) else None, str(each.rubric) * is_file]
        return (self.document.path.resolve(), *dict.fromkeys(self.path(name).resolve() for name in names if name))

    def _guidance(self, arm: ArmEntry) -> Workspace:
        entries = arm.guidance_entries
        name = arm.workspace or (self.spec and self.spec.workspace)
        folders = [self.path(name).resolve()] if name else self._folders if self._tasks_have_workspaces else []
        paths = [self.path(entry.file) for entry in entries]
        places = [self._place(entry, paths, folders) for entry in entries]
        current = [index for index, entry in enumerate(entries) if entry.commit is None]
        found = Workspace.read(None, [paths[index] for index in current], [places[index] for index in current])
        files = {path: found.snapshot.entries[path] for path in found.guidance}
        sources = dict(found.sources)
        for entry, path, place in zip(entries, paths, places, strict=True):
            earlier = _at_commit(path, entry.commit, place).entries if entry.commit else {}
            files |= earlier
            sources |= {name: path / PurePosixPath(name).relative_to(place) for name in earlier}
        return Workspace(Snapshot(files), tuple(files), sources=sources)

    def _place(self, entry: GuidanceEntry, all_paths: Sequence[Path], folders: Sequence[Path]) -> PurePosixPath:
        if entry.place is not None:
            if not is_plain(place := posixpath.normpath(entry.place.replace("\\", "/"))):
                raise InputError(f"`as: {entry.place}` must be a path within the workspace, such as AGENTS.md.")
            return PurePosixPath(place)
        path, suite = located(self.path(entry.file)), self.document.path.parent.resolve()
        for folder in folders:
            # The suite's own versions of a file are no part of a repository that the suite lies in.
            is_suites = folder in suite.parents and suite in path.parents
            if path.is_relative_to(folder) and not (is_suites and (path.name in _BY_FOLDER or self._edits)):
                return place_of(path, folder)
        if path.name not in _BY_FOLDER or path.parent.name == ".claude":
            return place_of(path)
        # tests/AGENTS.md holds for tests/ alone, if it lies under another such file or the workspace has that folder.
        tops = {located(other).parent for other in all_paths if other.name in _BY_FOLDER}
        for top in reversed(path.parents[1:] if len(path.parents) > 1 else ()):
            nested = path.relative_to(top)
            if top in tops or (
                suite not in path.parents
                and (top / ".git").exists()
                and any((folder / nested.parent).is_dir() for folder in folders)
            ):
                return PurePosixPath(nested.as_posix())
        return place_of(path)

    @property
    def _edits(self) -> bool:
        return self.spec is not None and any(each.edit for each in (self.spec, *self._tasks, *self._arms.values()))


def _has_start(task: TaskEntry) -> bool:
    return bool(task.workspace or task.commit or task.setup) or task.edit is not None


def _at_commit(path: Path, revision: str, place: PurePosixPath) -> Snapshot:
    path = located(path)
    folder = next(folder for folder in path.parents if folder.is_dir())
    commit, name = commit_id(folder, revision), path.relative_to(folder).as_posix()
    try:
        git(folder, "cat-file", "-e", f"{commit}:./{name}")
    except GitError:
        raise InputError(f"{path} did not exist at the commit {revision!r}.") from None
    files = read_repository(folder, commit).entries
    return Snapshot({f"{place}{p[len(name) :]}": file for p, file in files.items() if f"{p}/".startswith(f"{name}/")})
