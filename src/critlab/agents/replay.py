"""Gives an agent another arm's answer as its own first draft, without asking the model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ModelMessage, ModelResponse, RequestUsage, RunContext, SkipModelRequest, TextPart
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models import ModelRequestContext

from critlab.agents.record import REPLAYED_KEY
from critlab.core.answer import Answer
from critlab.core.messages import start_of_run


@dataclass
class Replay(AbstractCapability[Any]):
    """Answers a run's first request with the draft, after the tool calls that led to it. No tool is run again."""

    draft: Answer
    _is_done: bool = False

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if self._is_done:
            return request_context
        self._is_done = True
        *steps, reply = (_as_replayed(message, ctx) for message in _replies(self.draft))
        assert isinstance(reply, ModelResponse)
        ctx.messages.extend(steps)
        raise SkipModelRequest(reply)


def _replies(draft: Answer) -> list[ModelMessage]:
    """From the first response of the draft's run to the last; its text alone if it has no such transcript."""
    try:
        messages = ModelMessagesTypeAdapter.validate_python(draft.transcript or [])
    except ValidationError:
        messages = []
    start = start_of_run(messages, messages[-1].run_id) if messages else 0
    if responses := [at for at in range(start, len(messages)) if isinstance(messages[at], ModelResponse)]:
        return messages[responses[0] : responses[-1] + 1]
    finish_reason = "length" if draft.na_reason == "truncated" else "stop"
    return [ModelResponse([TextPart(draft.text)], model_name=draft.model, finish_reason=finish_reason)]


def _as_replayed(message: ModelMessage, ctx: RunContext[Any]) -> ModelMessage:
    message = replace(message, run_id=ctx.run_id, conversation_id=ctx.conversation_id, metadata={REPLAYED_KEY: True})
    return replace(message, usage=RequestUsage(cost=Decimal(0))) if isinstance(message, ModelResponse) else message
