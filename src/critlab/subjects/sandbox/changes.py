"""What was changed in a copy. Nothing in the copy is trusted: no link is followed, and its `.git` is never read.

Files that the starting `.gitignore` names, caches such as `__pycache__`, and what set-up made are not changes.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from critlab.core.answer import Change
from critlab.core.snapshot import Snapshot, is_plain
from critlab.errors import CritlabError
from critlab.files.text import MEGABYTE

MOST_FILES = 5_000
MOST_BYTES = 50 * MEGABYTE
LEFT_OVER = (
    "__pycache__/",
    "*.pyc",
    "*.egg-info/",
    ".*_cache/",
    ".hypothesis/",
    ".coverage",
    ".venv/",
    "node_modules/",
)
"""What tools leave behind. Like what the starting files' own `.gitignore` names, it is no change."""

_DEEPEST = 100


class TooManyChangesError(CritlabError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The attempt changed {what}, which is more than is stored. List build output in .gitignore.")


@dataclass
class Tracker:
    """Notes how a folder stands, so that later only the files that were touched have to be read."""

    root: Path
    start: Snapshot
    left_out: list[str] = field(default_factory=list[str])
    """Links, devices and oddly named files that were made, which no change can hold."""
    _inodes: dict[str, int] = field(default_factory=dict[str, int])
    _since: int = 0

    def __post_init__(self) -> None:
        rules = [path for path in self.start if path.endswith(".gitignore") and path.split("/")[-1] == ".gitignore"]
        self._rules = [
            (path.removesuffix(".gitignore"), _rules(self.start[path].decode("utf-8-sig", "replace").splitlines()))
            for path in sorted(rules, key=len, reverse=True)
        ]
        self._rules.append(("", _rules(list(LEFT_OVER))))
        self._inodes = {path: entry.inode() for path, entry in self._entries()}
        # The time of a file's last change, which no program can set, is told by the file system's coarse clock.
        clock = self.root.parent / "clock"
        clock.touch()
        before = clock.stat().st_ctime_ns
        while self._since <= before:
            time.sleep(0.001)
            clock.touch()
            self._since = clock.stat().st_ctime_ns

    def is_untouched(self, path: str, entry: os.DirEntry[str]) -> bool:
        return self._inodes.get(path) == entry.inode() and entry.stat(follow_symlinks=False).st_ctime_ns < self._since

    def untouched(self) -> list[str]:
        return [path for path, entry in self._entries() if self.is_untouched(path, entry)]

    def changes(self) -> dict[str, Change | None]:
        """Call it once every command has ended."""
        found: dict[str, Change | None] = {}
        gone, size = self._inodes.keys() & self.start.entries.keys(), 0
        for path, entry in self._entries():
            if self.is_untouched(path, entry):
                gone.discard(path)
                continue
            status = entry.stat(follow_symlinks=False)
            if not stat.S_ISREG(status.st_mode) or not is_plain(path) or not (path in gone or path.isprintable()):
                self.left_out.append(path)
                continue
            gone.discard(path)
            before = self.start.entries.get(path)
            if status.st_size > MOST_BYTES and (before is None or status.st_size != len(before.content)):
                raise TooManyChangesError(f"over {MOST_BYTES // MEGABYTE} MB")
            if not status.st_mode & stat.S_IRUSR:
                Path(entry).chmod(0o600)
            change = Change(Path(entry).read_bytes(), bool(status.st_mode & stat.S_IXUSR))
            if before is None or (before.content, before.executable) != (change.content, change.executable):
                found[path], size = change, size + status.st_size
            if size > MOST_BYTES or len(found) > MOST_FILES:
                raise TooManyChangesError(f"over {MOST_FILES:,} files or {MOST_BYTES // MEGABYTE} MB")
        return dict(sorted({**dict.fromkeys(gone), **found}.items()))

    def _entries(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Everything but folders and what is ignored."""
        pending, files, folders = [""], self.start.entries, self.start.folders
        while pending:
            above = pending.pop()
            folder = f"{self.root}/{above}"
            if above.count("/") > _DEEPEST:
                raise TooManyChangesError(f"folders over {_DEEPEST} deep")
            if not os.access(folder, os.R_OK | os.X_OK):
                Path(folder).chmod(0o700)
            with os.scandir(folder) as entries:
                for entry in entries:
                    path = above + entry.name
                    if not entry.is_dir(follow_symlinks=False):
                        if path in files or not self._is_ignored(path):
                            yield path, entry
                    elif path in folders or not self._is_ignored(f"{path}/"):
                        pending.append(f"{path}/")

    def _is_ignored(self, path: str) -> bool:
        if ".git" in path.split("/"):
            return True
        verdicts = (rules.check_file(path[len(at) :]).include for at, rules in self._rules if path.startswith(at))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _rules(lines: list[str]) -> GitIgnoreSpec:
    """As git does, a line that is no pattern is passed over."""
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        half = len(lines) // 2
        return _rules(lines[:half]) + _rules(lines[half:]) if half else _rules([])
