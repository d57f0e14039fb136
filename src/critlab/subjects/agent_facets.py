"""The settings that identify a pydantic-ai agent, as JSON that is the same in every process."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.toolsets import FunctionToolset

from critlab.core.digests import source_digest
from critlab.core.subject import Described
from critlab.pydantic_ai_internals import instructions_of

# Headers carry keys, and a time limit changes no answer.
_LEFT_OUT = frozenset({"extra_headers", "timeout", "api_key", "headers", "authorization_token"})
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
