"""A throw-away copy of some files, with a git history of one commit, set up and ready for commands.

Each distinct workspace keeps a compressed copy in the temporary folder until critlab exits.
"""

from __future__ import annotations

import asyncio
import atexit
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from pydantic_ai.workspaces import Workspace, WorkspaceError

from critlab.core.answer import Answer, Change
from critlab.core.snapshot import FOR_AGENTS, Snapshot, apply_changes
from critlab.errors import InputError
from critlab.subjects.sandbox import bubblewrap, toolchain, transfer
from critlab.subjects.sandbox.backend import CopyBackend
from critlab.subjects.sandbox.changes import TooManyChangesError, Tracker
from critlab.subjects.sandbox.git import write_history
from critlab.subjects.sandbox.isolation import Isolation

Result = TypeVar("Result")

_Key = tuple[str, object]
"""A snapshot's digest, and what was made from it."""

_SETUP_SECONDS = 1800
_PROSE = re.compile(r"\.(?:md[cx]?|markdown|rst|txt|\w+rules)$", re.IGNORECASE)
"""Finds the paths that guidance under test may have, whatever its agent."""

_made: dict[_Key, Path] = {}
_unread = defaultdict[_Key, list[list[str]]](list)
"""For each time that a set-up was run on some code, the prose that it did not read."""
_locks: WeakKeyDictionary[asyncio.AbstractEventLoop, defaultdict[object, asyncio.Lock]] = WeakKeyDictionary()


@dataclass
class Copy:
    top: Path
    """Holds the folders `workspace`, `home` and `tmp`. Commands see nothing else of it."""
    history: Path
    files: Snapshot
    isolation: Isolation
    workspace: Workspace = field(init=False)
    """Where commands run."""
    _tracker: Tracker = field(init=False)
    _fetched: dict[str, int] = field(default_factory=dict[str, int])

    @property
    def root(self) -> Path:
        return self.top / "workspace"

    @property
    def objects(self) -> Path:
        return self.history / "objects"

    def first_git(self) -> Path:
        """A copy of `.git` that no command can reach. Call it before any has run."""
        return shutil.copytree(self.root / ".git", self.top / "git", symlinks=True)

    def backend(self, *, network: bool = False) -> CopyBackend:
        if self.isolation.kind == "none":
            variables = toolchain.variables(str(self.top / "home"), str(self.top / "tmp"), network=True, host_path=True)
            return CopyBackend(self.root, str(self.root), (), variables)
        walls = bubblewrap.around_a_command(self.top, self.objects, self.isolation.private, network=network)
        variables = toolchain.variables(bubblewrap.HOME, bubblewrap.TEMPORARY, network=network)
        return CopyBackend(self.root, bubblewrap.WORKSPACE, walls, variables)

    async def apply(self, changes: Mapping[str, Change | None]) -> None:
        if self.isolation.kind == "custom":
            await transfer.send_changes(changes, self.workspace)
        else:
            await _finished(lambda: apply_changes(changes, self.root))

    async def recorded(self, answer: Answer) -> Answer:
        """The answer with what was changed here."""
        await self._fetch()
        answer = replace(answer, details={**answer.details, "sandbox": self.isolation.kind})
        warnings = [*answer.warnings]
        if self.isolation.kind == "none":
            warnings.append("The agent's commands ran with no sandbox, so they could read hidden tests.")
        try:
            changes = await _finished(self._tracker.changes)
        except TooManyChangesError as error:
            return replace(answer, error=answer.error or str(error), warnings=tuple(warnings))
        if self._tracker.left_out:
            warnings.append("The agent made a link or another special file, which is not among the stored changes.")
        return replace(answer, changes=changes, warnings=tuple(warnings))

    async def open(self, stack: AsyncExitStack) -> None:
        """Write the files, connect to the sandbox, and set up."""
        await _finished(self._write)
        sandbox, setup = self.isolation.sandbox, self.isolation.setup
        if isinstance(sandbox, bool):
            self.workspace = Workspace(self.backend())
        else:
            opened = sandbox()
            backend = (
                await stack.enter_async_context(opened) if isinstance(opened, AbstractAsyncContextManager) else opened
            )
            self.workspace = Workspace(backend)
            await transfer.send({".": self.root, ".git/objects": self.objects}, self.workspace)
        if setup and sandbox is True:
            products = await _products_of_setup(self.files, self.isolation)
            laid = ["cp", "-a", "--remove-destination", products / "workspace", products / "home", self.top]
            await _finished(lambda: subprocess.run(laid, check=True, capture_output=True))
        elif setup:
            # What set-up installs holds its own path, and only bubblewrap gives every copy the same one.
            await self._set_up(self.workspace)
        await self._fetch()
        self._tracker = await _finished(lambda: Tracker(self.root, self.files))

    async def keep_only_what_setup_makes(self, watched: Collection[str]) -> list[str]:
        """Returns the watched files that set-up is known to have neither read nor changed."""
        probe = self.top / "probe"
        probe.write_text(".")
        for file in (probe, *(self.root / path for path in watched)):
            os.utime(file, ns=(0, file.stat().st_mtime_ns))
        # Setting a file's times would count as a change to it.
        self._tracker = await _finished(lambda: Tracker(self.root, self.files))
        await self._set_up(Workspace(self.backend(network=self.isolation.setup_network)))
        untouched = await _finished(self._tracker.untouched)
        probe.read_bytes()
        reads_show = probe.stat().st_atime > 0  # Not on a disk that is mounted with noatime.
        unread = [path for path in untouched if path in watched and not (self.root / path).stat().st_atime]
        for path in untouched:
            (self.root / path).unlink()
        _remove(self.root / ".git")
        return sorted(unread) if reads_show else []

    async def _set_up(self, workspace: Workspace) -> None:
        setup = self.isolation.setup or ""
        try:
            if self.isolation.kind != "custom":
                await workspace.run(
                    ["python3", "-I", "-c", Path(__file__).with_name("own_python.py").read_text("utf-8")]
                )
            done = await workspace.run(f"exec 2>&1\n{setup}", shell=True, timeout=_SETUP_SECONDS)
        except WorkspaceError as error:
            raise InputError(f"The set-up command `{setup}` did not finish. {error}") from None
        if done.exit_code:
            offline = self.isolation.kind == "bubblewrap" and not self.isolation.setup_network
            hint = "\nIt had no network: if it downloads anything, pass --setup-network." * offline
            output = done.stdout[-1000:].strip()
            raise InputError(f"The set-up command `{setup}` exited with {done.exit_code}:\n{output}{hint}")

    async def _fetch(self) -> None:
        if self.isolation.kind == "custom":
            await transfer.fetch(self.workspace, self.root, self._fetched)

    def _write(self) -> None:
        self.files.write(self.root)
        shutil.copytree(self.history / ".git", self.root / ".git")
        if borrowed := {"bubblewrap": bubblewrap.OBJECTS, "none": str(self.objects)}.get(self.isolation.kind):
            (self.root / ".git/objects/info/alternates").write_text(borrowed)
        (self.top / "home").mkdir()
        (self.top / "tmp").mkdir()
        (self.top / "hosts").write_text("127.0.0.1 localhost\n::1 localhost\n")


@asynccontextmanager
async def working_copy(files: Snapshot, isolation: Isolation, under: Path | None = None) -> AsyncGenerator[Copy]:
    """A copy that is removed afterwards."""
    history = await _history(files, isolation)
    top = Path(tempfile.mkdtemp(prefix="critlab-", dir=under)).resolve()
    try:
        async with AsyncExitStack() as stack:
            copy = Copy(top, history, files, isolation)
            await copy.open(stack)
            yield copy
    finally:
        await _finished(lambda: _remove(top))


async def prepare(files: Snapshot, isolation: Isolation) -> None:
    """Do what all copies of these files share, so that a fault shows before anything is spent."""
    await _history(files, isolation)
    if isolation.setup and isolation.kind == "bubblewrap":
        await _products_of_setup(files, isolation)


async def forget(files: Snapshot) -> None:
    """Free the disk of what was kept for copies of these files."""
    digests = files.digest, _less_guidance(files).digest, _less_prose(files).digest
    kept = {_made[key] for key in _made if key[0] in digests}
    for key in [key for key in _made if _made[key] in kept]:
        del _made[key]
    await _finished(lambda: [_remove(folder) for folder in kept])


async def _history(files: Snapshot, isolation: Isolation) -> Path:
    if isolation.kind == "bubblewrap":
        bubblewrap.executable()

    async def make(folder: Path) -> None:
        # A screen has hundreds of versions of the guidance, and each would cost a whole repository's time and disk.
        shared = _less_guidance(files)
        shared = shared if len(shared) < len(files) else _less_prose(files)
        beside = await _history(shared, isolation) if 0 < len(shared) < len(files) else None
        rest = files.only(files.keys() - shared.keys()) if beside else files
        await _finished(lambda: write_history(rest, folder, beside))

    return await _once((files.digest, "history"), make)


def _less_guidance(files: Snapshot) -> Snapshot:
    return files.only(path for path in files if not FOR_AGENTS.search(path))


def _less_prose(files: Snapshot) -> Snapshot:
    return files.only(path for path in files if not (FOR_AGENTS.search(path) or _PROSE.search(path)))


async def _products_of_setup(files: Snapshot, isolation: Isolation) -> Path:
    """Copies share a set-up if they differ only in instructions for agents, or in prose that it never read."""
    key = (isolation.setup, isolation.setup_network)
    if (files.digest, key) in _made:
        return _made[files.digest, key]
    shared, code = _less_guidance(files), _less_prose(files)
    prose = shared.only(shared.keys() - code.keys())

    async def make(folder: Path) -> None:
        print(f"Setting up a workspace: {isolation.setup}", file=sys.stderr, flush=True)
        copy = Copy(folder, await _history(shared, isolation), shared, replace(isolation, setup=None))
        await copy.open(AsyncExitStack())
        copy.isolation = isolation
        earlier.append(unread := await copy.keep_only_what_setup_makes(prose))
        _made[named(unread)] = folder

    def named(unread: Collection[str]) -> _Key:
        return code.digest, (key, tuple(prose), tuple(unread), prose.only(prose.keys() - unread).digest)

    async with _lock((code.digest, key, "set-up")):
        earlier = _unread[code.digest, key]
        if not (folder := next((_made[named(each)] for each in earlier if named(each) in _made), None)):
            folder = await _once((shared.digest, key), make)
    _made[files.digest, key] = folder
    return folder


def _lock(key: object) -> asyncio.Lock:
    return _locks.setdefault(asyncio.get_running_loop(), defaultdict(asyncio.Lock))[key]


async def _once(key: _Key, make: Callable[[Path], Awaitable[None]]) -> Path:
    """A folder that is filled the first time that it is asked for, and is kept until the process ends."""
    async with _lock(key):
        if key not in _made or not _made[key].is_dir():
            folder = Path(tempfile.mkdtemp(prefix="critlab-")).resolve()
            atexit.register(_remove, folder)
            await make(folder)
            _made[key] = folder
        return _made[key]


async def _finished(work: Callable[[], Result]) -> Result:
    """Do blocking work in a thread. A cancelled attempt waits for it, or it would write on after the clean-up."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.gather(future, return_exceptions=True)
        raise


def _remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():
        # An agent can lock a folder, or nest them past Python's stack. Neither program follows a link inside.
        subprocess.run(["sh", "-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', folder], capture_output=True, check=False)
