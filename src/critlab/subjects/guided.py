"""Any pydantic-ai model as a coding agent's stand-in: it is given a workspace, and tools to read or edit it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, cast

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.errors import InputError, StopRunError
from critlab.local.model import calls_tools, choose_model
from critlab.subjects.agent import ask, describe_agent, estimate_cost, prepare_model
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.copy import working_copy
from critlab.subjects.workspaces import whole_files
from critlab.subjects.workspaces.editing_tools import EditingTools
from critlab.subjects.workspaces.reading_tools import ReadingTools
from critlab.subjects.workspaces.skills import skills
from critlab.subjects.workspaces.startup import conditional, loaded_by_claude
from critlab.subjects.workspaces.workspace import Workspace, Workspaces

_MOST_REQUESTS = 200
_TYPICAL_EDITING_REQUESTS = 12
_EDITING = "Carry out the request by changing the project's files with your tools. Then say briefly what you did."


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
    announces: bool = True
    """Whether it is told of the workspace's skills, and of the instructions for its folders."""
    _connection: _Connection = field(default_factory=lambda: _Connection(), init=False, repr=False, compare=False)

    runs_commands: ClassVar = True

    async def prepare(self) -> None:
        await prepare_model(self.model)

    def require_usable(self, workspace: Workspace) -> None:
        if workspace.isolation and workspace.isolation.kind == "bubblewrap":
            bubblewrap.executable()

    async def answer(self, request: Request) -> Answer:
        workspace = self.workspaces.of(request)
        if workspace.isolation is None:
            # An arm with no files keeps its tools, so that arms differ in their files alone.
            return await self._ask(request, workspace, ReadingTools(workspace), offered=self.delivery == "tools")
        async with working_copy(workspace.snapshot, workspace.isolation) as copy:
            tools, limits = EditingTools(workspace, copy.workspace), UsageLimits(request_limit=_MOST_REQUESTS)
            if calls_tools(self.model):
                answer = await self._ask(request, workspace, tools, usage_limits=limits, workspace=copy.workspace)
            else:
                answer = await self._ask(request, workspace, tools, offered=False, output_type=whole_files.Edits)
                answer = await whole_files.carried_out(answer, tools)
            return await copy.recorded(answer)

    async def _ask(
        self,
        request: Request,
        files: Workspace,
        tools: ReadingTools | EditingTools,
        offered: bool = True,
        **options: Any,
    ) -> Answer:
        loaded, toolsets = self._loaded(files), [tools.toolset()] if offered else []
        on_demand = _on_demand(files, loaded) if offered and self.announces else ""
        prompt = _prompt(files, loaded, request, on_demand, has_tools=offered)
        async with self._agent(await self._connection.to(self.model)) as agent:
            options |= {"message_history": request.message_history, "draft": request.draft}
            answer = await ask(agent, prompt, toolsets=toolsets, **options)
        # The draft's tools are not run again, so these have no record of them.
        earlier = (request.draft and request.draft.tool_events) or ()
        return replace(answer, tool_events=(*earlier, *tools.events), loaded=loaded)

    def describe(self) -> dict[str, Any]:
        facets = {**describe_agent(self._agent(self.model)), **self.workspaces.describe(), "delivery": self.delivery}
        told = self.announces and self.delivery == "tools" and any(_on_demand(w, ()) for w in self.workspaces.all())
        return facets | ({"told_of_skills": True} if told else {})

    def as_first_released(self) -> GuidedModel:
        return replace(self, workspaces=self.workspaces.as_first_released(), announces=False)

    def estimate(self, request: Request) -> float | None:
        workspace = self.workspaces.of(request)
        start = _prompt(workspace, self._loaded(workspace), request)
        whole = _prompt(workspace, _with_guidance(workspace), request)
        if workspace.isolation:
            cost = estimate_cost(self.model, (self.instructions or "") + whole)
            return cost and cost * _TYPICAL_EDITING_REQUESTS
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


def _on_demand(workspace: Workspace, loaded: Sequence[str]) -> str:
    """What a coding agent's program would tell it of, or attach when it is needed."""
    offered = {skill.name: skill for skill in skills(workspace) if skill.offered and skill.path not in loaded}
    lists = {
        "This project has skills. When one fits the request, read its file first:": [
            f"{skill.name} ({skill.path}): {skill.description}" for skill in offered.values()
        ],
        "These files hold instructions for parts of the project. Read one before you work on its part:": [
            path for path in conditional(workspace) if path not in loaded
        ],
    }
    return "".join("\n- ".join([title, *items]) + "\n\n" for title, items in lists.items() if items)


def _prompt(
    workspace: Workspace, paths: Sequence[str], request: Request, on_demand: str = "", *, has_tools: bool = True
) -> str:
    before = _quoted("These files hold this project's instructions.", workspace, paths) + on_demand
    if workspace.isolation and has_tools:
        before += f"{_EDITING}\n\n"
    elif workspace.isolation:
        shown = whole_files.files_to_show(workspace, request.message)
        before += _quoted("These are files of the project.", workspace, shown) + f"{whole_files.HOW_TO_EDIT}\n\n"
    return f"{before}The request:\n{request.message}" if before else request.message


def _quoted(title: str, workspace: Workspace, paths: Sequence[str]) -> str:
    files = "".join(f'<file path="{path}">\n{(workspace.text(path) or "").strip()}\n</file>\n\n' for path in paths)
    return files and f"{title}\n\n{files}"
