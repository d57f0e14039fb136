"""Where a workspace's files come from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import cast
from weakref import WeakValueDictionary

from critlab.errors import InputError
from critlab.subjects.sandbox.isolation import Isolation
from critlab.subjects.workspaces.repository import Blobs, read_repository
from critlab.subjects.workspaces.workspace import Workspace

# Many tasks may each name one folder, whose files are then kept in memory once.
_HELD: WeakValueDictionary[str, Workspace] = WeakValueDictionary()


@dataclass(frozen=True)
class Origin:
    """A folder, or a revision of one. It is read once, when it is first needed."""

    folder: Path
    commit: str | None = None
    isolation: Isolation | None = None
    """How commands run in its copies; None if they are only read."""
    leave_out: tuple[Path, ...] = ()
    blobs: Blobs = field(default_factory=Blobs, compare=False, repr=False)

    @cached_property
    def workspace(self) -> Workspace:
        if self.commit is None and self.isolation is None:
            return Workspace.read(self.folder)
        files = read_repository(self.folder, self.commit, self.leave_out, self.blobs)
        read = Workspace(files, isolation=self.isolation, folder=self.folder, is_repository=True)
        held = _HELD.setdefault(files.digest, read)
        return held if (held.isolation, held.folder) == (read.isolation, read.folder) else read

    def describe(self) -> dict[str, str]:
        return {"files": self.workspace.snapshot.digest, **(self.isolation.describe() if self.isolation else {})}


def as_origin(given: object, owner: str, hidden: tuple[Path, ...]) -> Origin:
    if isinstance(given, Origin):
        return given
    if not isinstance(given, str | PathLike) or not (folder := Path(cast(str, given)).resolve()).is_dir():
        raise InputError(f"{owner} needs a folder as its workspace, and there is none at {given!r:.80}.")
    return Origin(folder, isolation=Isolation(private=(folder, *hidden)), leave_out=hidden)
