"""How an agent's requests behave while a run is making the call that they are part of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from pydantic_ai import ModelResponse, RetryModelRequest, RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler
from pydantic_ai.exceptions import (
    FallbackExceptionGroup,
    ModelAPIError,
    ModelContextWindowExceededError,
    ModelRequestTimeout,
    UnexpectedModelBehavior,
)
from pydantic_ai.models import ModelRequestContext

from critlab.core.calls import current_call, without_sdk_retries
from critlab.core.secrets import remember_key


@dataclass
class Supervised(AbstractCapability[Any]):
    """Retries in the SDK's place, off the attempt's clock, and tells the run what each response cost."""

    _had_retries: bool = False

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        remember_key(getattr(getattr(request_context.model, "client", None), "api_key", None))
        with without_sdk_retries(request_context.model if current_call() else None) as self._had_retries:
            return await handler(request_context)

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        call = current_call()
        if call and await call.waits_out(error, request_context.attempt, retry_server_errors=self._had_retries):
            raise RetryModelRequest
        raise error

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if call := current_call():
            call.note_response(response.usage.cost)
        return response


def belongs_to_the_run(error: BaseException) -> bool:
    """Whether a provider failed during an experiment. Going on without it would count the outage against the arm."""
    if isinstance(error, ModelContextWindowExceededError | ModelRequestTimeout | UnexpectedModelBehavior):
        return False
    return current_call() is not None and isinstance(error, ModelAPIError | FallbackExceptionGroup)
