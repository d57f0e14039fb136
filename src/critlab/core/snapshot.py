"""A folder's files at one moment, and writing them out. A snapshot holds no links, so none can lead out of it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath

from critlab.core.answer import Change
from critlab.core.digests import digest
from critlab.errors import InputError

FOR_AGENTS = re.compile(r"(?:^|/)(?:CLAUDE|AGENTS)[\w.]*\.md$|^\.(?:claude|agents|codex)/")
"""Finds the paths that hold instructions for coding agents."""

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class File:
    """A file's content, or how to fetch it. Snapshots share these, so each is held and hashed once."""

    __slots__ = ("_content", "_digest", "executable")

    def __init__(self, content: bytes | Callable[[], bytes], executable: bool = False, digest: str = "") -> None:
        self._content, self.executable, self._digest = content, executable, digest

    @property
    def content(self) -> bytes:
        return self._content if isinstance(self._content, bytes) else self._content()

    @property
    def digest(self) -> str:
        self._digest = self._digest or hashlib.sha256(self.content).hexdigest()
        return self._digest


class Snapshot(Mapping[str, bytes]):
    """Each file's content, by its relative POSIX path."""

    def __init__(self, entries: Mapping[str, File], *, whole: bool = True) -> None:
        self.entries = dict(sorted(entries.items()))
        self.whole = whole
        """False where it has only the files that an attempt changed, as in an export."""

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> Snapshot:
        return files if isinstance(files, Snapshot) else cls({path: File(data) for path, data in files.items()})

    def __getitem__(self, path: str) -> bytes:
        return self.entries[path].content

    def __contains__(self, path: object) -> bool:
        return path in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def digest(self) -> str:
        return digest([(path, file.digest, file.executable) for path, file in self.entries.items()])

    @cached_property
    def folders(self) -> frozenset[str]:
        found: set[str] = set()
        for path in self.entries:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def _checked(self) -> dict[str, File]:
        for path in self.entries:
            require_plain(path)
        return self.entries

    def in_memory(self) -> Snapshot:
        """The same files, for a caller that will read them all."""
        return self

    def only(self, paths: Iterable[str], *, whole: bool = True) -> Snapshot:
        return Snapshot({path: self.entries[path] for path in paths if path in self.entries}, whole=whole)

    def write(self, folder: Path) -> None:
        """Make a new folder with these files in it."""
        entries = self._checked
        folder.mkdir(parents=True)
        for name in sorted(self.folders):
            os.mkdir(f"{folder}/{name}")  # noqa: PTH102  Building a Path costs as much as the call.
        for name, file in entries.items():
            _create(f"{folder}/{name}", file.content, file.executable)


def is_plain(path: str) -> bool:
    """Whether a path stays inside its folder on any system, and out of git's own files."""
    parts = set(path.lower().replace("\\", "/").split("/"))
    return not (parts & {"", ".", "..", ".git"} or "\0" in path or (":" in path and PureWindowsPath(path).drive))


def require_plain(path: str) -> None:
    if not is_plain(path):
        raise InputError(f"{path!r} can't be a workspace file: give a plain relative path, as in docs/a.md.")


def apply_changes(changes: Mapping[str, Change | None], folder: Path) -> None:
    """Write and delete files under a folder. A link that is in the way is replaced, and never followed."""
    for path, change in sorted(changes.items(), key=lambda item: item[1] is not None):
        require_plain(path)
        *above, name = path.split("/")
        place = folder
        for part in above:
            place /= part
            if place.is_symlink() or not place.is_dir():
                if change is None:
                    break
                place.unlink(missing_ok=True)
                place.mkdir()
        else:
            place /= name
            if place.is_dir() and not place.is_symlink():
                shutil.rmtree(place)
            place.unlink(missing_ok=True)
            if change is not None:
                _create(str(place), change.content, change.executable)


def _create(path: str, content: bytes, executable: bool) -> None:
    descriptor = os.open(path, _NEW_FILE, 0o777 if executable else 0o666)
    try:
        written = os.write(descriptor, content)
        while written < len(content):
            written += os.write(descriptor, content[written:])
    finally:
        os.close(descriptor)
