"""Runs a program so that nothing it started outlives the attempt."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from critlab.errors import InputError
from critlab.files.text import MEGABYTE

_MOST_OUTPUT = 64 * MEGABYTE
_LARGEST_FILE = 2000 * MEGABYTE
_MOST_PROCESSES = 512
_WATCH_SECONDS = 0.05
_WEIGH_SECONDS = 0.5

Limit = Literal["time", "output", "memory"]


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    stdout: str
    stderr: str
    exceeded: Limit | None = None
    """The limit at which it was ended, if it was."""


def limited(command: Sequence[str]) -> list[str]:
    """The command with a bound on each process's memory and on each file's size, which it can't raise again."""
    limits = f"ulimit -c 0; ulimit -d {most_memory() // 1024}; ulimit -f {_LARGEST_FILE // 512}"
    return ["/bin/sh", "-c", f'{{ {limits}; }} 2>/dev/null; exec "$@"', "sh", *command]


def most_memory() -> int:
    setting = os.environ.get("CRITLAB_SANDBOX_MEMORY", "").strip() or "4000"
    if not setting.isdecimal() or int(setting) < 50:
        raise InputError(f"CRITLAB_SANDBOX_MEMORY is {setting!r}: set it to a number of megabytes, from 50 up.")
    return int(setting) * MEGABYTE


async def run_program(
    command: Sequence[str],
    stdin: str,
    folder: Path,
    environment: Mapping[str, str],
    watch: Callable[[str], None] | None = None,
    *,
    timeout: float | None = None,
    most_output: int = _MOST_OUTPUT,
) -> Finished:
    """Run a program to its end. Cancelling the call, as a timeout or Ctrl-C does, kills its whole process tree.

    `watch` is given its output as it comes, in whole lines, and may raise to end it.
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
        started = weighed = time.monotonic()
        exceeded: Limit | None = None
        try:
            while not (exceeded or ended.done()):
                await asyncio.wait([ended], timeout=_WATCH_SECONDS)
                if out.stat().st_size + err.stat().st_size > most_output:
                    exceeded = "output"
                elif ended.done():
                    break
                elif timeout is not None and time.monotonic() - started > timeout:
                    exceeded = "time"
                elif time.monotonic() - weighed > _WEIGH_SECONDS:
                    exceeded, weighed = "memory" if _is_too_heavy(process.pid) else None, time.monotonic()
                if watch and not exceeded:
                    lines, end, _ = _read(out, most_output, watched).rpartition(b"\n")
                    watched += len(lines + end)
                    watch(lines.decode(errors="replace"))
        finally:
            _kill_tree(process)
            await ended
        stdout, stderr = (_read(path, most_output).decode(errors="replace") for path in (out, err))
        return Finished(ended.result(), stdout, stderr, exceeded)


def _is_too_heavy(pid: int) -> bool:
    """Whether a program's processes together pass the limit that holds for each."""
    used = 0
    with suppress(psutil.Error):
        members = psutil.Process(pid).children(recursive=True)
        if len(members) > _MOST_PROCESSES:
            return True
        for member in members:
            with suppress(psutil.Error):
                memory = member.memory_info()
                used += memory.rss - getattr(memory, "shared", 0)
    return used > most_memory()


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


def _read(path: Path, most: int, start: int = 0) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(max(0, min(most, path.stat().st_size - start)))
