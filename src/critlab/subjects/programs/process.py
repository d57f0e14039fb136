"""Runs a program so that nothing it started outlives the attempt."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from critlab.files.text import MEGABYTE

_MOST_OUTPUT = 64 * MEGABYTE


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    stdout: str
    stderr: str


async def run_program(command: Sequence[str], stdin: str, folder: Path, environment: Mapping[str, str]) -> Finished:
    """Run a program to its end. Cancelling the call, as a timeout or Ctrl-C does, kills its whole process tree."""
    # Files, not pipes: a stray child that held a pipe open would keep the attempt from ending.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = await asyncio.create_subprocess_exec(
            *command, stdin=given, stdout=out, stderr=err, cwd=folder, env=environment, start_new_session=True
        )
        try:
            code = await process.wait()
        finally:
            _kill_tree(process)
            await process.wait()
        return Finished(code, _text(out), _text(err))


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


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT).decode(errors="replace")
