"""The reasoning effort that a request to a pydantic-ai model carries."""

from __future__ import annotations

from pydantic_ai.models import ModelRequestContext


def effort_sent(request: ModelRequestContext) -> str | None:
    """A model that can't think is sent no effort, whatever was asked for."""
    settings, parameters = request.model.prepare_request(request.model_settings, request.model_request_parameters)
    named = (value for key, value in (settings or {}).items() if key.endswith("_effort"))
    effort = next(named, parameters.thinking)
    return None if effort is None else {"True": "default", "False": "off"}.get(str(effort), str(effort))
