"""The reasoning effort that a request to a pydantic-ai model carries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import cast, get_args

from pydantic_ai.models import Model, ModelRequestContext, ModelRequestParameters
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings, ThinkingEffort

from critlab.pydantic_ai_internals import thinking_as_sent


def effort_sent(request: ModelRequestContext) -> str | None:
    """A model is sent the nearest effort that it has, and none if it can't think, whatever was asked for."""
    return _sent_to(request.model, request.model_settings, request.model_request_parameters)


def _sent_to(model: Model, settings: ModelSettings | None, parameters: ModelRequestParameters) -> str | None:
    if isinstance(model, WrapperModel):
        return _sent_to(model.wrapped, settings, parameters)
    if isinstance(model, FallbackModel):
        efforts = {_sent_to(each, settings, parameters) for each in model.models}
        return efforts.pop() if len(efforts) == 1 else None
    settings, parameters = model.prepare_request(settings, parameters)
    sent = thinking_as_sent(model, settings or {}, parameters)
    if named := _level_in(sent) or _level_in(settings):
        return named
    if not isinstance(asked := parameters.thinking, str):
        return None if asked is None else "default" if asked else "off"
    if sent is None:
        return asked
    # A budget of tokens has no name, and levels may share one. It goes by the lowest of them.
    levels: tuple[ThinkingEffort, ...] = get_args(ThinkingEffort)
    alike = (
        each for each in levels if thinking_as_sent(model, settings or {}, replace(parameters, thinking=each)) == sent
    )
    return next(alike, asked) if sent else None


def _level_in(sent: object) -> str | None:
    for key, value in cast("Mapping[str, object]", sent).items() if isinstance(sent, Mapping) else ():
        if isinstance(value, str) and key.endswith(("effort", "thinking_level")):
            return str(getattr(value, "value", value)).lower()
        if found := _level_in(value):
            return found
    return None
