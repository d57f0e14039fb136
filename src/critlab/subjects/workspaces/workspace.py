"""The files that a subject works among, held in memory so that the originals are never touched.

A nested file of guidance, such as `tests/AGENTS.md`, keeps its folder if it lies in the workspace, under another such
file of the arm's, or in a folder of the repository that the workspace has too. Otherwise the suite has to place it with
`as`.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from critlab.core.snapshot import FOR_AGENTS, File, Snapshot, require_plain
from critlab.core.subject import Request
from critlab.errors import InputError, StopRunError
from critlab.files.text import MEGABYTE, decode
from critlab.subjects.sandbox.isolation import Isolation
from critlab.subjects.workspaces.repository import NOT_SOURCE

MAX_FILES = 10_000
MAX_BYTES = 50 * MEGABYTE

STARTUP_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md", "AGENTS.override.md")
_STARTUP = re.compile(r"((?:.*/)??)(?:\.claude/)?(?:CLAUDE|AGENTS|AGENTS\.override)\.md")
# Agents find skills and rules only under these folders, so such guidance keeps that much of its path.
_NATIVE_PLACE = re.compile(r"(?:^|/)(\.(?:claude|agents|codex)/(?:(?:skills|rules)(?:/.*)?|CLAUDE\.md))$")
# What a coding agent picks up from the folders above the one that it works in.
_INHERITED = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude", ".agents", ".git")
_SYSTEM_TEMPORARY = ("/tmp", "/var/tmp")


@dataclass(frozen=True)
class Workspace:
    """A snapshot of a folder. `Workspace()` is the empty one."""

    files: Mapping[str, bytes] = field(default_factory=dict[str, bytes], repr=False)
    """Each file's content, by its relative POSIX path."""
    guidance: tuple[str, ...] = ()
    """Which of the files are the guidance under test."""
    isolation: Isolation | None = None
    """How commands run in its copies; None if it is only read."""
    folder: Path | None = field(default=None, compare=False)
    """Where it was read from."""
    is_repository: bool = False
    """Whether it may be too large to describe, or to look for in a tool's output, file by file."""
    sources: Mapping[str, Path] = field(default_factory=dict[str, Path], compare=False, repr=False)
    """Where each file of the guidance was read from."""

    def __post_init__(self) -> None:
        for path in () if isinstance(self.files, Snapshot) else self.files:
            require_plain(path)
        if missing := [path for path in self.guidance if path not in self.files]:
            raise InputError(f"The guidance {missing[0]!r} is not one of the workspace's files.")
        object.__setattr__(self, "files", Snapshot.of(self.files))
        object.__setattr__(self, "guidance", tuple(dict.fromkeys(self.guidance)))

    @classmethod
    def read(
        cls, folder: Path | None, guidance: Sequence[Path] = (), places: Sequence[PurePosixPath] = ()
    ) -> Workspace:
        """Snapshot a folder, and lay each guidance file or folder over it, at `places` or under its own name.

        Guidance that already lies in the folder stays where it is. Version control and installed packages are left out.
        """
        if folder is not None and not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder to use as a workspace.")
        sources = {} if folder is None else dict(_walk(folder, PurePosixPath()))
        guiding: dict[str, Path] = {}
        for path, place in zip(guidance, places or [place_of(path, folder) for path in guidance], strict=True):
            if not path.exists():
                raise InputError(f"{path}: there is no such guidance file or folder.")
            found = dict(_walk(path, place))
            if not found:
                raise InputError(f"{path} holds no file, so it can't be guidance.")
            if clash := next((name for name in found if guiding.get(name, found[name]) != found[name]), None):
                raise InputError(
                    f"{guiding[clash]} and {found[clash]} would both be {clash}: move one of them with `as`."
                )
            guiding |= found
        sources |= guiding
        if sum(path.stat().st_size for path in sources.values()) > MAX_BYTES:
            largest = max(sources.values(), key=lambda path: path.stat().st_size)
            raise InputError(
                f"A workspace holds at most {MAX_BYTES // MEGABYTE} MB, since every attempt gets a copy. "
                f"Keep only what the tasks need; the largest file is {largest}."
            )
        files = {name: File(path.read_bytes(), bool(path.stat().st_mode & 0o100)) for name, path in sources.items()}
        return cls(Snapshot(files), tuple(guiding), folder=folder, sources=guiding)

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.files)

    @cached_property
    def watched(self) -> list[str]:
        """The files whose reading is recorded: all of them, or of a repository the instructions for agents."""
        return [p for p in self.files if not self.is_repository or p in self.guidance or FOR_AGENTS.search(p)]

    def with_files(self, files: Mapping[str, bytes]) -> Workspace:
        """The workspace with new content in some of its files."""
        entries = self.snapshot.entries
        return replace(
            self, files=Snapshot(entries | {p: File(new, entries[p].executable) for p, new in files.items()})
        )

    def guided(self, arm: Workspace, withheld: Sequence[Path] = ()) -> Workspace:
        """The workspace with an arm's guidance laid over it, and without any arm's where it lies in the folder."""
        guidance = arm.snapshot.only(arm.guidance)
        top = self.folder and self.folder.resolve()
        places = {path.relative_to(top).as_posix() for path in map(located, withheld) if top and top in path.parents}
        # With CLAUDE.md gone, an agent would load the AGENTS.md beside it, which mostly says the same.
        for folder in {found[1] for place in places if (found := _STARTUP.fullmatch(place))}:
            if guidance.entries.keys().isdisjoint(beside := [folder + name for name in STARTUP_FILES]):
                places.update(beside)
        gone, entries = tuple(f"{place}/" for place in places), self.snapshot.entries
        kept = {path: file for path, file in entries.items() if not f"{path}/".startswith(gone)}
        # A link, as from .claude/skills to .agents/skills, has become a copy.
        copies = {entries[path].digest for path in entries.keys() - kept.keys() if FOR_AGENTS.search(path)}
        copies -= {file.digest for file in guidance.entries.values()}
        kept = {
            path: file
            for path, file in kept.items()
            if not (copies and FOR_AGENTS.search(path) and file.digest in copies)
        }
        return replace(self, files=Snapshot(kept | guidance.entries), guidance=arm.guidance, sources=arm.sources)

    def describe(self) -> dict[str, Any]:
        """What identifies it. A repository's ordinary files have one digest between them."""
        if not self.is_repository:
            return {"workspace": self.digests()}
        rest = self.snapshot.only(self.files.keys() - set(self.watched))
        return {
            "workspace": self.digests(),
            "repository": rest.digest,
            **(self.isolation.describe() if self.isolation else {}),
        }

    async def prepare(self) -> None:
        if self.isolation:
            from critlab.subjects.sandbox.copy import prepare

            await prepare(self.snapshot, self.isolation)

    def digests(self) -> dict[str, str]:
        """A short hash of each watched file."""
        return {path: self.snapshot.entries[path].digest[:16] for path in self.watched}

    def text(self, path: str) -> str | None:
        """A file's text with Unix line ends, or None if it holds binary data."""
        try:
            return decode(self.files[path], path).replace("\r\n", "\n").replace("\r", "\n")
        except InputError:
            return None

    def write(self, folder: Path) -> None:
        """Make a new folder with these files in it."""
        self.snapshot.write(folder)

    @contextmanager
    def laid_out(self) -> Generator[Path]:
        """A fresh copy on disk, with no home folder, repository or instruction file above it; removed afterwards.

        Its parent is a private folder, which the caller may use for other throw-away files.

        It lies in the first of `TMPDIR`, `/tmp`, `/var/tmp` and, on Windows, `PROGRAMDATA` that is so placed.
        """
        with tempfile.TemporaryDirectory(prefix="critlab-", dir=neutral_folder(), ignore_cleanup_errors=True) as top:
            root = Path(top) / "workspace"
            self.write(root)
            yield root


class Variation(Protocol):
    """Makes an arm's files differ from one attempt to the next."""

    def __call__(self, workspace: Workspace, request: Request) -> Workspace: ...

    def describe(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Workspaces:
    """An arm's workspace, and the fixtures that take its place for the tasks that name one."""

    default: Workspace = field(default_factory=Workspace)
    fixtures: Mapping[str, Workspace] = field(default_factory=dict[str, Workspace])
    withheld: tuple[Path, ...] = ()
    """Where every arm's guidance lies. A task's own workspace is given without it."""
    as_named: Callable[[], Workspace] | None = field(default=None, repr=False, compare=False)
    """Reads the default workspace with nothing withheld or moved, as the first release did."""
    variation: Variation | None = None
    _of_tasks: dict[str, Workspace] = field(default_factory=dict[str, Workspace], init=False, repr=False, compare=False)

    def for_data(self, data: Any) -> Workspace:
        """The workspace of a task with this data."""
        match data:
            case {"fixture": str(name)} if name in self.fixtures:
                return self.fixtures[name]
            case {"fixture": str(name)}:
                known = ", ".join(self.fixtures) or "none"
                raise InputError(f"A task names the fixture {name!r}, which this arm lacks. Its fixtures: {known}.")
            case _:
                return self.default

    def of(self, request: Request) -> Workspace:
        workspace = self.for_task(request.workspace) if request.workspace else self.for_data(request.data)
        return self.variation(workspace, request) if self.variation else workspace

    def for_task(self, own: Workspace) -> Workspace:
        """A task's own workspace, with this arm's guidance."""
        # Not by identity: a worker of a cluster is sent a new copy with each attempt.
        key = repr((own.snapshot.digest, own.folder, own.isolation and own.isolation.describe()))
        if key not in self._of_tasks:
            self._of_tasks[key] = own.guided(self.default, self.withheld)
        return self._of_tasks[key]

    def as_first_released(self) -> Workspaces:
        return Workspaces(self.as_named(), self.fixtures) if self.as_named else self

    def all(self) -> list[Workspace]:
        return [self.default, *self.fixtures.values()]

    def edited(self, edit: Callable[[Workspace], Workspace]) -> Workspaces:
        return replace(
            self,
            as_named=None,
            default=edit(self.default),
            fixtures={name: edit(each) for name, each in self.fixtures.items()},
        )

    def describe(self) -> dict[str, Any]:
        facets: dict[str, Any] = {
            **self.default.describe(),
            "guidance": sorted({path for workspace in self.all() for path in workspace.guidance}),
        }
        if self.fixtures:
            facets["fixtures"] = {name: fixture.digests() for name, fixture in sorted(self.fixtures.items())}
        return facets | (self.variation.describe() if self.variation else {})


def located(path: Path) -> Path:
    """The absolute path, except that a link keeps its own name: CLAUDE.md is often a link to AGENTS.md."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def place_of(guidance: Path, folder: Path | None = None) -> PurePosixPath:
    """Where in a workspace a guidance file or folder goes."""
    path = located(guidance)
    if folder is not None and path.is_relative_to(folder.resolve()):
        return PurePosixPath(path.relative_to(folder.resolve()).as_posix())
    native = _NATIVE_PLACE.search(path.as_posix())
    return PurePosixPath(native[1] if native else path.name)


def _walk(top: Path, place: PurePosixPath) -> Iterator[tuple[str, Path]]:
    """Each file at or under `top`, with its path in the workspace. Links are followed only within `top`."""
    boundary = top.resolve()
    pending: list[tuple[Path, PurePosixPath, tuple[Path, ...]]] = [(top, place, ())]
    seen = 0
    while pending:
        path, name, above = pending.pop()
        if not path.exists():
            raise InputError(f"{path} is a link to nothing: mend it or remove it.")
        real = path.resolve()
        if not real.is_relative_to(boundary):
            raise InputError(f"{path} is a link that leaves {top}. Put a copy of its target there, or remove it.")
        if (seen := seen + 1) > MAX_FILES:
            raise InputError(f"{top} holds over {MAX_FILES:,} files and folders. Keep only what the tasks need.")
        if real.is_file():
            yield str(name), path
        elif real.is_dir() and real not in above and not (real / "run.sqlite").exists():
            children = sorted((child for child in path.iterdir() if child.name not in NOT_SOURCE), reverse=True)
            pending += [(child, name / child.name, (*above, real)) for child in children]


def neutral_folder() -> Path:
    """The first temporary folder from which a coding agent would inherit nothing. One in the home folder comes last."""
    home = Path.home().resolve()
    # Windows keeps TEMP inside the home folder, and has these others that any user may write to.
    shared = (os.environ.get(name) for name in ("PROGRAMDATA", "PUBLIC"))
    names = filter(None, (tempfile.gettempdir(), *_SYSTEM_TEMPORARY, *shared))
    folders = [folder for folder in dict.fromkeys(Path(name).resolve() for name in names) if os.access(folder, os.W_OK)]
    faults: list[str] = []
    for folder in sorted(folders, key=lambda folder: folder.is_relative_to(home)):
        inherited = (above / name for above in (folder, *folder.parents) for name in _INHERITED)
        if not (found := next((path for path in inherited if path.exists()), None)):
            return folder
        faults.append(f"an agent in {folder} would see {found}")
    raise StopRunError(f"There is no clean place for a workspace: {'; '.join(faults)}. Set TMPDIR to another folder.")
