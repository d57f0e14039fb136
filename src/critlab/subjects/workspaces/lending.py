"""Lends a sandboxed copy to an agent that has tools of its own."""

from __future__ import annotations

import shlex
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pydantic_ai.workspaces import CommandResult, Workspace as Sandboxed, WorkspaceCommand, WrapperWorkspace

from critlab.core.answer import Answer, ToolEvent
from critlab.subjects.sandbox.copy import working_copy
from critlab.subjects.workspaces.commands import unwrap
from critlab.subjects.workspaces.sightings import ending
from critlab.subjects.workspaces.workspace import Workspace


async def with_a_copy(workspace: Workspace, ask: Callable[[Sandboxed], Awaitable[Answer]]) -> Answer:
    """The answer, with the copy's changes, and after its tool calls the commands that those ran."""
    assert workspace.isolation is not None
    async with working_copy(workspace.snapshot, workspace.isolation) as copy:
        answer = await ask(lent := _Recording(copy.workspace))
        return await copy.recorded(replace(answer, tool_events=(*(answer.tool_events or ()), *lent.events)))


class _Recording(WrapperWorkspace):
    def __init__(self, wrapped: Sandboxed) -> None:
        super().__init__(wrapped)
        self.events: list[ToolEvent] = []

    async def run(self, command: WorkspaceCommand, **options: Any) -> CommandResult:
        script, place = command if isinstance(command, str) else unwrap(shlex.join(command)), len(self.events)
        self.events.append(event := ToolEvent("shell", "shell", script, "failed", arguments={"command": script}))
        done = await super().run(command, **options)
        result = {"exit_code": done.exit_code, "output": ending(done.stdout + done.stderr)}
        self.events[place] = replace(event, status="failed" if done.exit_code else "ok", result=result)
        return done
