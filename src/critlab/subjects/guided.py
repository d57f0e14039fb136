"""Any pydantic-ai model as a coding agent's stand-in: it is given a workspace, and tools to read it with."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from pydantic_ai import Agent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.errors import InputError, StopRunError
from critlab.local.model import choose_model
from critlab.subjects.agent import ask, describe_agent, estimate_cost, prepare_model
from critlab.subjects.workspaces.reading_tools import ReadingTools
from critlab.subjects.workspaces.startup import loaded_by_claude
from critlab.subjects.workspaces.workspace import Workspace, Workspaces


@dataclass(frozen=True)
class GuidedModel:
    """A model that starts with the workspace's CLAUDE.md or AGENTS.md, ahead of the request."""

    model: str | Model
    """A name is resolved only at the first request, and where that is made, so that a key never has to travel."""
    delivery: Literal["inline", "tools"]
    """`inline` puts all the guidance ahead of the request; with `tools` the model has to go and read it."""
    effort: str | None = None
    instructions: str | None = None
    workspaces: Workspaces = field(default_factory=Workspaces)
    capabilities: Sequence[AbstractCapability[object]] = ()
    settings: Mapping[str, Any] = field(default_factory=dict[str, Any])
    _connection: _Connection = field(default_factory=lambda: _Connection(), init=False, repr=False, compare=False)

    async def prepare(self) -> None:
        await prepare_model(self.model)

    async def answer(self, request: Request) -> Answer:
        workspace = self.workspaces.of(request)
        tools = ReadingTools(workspace)
        # An arm with no files keeps its tools, so that arms differ in their files alone.
        toolsets = [tools.toolset()] if self.delivery == "tools" else []
        loaded = self._loaded(workspace)
        async with self._agent(await self._connection.to(self.model)) as agent:
            answer = await ask(
                agent, _prompt(workspace, loaded, request), toolsets=toolsets, message_history=request.message_history
            )
        return replace(answer, tool_events=tuple(tools.events), loaded=loaded)

    def describe(self) -> dict[str, Any]:
        return {**describe_agent(self._agent(self.model)), **self.workspaces.describe(), "delivery": self.delivery}

    def estimate(self, request: Request) -> float | None:
        workspace = self.workspaces.of(request)
        start = _prompt(workspace, self._loaded(workspace), request)
        whole = _prompt(workspace, _with_guidance(workspace), request)
        # With tools, a typical attempt asks twice: once to read the guidance, and once with it read.
        return estimate_cost(
            self.model, (self.instructions or "") + whole + (start if self.delivery == "tools" else "")
        )

    def _loaded(self, workspace: Workspace) -> tuple[str, ...]:
        paths = _with_guidance(workspace) if self.delivery == "inline" else loaded_by_claude(workspace)
        return tuple(path for path in paths if workspace.text(path))

    def _agent(self, model: Model | str) -> Agent[object, str]:
        settings = cast(ModelSettings, {**self.settings, **({"thinking": self.effort} if self.effort else {})})
        return Agent(
            model,
            instructions=self.instructions,
            capabilities=self.capabilities,
            model_settings=settings,
            defer_model_check=True,
        )


class _Connection:
    """One client for all attempts on an event loop: making one loads every TLS certificate, which takes 45 ms."""

    def __init__(self) -> None:
        self._open: tuple[asyncio.AbstractEventLoop, Model, AsyncGenerator[None]] | None = None

    def __reduce__(self) -> tuple[type[_Connection], tuple[()]]:
        return _Connection, ()

    async def to(self, model: str | Model) -> Model:
        if not isinstance(model, str):
            return model
        loop = asyncio.get_running_loop()
        if (opened := self._open) is None or opened[0] is not loop:
            try:
                chosen = choose_model(model)
            except InputError as error:
                raise StopRunError(str(error)) from error
            opened = self._open = (loop, chosen, _held_open(chosen))
            await anext(opened[2])
        return opened[1]


async def _held_open(model: Model) -> AsyncGenerator[None]:
    """An event loop closes its unfinished generators as it ends, and this one then closes the client."""
    async with model:
        yield


def _with_guidance(workspace: Workspace) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*loaded_by_claude(workspace), *workspace.guidance)))


def _prompt(workspace: Workspace, paths: Sequence[str], request: Request) -> str:
    if not paths:
        return request.message
    files = "".join(f'<file path="{path}">\n{(workspace.text(path) or "").strip()}\n</file>\n\n' for path in paths)
    return f"These files hold this project's instructions.\n\n{files}The request:\n{request.message}"
