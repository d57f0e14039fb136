"""Tools with which a pydantic-ai model edits a copy. Files too are read and written inside its sandbox."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_ai import FunctionToolset
from pydantic_ai.workspaces import (
    Workspace as Sandboxed,
    WorkspaceError,
    WorkspaceOutputLimitError,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)

from critlab.core.answer import ToolEvent
from critlab.errors import StopRunError
from critlab.subjects.workspaces.sightings import Sightings, ending
from critlab.subjects.workspaces.workspace import Workspace

_MOST_CHARACTERS = 30_000
_SHORT_FILE = 2_000
_COMMAND_SECONDS = 300
_FILE_ERRORS = (OSError, WorkspaceError, ValueError)


@dataclass
class EditingTools:
    """The tools of one attempt, with a record of their use."""

    workspace: Workspace
    sandbox: Sandboxed
    events: list[ToolEvent] = field(default_factory=list[ToolEvent])

    def __post_init__(self) -> None:
        self._sightings = Sightings(self.workspace)

    def toolset(self) -> FunctionToolset[object]:
        tools = [self.read_file, self.write_file, self.edit_file, self.run_command]
        return FunctionToolset(tools, max_retries=5, sequential=True)

    async def read_file(self, path: str, first_line: int = 1) -> str:
        """Read a file of the project."""
        arguments = {"path": path, "first_line": first_line}
        try:
            text = (await self.sandbox.read_bytes(await self._within(path))).decode(errors="replace")
        except _FILE_ERRORS as error:
            return self._refuse("read_file", "read", arguments, error)
        rest = "".join(text.splitlines(keepends=True)[max(first_line, 1) - 1 :])
        name = await self._within(path)
        self.events.append(ToolEvent("read_file", "read", name, "ok", (name,) if rest or not text else (), arguments))
        part = rest[:_MOST_CHARACTERS]
        next_line = max(first_line, 1) + max(part.count("\n"), 1)
        return rest if part == rest else f"{part}\n[Cut short. Go on with first_line={next_line}.]"

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        arguments = {"path": path, "content": content}
        try:
            await self.sandbox.write_text(await self._within(path), content)
        except _FILE_ERRORS as error:
            return self._refuse("write_file", "other", arguments, error)
        self.events.append(ToolEvent("write_file", "other", path, "ok", (), arguments))
        return "Written."

    async def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace the text `old`, which must occur once in the file, with `new`. Read the file first."""
        arguments = {"path": path, "old": old, "new": new}
        try:
            data = await self.sandbox.read_bytes(await self._within(path))
            if b"\r\n" in data and "\r" not in old + new:
                old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
            if (count := data.count(old.encode())) != 1:
                return self._no_match(await self._within(path), arguments, count, data.decode(errors="replace"))
            await self.sandbox.write_bytes(await self._within(path), data.replace(old.encode(), new.encode()))
        except _FILE_ERRORS as error:
            return self._refuse("edit_file", "other", arguments, error)
        self.events.append(ToolEvent("edit_file", "other", path, "ok", (), arguments))
        return "Edited."

    async def run_command(self, command: str) -> str:
        """Run a shell command in the project's folder. There is no network."""
        code = None
        try:
            shell = 'exec 2>&1; command -v bash >/dev/null && exec bash -c "$0"; eval "$0"'
            done = await self.sandbox.run(["sh", "-c", shell, command], timeout=_COMMAND_SECONDS)
            code, output, outcome = done.exit_code, done.stdout + done.stderr, f"Exit code {done.exit_code}."
        except (WorkspaceTimeoutError, WorkspaceOutputLimitError) as error:
            output, outcome = error.stdout, f"It was ended. {error}"
        except WorkspaceUnavailableError as error:
            raise StopRunError(str(error)) from error
        except (OSError, ValueError) as error:
            output, outcome = "", f"It could not be run: {error}"
        output = ending(output, _MOST_CHARACTERS)
        status, result = "ok" if code == 0 else "failed", {"exit_code": code, "output": ending(output)}
        shown = self._sightings.shown_by(command, output, succeeded=code == 0)
        self.events.append(ToolEvent("run_command", "shell", command, status, shown, {"command": command}, result))
        return f"{outcome}\n{output}".strip()

    async def _within(self, path: str) -> str:
        root = await self.sandbox.working_dir()
        name = posixpath.relpath(posixpath.join(root, path), root)
        if name.split("/")[0] == "..":
            raise ValueError("Give a path within the project.")
        return name

    def _no_match(self, name: str, arguments: dict[str, Any], count: int, text: str) -> str:
        """A short file comes with the error, which saves the request that would read it."""
        is_short = 0 < len(text) <= _SHORT_FILE
        advice = f"Copy it from the file, which is:\n\n{text}" if is_short else "Read the file, and copy it."
        said = f"Error: `old` occurs {count} times, and must occur once. {advice}"
        self.events.append(ToolEvent("edit_file", "other", name, "failed", (name,) * is_short, arguments, said))
        return said

    def _refuse(self, tool: str, action: Literal["read", "other"], arguments: dict[str, Any], error: Exception) -> str:
        if isinstance(error, WorkspaceUnavailableError):
            raise StopRunError(str(error)) from error
        said = f"Error: {'There is no such file.' if isinstance(error, FileNotFoundError) else error}"
        self.events.append(ToolEvent(tool, action, arguments["path"], "failed", (), arguments, said))
        return said
