"""Turns what an agent or a function returned into an `Answer`, and back."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast, get_args

from critlab.core.answer import Answer, json_text
from critlab.core.finishing import finish_reason_of
from critlab.core.messages import last_response, tool_events

if TYPE_CHECKING:
    from pydantic_ai import ModelMessage

OUTPUT_TYPE = "output_type"
"""The key in `Answer.details` that names the output's class."""

_known_types: dict[str, type] = {}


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
        return agents_answer(result.output, result.new_messages())
    if is_pause(output):
        return Answer(error="The agent paused for an approval or a tool, and gave no answer.", finish_reason="paused")
    return Answer(output_text(output), output=output, details=_type_note(output))


def agents_answer(output: object, messages: Sequence[ModelMessage]) -> Answer:
    """An agent's output, with the tool calls and the finish reason in the messages of its run."""
    answer = as_answer(output)
    finish_reason = answer.finish_reason or finish_reason_of(last_response(messages))
    return replace(answer, finish_reason=finish_reason, tool_events=tool_events(messages))


def know_types(*kinds: object) -> None:
    """Note the classes that outputs may be turned back into. None is ever imported because a store names it."""
    for kind in kinds:
        if isinstance(kind, type) and not get_args(kind):
            _known_types[kind.__qualname__] = kind
        else:
            marked: list[Any] = [getattr(kind, name) for name in ("output", "outputs") if hasattr(kind, name)]
            know_types(*get_args(kind), *marked, *(cast("list[Any]", kind) if isinstance(kind, list | tuple) else ()))


def typed_output(answer: Answer) -> Any:
    """The output as the object that the subject returned; as JSON data if its class is not known here."""
    name: str = answer.details.get(OUTPUT_TYPE, "")
    if answer.output is None or (kind := _known_types.get(name.removesuffix("[]"))) is None:
        return answer.text if answer.output is None else answer.output
    return as_type(list[kind] if name.endswith("[]") else kind, answer.output)


def as_type(kind: Any, data: Any) -> Any:
    """JSON data as an object of that type, or as it is if it doesn't fit."""
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter[Any](kind).validate_json(json.dumps(data))
    except (ValueError, PydanticUserError):
        return data


def as_json(value: object) -> Any:
    """Any value as JSON data."""
    return value if isinstance(value, str | None) else json.loads(json_text(value))


def _type_note(output: Any) -> dict[str, Any]:
    is_list = output.__class__ is list and len(output) > 0
    kind: type = (output[0] if is_list else output).__class__
    if kind.__module__ == "builtins":
        return {}
    know_types(kind)
    return {OUTPUT_TYPE: kind.__qualname__ + "[]" * is_list}


def output_text(output: object) -> str:
    """The text that a judge sees: a text output as it is, and any other as JSON."""
    return (output or "") if isinstance(output, str | None) else json_text(output)


def is_pause(output: object) -> bool:
    """Whether a run ended to wait for an approval, a tool or the provider, and so has no answer to grade yet."""
    from pydantic_ai import DeferredToolRequests
    from pydantic_ai.output import PendingModelResponse

    return isinstance(output, DeferredToolRequests | PendingModelResponse)
