"""Turns what an agent or a function returned into an `Answer`."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from critlab.core.answer import Answer
from critlab.core.finishing import finish_reason_of


def as_answer(output: object) -> Answer:
    """Text as it is, an exception as an error, an agent's result with its tool calls, and anything else as JSON."""
    if isinstance(output, str | None):
        return Answer(output or "")
    if isinstance(output, Answer):
        return output
    if isinstance(output, BaseException):
        finish_reason = "timeout" if isinstance(output, TimeoutError) else None
        return Answer(error=f"{type(output).__name__}: {output}", finish_reason=finish_reason)

    from pydantic_ai import AgentRunResult

    if isinstance(output, AgentRunResult):
        result = cast("AgentRunResult[object]", output)
        return replace(as_answer(result.output), finish_reason=finish_reason_of(result.response))
    return Answer(output_text(output), output=output)


def output_text(output: object) -> str:
    """The text that a judge sees: a text output as it is, and any other as JSON."""
    if isinstance(output, str | None):
        return output or ""

    from pydantic_core import to_json

    return to_json(output, bytes_mode="base64", fallback=str).decode()


def is_pause(output: object) -> bool:
    """Whether a run ended to wait for an approval, a tool or the provider, and so has no answer to grade yet."""
    from pydantic_ai import DeferredToolRequests
    from pydantic_ai.output import PendingModelResponse

    return isinstance(output, DeferredToolRequests | PendingModelResponse)
