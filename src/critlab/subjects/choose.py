"""Turns `--model` and an arm's files into a subject."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal

from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from critlab.errors import InputError
from critlab.local.model import calls_tools, choose_model, model_name
from critlab.subjects.guided import GuidedModel
from critlab.subjects.programs.claude_code import ClaudeCode
from critlab.subjects.programs.codex import Codex
from critlab.subjects.programs.program import Program
from critlab.subjects.workspaces.workspace import Workspace, Workspaces

WorkspaceSubject = GuidedModel | Program

_PROGRAMS = {program.prefix: program for program in (ClaudeCode, Codex)}
_EFFORTS = ("minimal", "low", "medium", "high", "xhigh")


def build_subject(
    model: str | None,
    *,
    effort: str | None = None,
    instructions: str | None = None,
    workspace: Workspace,
    fixtures: Mapping[str, Workspace] = MappingProxyType({}),
    capabilities: Sequence[AbstractCapability[object]] = (),
    settings: Mapping[str, Any] = MappingProxyType({}),
    delivery: Literal["auto", "inline", "tools"] = "auto",
) -> WorkspaceSubject:
    """The subject for `claude-code:MODEL`, `codex:MODEL` or a pydantic-ai model; by default CRITLAB_MODEL's, or local.

    A task whose data is `{"fixture": name}` works in `fixtures[name]`. Building needs no key, program or download.
    """
    name = model_name(model)
    prefix, _, rest = name.partition(":")
    workspaces = Workspaces(workspace, dict(fixtures))
    if program := _PROGRAMS.get(prefix):
        unusable = {"capabilities": capabilities, "settings": settings, "delivery: inline": delivery == "inline"}
        if given := [option for option, value in unusable.items() if value]:
            raise InputError(f"{name} runs its own program, which can't take {given[0]}. Use a pydantic-ai model.")
        return program(rest, effort, instructions, workspaces)

    if effort is not None and effort not in _EFFORTS:
        raise InputError(f"The effort of {name} is one of {', '.join(_EFFORTS)}, not {effort!r}.")
    chosen = checked_model(name)
    if delivery == "tools" and not calls_tools(chosen):
        raise InputError(
            f"The model {name} can't use tools, which `delivery: tools` needs: "
            "choose local:large, a hosted model or a coding agent."
        )
    if delivery == "auto":
        delivery = "inline" if prefix == "local" else "tools"
    return GuidedModel(chosen, delivery, effort, instructions, workspaces, tuple(capabilities), dict(settings))


def is_program(name: str) -> bool:
    return name.partition(":")[0] in _PROGRAMS


def checked_model(name: str) -> str | Model:
    """The local model itself, or a hosted one's name. A wrong name is refused now; a missing key or extra can wait."""
    try:
        model = choose_model(name)
    except InputError as error:
        if "needs" in str(error) or (isinstance(error.__cause__, UserError) and "can't be used" in str(error)):
            return name
        raise
    return model if model.system == "local" else name
