"""The files that a subject works among, held in memory so that the originals are never touched."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from critlab.core.subject import Request
from critlab.errors import InputError, StopRunError
from critlab.files.text import MEGABYTE, decode

MAX_FILES = 10_000
MAX_BYTES = 50 * MEGABYTE

_LEFT_OUT = frozenset({".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", ".DS_Store"})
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

    def __post_init__(self) -> None:
        for path in self.files:
            if PureWindowsPath(path).drive or {"", ".", ".."} & set(re.split(r"[\\/]", path)):
                raise InputError(f"{path!r} can't be a workspace file: give a plain relative path, as in docs/a.md.")
        if missing := [path for path in self.guidance if path not in self.files]:
            raise InputError(f"The guidance {missing[0]!r} is not one of the workspace's files.")
        object.__setattr__(self, "files", dict(sorted(self.files.items())))
        object.__setattr__(self, "guidance", tuple(dict.fromkeys(self.guidance)))

    @classmethod
    def read(cls, folder: Path | None, guidance: Sequence[Path] = ()) -> Workspace:
        """Snapshot a folder, and lay each guidance file or folder over it under its own name.

        Guidance that already lies in the folder stays where it is. Version control and installed packages are left out.
        """
        if folder is not None and not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder to use as a workspace.")
        sources = {} if folder is None else dict(_walk(folder, PurePosixPath()))
        guiding: dict[str, Path] = {}
        for path in guidance:
            if not path.exists():
                raise InputError(f"{path}: there is no such guidance file or folder.")
            found = dict(_walk(path, place_of(path, folder)))
            if not found:
                raise InputError(f"{path} holds no file, so it can't be guidance.")
            if clash := next((name for name in found if guiding.get(name, found[name]) != found[name]), None):
                raise InputError(f"{guiding[clash]} and {found[clash]} would both be {clash}: rename one of them.")
            guiding |= found
        sources |= guiding
        if sum(path.stat().st_size for path in sources.values()) > MAX_BYTES:
            largest = max(sources.values(), key=lambda path: path.stat().st_size)
            raise InputError(
                f"A workspace holds at most {MAX_BYTES // MEGABYTE} MB, since every attempt gets a copy. "
                f"Keep only what the tasks need; the largest file is {largest}."
            )
        return cls({name: path.read_bytes() for name, path in sources.items()}, tuple(guiding))

    def digests(self) -> dict[str, str]:
        """A short hash of each file."""
        return {path: hashlib.sha256(data).hexdigest()[:16] for path, data in self.files.items()}

    def text(self, path: str) -> str | None:
        """A file's text with Unix line ends, or None if it holds binary data."""
        try:
            return decode(self.files[path], path).replace("\r\n", "\n").replace("\r", "\n")
        except InputError:
            return None

    def write(self, folder: Path) -> None:
        """Make a new folder with these files in it."""
        folder.mkdir(parents=True)
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    @contextmanager
    def laid_out(self) -> Generator[Path]:
        """A fresh copy on disk, with no home folder, repository or instruction file above it; removed afterwards.

        Its parent is a private folder, which the caller may use for other throw-away files.
        """
        with tempfile.TemporaryDirectory(prefix="critlab-", dir=_neutral_folder(), ignore_cleanup_errors=True) as top:
            root = Path(top) / "workspace"
            self.write(root)
            yield root


@dataclass(frozen=True)
class Workspaces:
    """An arm's workspace, and the fixtures that take its place for the tasks that name one."""

    default: Workspace = field(default_factory=Workspace)
    fixtures: Mapping[str, Workspace] = field(default_factory=dict[str, Workspace])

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
        return self.for_data(request.data)

    def all(self) -> list[Workspace]:
        return [self.default, *self.fixtures.values()]

    def edited(self, edit: Callable[[Workspace], Workspace]) -> Workspaces:
        return Workspaces(edit(self.default), {name: edit(fixture) for name, fixture in self.fixtures.items()})

    def describe(self) -> dict[str, Any]:
        facets: dict[str, Any] = {
            "workspace": self.default.digests(),
            "guidance": sorted({path for workspace in self.all() for path in workspace.guidance}),
        }
        if self.fixtures:
            facets["fixtures"] = {name: fixture.digests() for name, fixture in sorted(self.fixtures.items())}
        return facets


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
        elif real.is_dir() and real not in above:
            children = sorted((child for child in path.iterdir() if child.name not in _LEFT_OUT), reverse=True)
            pending += [(child, name / child.name, (*above, real)) for child in children]


def _neutral_folder() -> Path:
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
