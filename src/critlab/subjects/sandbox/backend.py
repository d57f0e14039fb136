"""A copy on this machine as a pydantic-ai workspace."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic_ai.workspaces import (
    CommandResult,
    WorkspaceCommand,
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)

from critlab.files.text import MEGABYTE
from critlab.subjects.sandbox.process import limited, run_program

MOST_OUTPUT = 16 * MEGABYTE
_STARTED = "\x01"


@dataclass(frozen=True)
class CopyBackend:
    """Runs commands, and nothing else: pydantic-ai then reads and writes files with commands, inside the same walls.

    Each command has a sandbox of its own, so whatever it leaves running ends with it.
    """

    root: Path
    seen_as: str
    walls: Sequence[str]
    """The command line that a command is appended to; empty for no sandbox."""
    environment: Mapping[str, str]

    @property
    def ref(self) -> WorkspaceRef:
        return WorkspaceRef(provider="critlab", id=self.root.parent.name)

    async def working_dir(self) -> str:
        return self.seen_as

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if isinstance(command, str) != shell:
            raise TypeError("A command is a string with shell=True, or a sequence without.")
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError("timeout must be a positive finite number or None")
        words = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
        # The mark tells a sandbox that failed from a command that did. Variables are set inside, so that none of
        # a caller's can change how bubblewrap itself is loaded.
        marked = ["/bin/sh", "-c", f'printf "{_STARTED}" >&2; exec "$@"', "sh"]
        given = ["env", *(f"{name}={value}" for name, value in env.items())] if env else []
        walls = [*self.walls, "--chdir", self.seen_as] if self.walls else []
        line = [*walls, *limited([*marked, *given, *words])]
        try:
            done = await run_program(line, "", self.root, self.environment, timeout=timeout, most_output=MOST_OUTPUT)
        except (FileNotFoundError, PermissionError) as error:
            raise WorkspaceUnavailableError(f"The sandbox can't start: {error}") from error
        _, started, stderr = done.stderr.partition(_STARTED)
        if done.exceeded == "time":
            raise WorkspaceTimeoutError(f"It ran for over {timeout:g} s.", stdout=done.stdout, stderr=stderr)
        if done.exceeded == "output":
            said = f"It printed over {MOST_OUTPUT // MEGABYTE} MB."
            raise WorkspaceOutputLimitError(said, limit=MOST_OUTPUT, stdout=done.stdout, stderr=stderr)
        if not started:
            raise WorkspaceUnavailableError(f"The sandbox can't start: {done.stderr.strip()}")
        note = f"\nIt was ended for using too much {done.exceeded}." if done.exceeded else ""
        return CommandResult(
            exit_code=done.code if done.code >= 0 else 128 - done.code, stdout=done.stdout, stderr=stderr + note
        )
