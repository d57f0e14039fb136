"""Runs a program so that nothing it started outlives the attempt."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from critlab.files.text import MEGABYTE

_MOST_OUTPUT = 64 * MEGABYTE
_WATCH_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    stdout: str
    stderr: str


async def run_program(
    command: Sequence[str],
    stdin: str,
    folder: Path,
    environment: Mapping[str, str],
    watch: Callable[[str], None] = lambda _: None,
) -> Finished:
    """Run a program to its end. Cancelling the call, as a timeout or Ctrl-C does, kills its whole process tree.

    `watch` is given its output as it comes, in whole lines, and may raise to end it. Too much output ends it too.
    """
    # Files, not pipes: a stray child that held a pipe open would keep the attempt from ending.
    with tempfile.TemporaryDirectory(prefix="critlab-", ignore_cleanup_errors=True) as streams:
        given, out, err = (Path(streams, name) for name in ("in", "out", "err"))
        given.write_bytes(stdin.encode(errors="replace"))
        with given.open("rb") as first, out.open("wb") as second, err.open("wb") as third:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=first, stdout=second, stderr=third, cwd=folder, env=environment, start_new_session=True
            )
        ended, watched = asyncio.create_task(process.wait()), 0
        try:
            while not (await asyncio.wait([ended], timeout=_WATCH_SECONDS))[0]:
                if out.stat().st_size + err.stat().st_size > _MOST_OUTPUT:
                    break
                lines, end, _ = _read(out, watched).rpartition(b"\n")
                watched += len(lines + end)
                watch(lines.decode(errors="replace"))
        finally:
            _kill_tree(process)
            await ended
        return Finished(ended.result(), _read(out).decode(errors="replace"), _read(err).decode(errors="replace"))


def _kill_tree(process: asyncio.subprocess.Process) -> None:
    # Agents start each command in a session of its own, which a signal to the group would miss.
    tree: list[psutil.Process] = []
    if process.returncode is None:
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            root.suspend()
            tree = [*root.children(recursive=True), root]
    for member in tree:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(ProcessLookupError):
        if process.returncode is None and not tree:
            process.kill()


def _read(path: Path, start: int = 0) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(max(0, min(_MOST_OUTPUT, path.stat().st_size - start)))
