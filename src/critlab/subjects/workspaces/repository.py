"""A repository's tracked files, as they are now or at a commit. The repository is only read."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from critlab.core.snapshot import File, Snapshot, is_plain
from critlab.errors import InputError
from critlab.files.text import MEGABYTE
from critlab.subjects.sandbox.git import GitError, git

MAX_FILES = 100_000
MAX_BYTES = 1000 * MEGABYTE

OWN_FOLDER = ".critlab"
NOT_SOURCE = frozenset({OWN_FOLDER, ".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", ".DS_Store"})
_LINK, _EXECUTABLE = "120000", "100755"
_LONGEST_CHAIN = 8

Blobs = dict[tuple[str, str], File]
"""Files by git's mode and id. Commits that are read with the same one share what they have in common."""


def read_repository(
    folder: Path, commit: str | None = None, leave_out: Collection[Path] = (), blobs: Blobs | None = None
) -> Snapshot:
    """The tracked files under a folder, or all of them where git tracks none, less `leave_out` and any runs.

    A link becomes a copy of what it leads to, and is left out if that is not among the files.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder to use as a workspace.")
    top = folder.resolve()
    inside = [path.relative_to(top).as_posix() for path in map(Path.resolve, leave_out) if top in path.parents]
    if commit is None:
        return _with_links(*_as_it_is(folder, inside))
    return _with_links(*_at_commit(folder, commit_id(folder, commit), inside, {} if blobs is None else blobs))


def read_folder(folder: Path) -> Snapshot:
    """Every file under a folder, tracked or not."""
    return _with_links(*_read(folder, _kept(list(_files_in(folder)), [])))


def commit_id(folder: Path, revision: str) -> str:
    try:
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except GitError as error:
        absent = "it has no such commit; a shallow clone needs `git fetch --unshallow`"
        cause = absent if "Needed" in str(error) else error
        raise InputError(f"{folder} can't be read at the commit {revision!r}: {cause}.") from None


def _files_in(folder: Path) -> Iterator[str]:
    """Every file and link under a folder, but for version control and installed packages."""
    for above, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in NOT_SOURCE]
        names = (*files, *(name for name in folders if Path(above, name).is_symlink()))
        yield from (Path(above, name).relative_to(folder).as_posix() for name in names if name not in NOT_SOURCE)


def _as_it_is(folder: Path, leave_out: list[str]) -> tuple[dict[str, File], dict[str, str]]:
    try:
        listed = git(folder, "ls-files", "-z", "--recurse-submodules")
    except GitError as error:
        # Any other failure must not turn into a copy of the untracked files, where keys are kept.
        if "not a git repository" not in str(error):
            raise InputError(f"git can't list the files of {folder}: {error}") from None
        listed = b""
    return _read(folder, _kept(os.fsdecode(listed).split("\0")[:-1] or list(_files_in(folder)), leave_out))


def _read(folder: Path, paths: list[str]) -> tuple[dict[str, File], dict[str, str]]:
    found = {path: (folder / path).lstat() for path in paths if os.path.lexists(folder / path)}
    _require_small({path: status.st_size for path, status in found.items()}, folder)
    try:
        files = {
            path: File((folder / path).read_bytes(), bool(status.st_mode & stat.S_IXUSR))
            for path, status in found.items()
            if stat.S_ISREG(status.st_mode)
        }
    except OSError as error:
        raise InputError(f"{error.filename} can't be read: {error.strerror}.") from None
    return files, {path: (folder / path).readlink().as_posix() for path in found if stat.S_ISLNK(found[path].st_mode)}


def _at_commit(folder: Path, commit: str, leave_out: list[str], blobs: Blobs) -> tuple[dict[str, File], dict[str, str]]:
    rows = (os.fsdecode(row).split("\t", 1) for row in git(folder, "ls-tree", "-rlz", commit).split(b"\0")[:-1])
    listed = {path: about.split() for about, path in rows if " blob " in about}
    kept = {path: (listed[path][0], listed[path][2]) for path in _kept(list(listed), leave_out)}
    _require_small({path: int(listed[path][3]) for path in kept}, folder)
    wanted = list(set(kept.values()) - blobs.keys())
    data, at = git(folder, "cat-file", "--batch", given=(f"{id}\n".encode() for _, id in wanted)), 0
    for mode, id in wanted:
        start = data.index(b"\n", at) + 1
        at = start + int(data[at:start].split()[2]) + 1
        blobs[mode, id] = File(data[start : at - 1], mode == _EXECUTABLE)
    links = {path: os.fsdecode(blobs[key].content) for path, key in kept.items() if key[0] == _LINK}
    return {path: blobs[key] for path, key in kept.items() if path not in links}, links


def _kept(paths: list[str], leave_out: list[str]) -> list[str]:
    exports = {path.partition("attempts/")[0] + "run.json" for path in paths if "attempts/" in path}
    stores = ("/run.sqlite", "/attempts.jsonl.gz")
    runs = [posixpath.dirname(path) for path in paths if path.endswith(stores) or path in exports]
    folders = tuple(f"{name}/" for name in (*leave_out, *runs))
    return [path for path in paths if is_plain(path) and not f"{path}/".startswith(folders)]


def _require_small(sizes: dict[str, int], folder: Path) -> None:
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_BYTES:
        raise InputError(
            f"{folder} has {len(sizes):,} files of {sum(sizes.values()) / MEGABYTE:,.0f} MB, and a repository may have "
            f"{MAX_FILES:,} of {MAX_BYTES // MEGABYTE:,} MB, since every attempt gets a copy. Name a folder within it. "
            f"The largest file is {max(sizes, key=sizes.__getitem__)}."
        )


def _with_links(files: dict[str, File], links: dict[str, str]) -> Snapshot:
    found = dict(files)
    for path, target in links.items():
        place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        for _ in range(_LONGEST_CHAIN):
            if place in links:
                place = posixpath.normpath(posixpath.join(posixpath.dirname(place), links[place]))
        if place in files:
            found[path] = files[place]
        elif not path.startswith(f"{place}/"):
            found |= {path + name[len(place) :]: file for name, file in files.items() if name.startswith(f"{place}/")}
    return Snapshot(found)
