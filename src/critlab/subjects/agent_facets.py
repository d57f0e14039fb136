"""The settings that identify a pydantic-ai agent, as JSON that is the same in every process."""

from __future__ import annotations

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from pydantic_ai import TemplateStr, Tool
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset

from critlab.agents import CAPABILITY_TYPES
from critlab.core.digests import source_digest
from critlab.core.subject import Described
from critlab.judges.adapter import adapt
from critlab.pydantic_ai_internals import instructions_of, toolset_instructions_of, unlisted_settings_of

# Headers carry keys, and a time limit changes no answer.
_LEFT_OUT = frozenset({"extra_headers", "timeout", "api_key", "headers", "authorization_token"})
_TOOLSET_FIELDS = (
    "prefix",
    "name_map",
    "filter_func",
    "prepare_func",
    "approval_required_func",
    "toolset_func",
    "tool_defs",
)
_MAX_DEPTH = 8


def describe_agent(agent: AbstractAgent[Any, Any]) -> dict[str, Any]:
    capabilities: list[AbstractCapability[Any]] = []
    agent.root_capability.apply(capabilities.append)
    settings = _settings(agent)
    facets = {
        "model": agent.model,
        "effort": settings.pop("thinking", None),
        "instructions": "\n\n".join(str(_stable(item)) for item in instructions_of(agent)),
        "settings": settings,
        "capabilities": [capability for capability in capabilities if not capability.is_bundled_default()],
        "tools": _tools(agent),
        "output": None if agent.output_type is str else agent.output_json_schema(),
    }
    return {name: _stable(value) for name, value in facets.items() if value not in (None, "", [], {})}


def setup_of(agent: AbstractAgent[Any, Any]) -> dict[str, Any]:
    """The rest of what the model is sent, and of what is done with its replies.

    It is apart from `describe_agent`, by whose hash the first release named folders and knew its arms.
    """
    setup: dict[str, object] = {
        "toolsets": [described for toolset in agent.toolsets if (described := _toolset(toolset))],
        "output_type": _output(agent.output_type),
        "end_strategy": getattr(agent, "end_strategy", None),
        "templates": [str(each) for each in instructions_of(agent) if each.__class__ is TemplateStr],
        **unlisted_settings_of(agent),
    }
    return {name: _stable(value, -_MAX_DEPTH) for name, value in setup.items() if value not in (None, [], {})}


def code_of(agent: AbstractAgent[Any, Any]) -> list[object]:
    """The user's functions and graders in an agent, whose variables no setting shows."""
    found: list[Any] = [*instructions_of(agent), *cast("list[Any]", unlisted_settings_of(agent)["output_validators"])]
    leaves: list[AbstractToolset[Any]] = []
    for toolset in agent.toolsets:
        toolset.apply(leaves.append)
    found += [tool.function for leaf in leaves if isinstance(leaf, FunctionToolset) for tool in leaf.tools.values()]
    capabilities: list[Any] = []
    agent.root_capability.apply(capabilities.append)
    graders = [each.rubric for each in capabilities if isinstance(each, CAPABILITY_TYPES) and each.rubric is not None]
    watched = [value for given in graders for grader in adapt(given, "A capability") for value in grader.watched]
    return [*filter(callable, found), *watched]


def _toolset(toolset: Any) -> object:
    if isinstance(toolset, FunctionToolset):
        functions = cast("FunctionToolset[Any]", toolset)
        instructions = {"instructions": found} if (found := toolset_instructions_of(functions)) else {}
        return {name: _tool(tool) for name, tool in functions.tools.items()} | instructions
    if isinstance(toolset, CombinedToolset):
        return [_toolset(each) for each in cast("CombinedToolset[Any]", toolset).toolsets]
    # Any other toolset may hold keys and connections, so only these of its fields are read.
    known = {name: getattr(toolset, name) for name in _TOOLSET_FIELDS if hasattr(toolset, name)}
    inner = {"wrapped": _toolset(toolset.wrapped)} if hasattr(toolset, "wrapped") else {}
    return {toolset.__class__.__name__: known | inner}


def _tool(tool: Tool[Any]) -> dict[str, object]:
    sent = tool.tool_def
    return {
        "description": sent.description,
        "schema": json.dumps(sent.parameters_json_schema, sort_keys=True),
        **{name: getattr(tool, name) for name in ("function", "prepare", "max_retries", "requires_approval", "strict")},
    }


def _output(kind: Any) -> object:
    """Output functions, and the names, templates and modes of the markers. Schemas are in `describe_agent`."""
    if isinstance(kind, list | tuple):
        return [_output(each) for each in cast("list[Any]", kind)]
    if kind.__class__.__module__ == "pydantic_ai.output":
        given: dict[str, Any] = kind.__dict__
        fields = {name: value for name, value in given.items() if value is not None and name[0] != "_"}
        return {kind.__class__.__name__: {name: _output(value) for name, value in fields.items()}}
    return kind if inspect.isroutine(kind) or isinstance(kind, str | int) else None


def _settings(agent: AbstractAgent[Any, Any]) -> dict[str, Any]:
    of_model = agent.model.settings if isinstance(agent.model, Model) else None
    of_agent: Any = getattr(agent, "model_settings", None)
    return {**(of_model or {}), **({"computed_by": of_agent} if callable(of_agent) else of_agent or {})}


def _tools(agent: AbstractAgent[Any, Any]) -> list[object]:
    tools: list[object] = []
    for toolset in agent.toolsets:
        if isinstance(toolset, FunctionToolset):
            tools += [tool.function for tool in toolset.tools.values()]
        else:
            tools.append(type(toolset).__name__)
    return tools


def _stable(value: object, depth: int = 0) -> Any:
    """JSON for any value, free of memory addresses."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Model):
        return f"{value.system}:{value.model_name}"
    if inspect.isroutine(value) or inspect.isclass(value):
        function = cast(Callable[..., Any], value)
        return f"<{function.__name__} {source_digest(function)}>"
    name = type(value).__name__
    if depth > _MAX_DEPTH:
        return name
    if isinstance(value, Described):
        return {name: value.describe()}
    if isinstance(value, Mapping):
        items = cast(Mapping[object, object], value).items()
        return {str(key): _stable(item, depth + 1) for key, item in items if key not in _LEFT_OUT}
    if isinstance(value, Sequence):
        return [_stable(item, depth + 1) for item in cast(Sequence[object], value)]
    if dataclasses.is_dataclass(value):
        # Defaults are left out, so that a new field in a later release doesn't look like a changed arm.
        fields = [(field, getattr(value, field.name, None)) for field in dataclasses.fields(value) if field.repr]
        return {name: _stable({field.name: item for field, item in fields if item != field.default}, depth + 1)}
    return name
