"""Reads pydantic-ai's messages: the tool calls in them, and the conversation that they hold."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from critlab.core.answer import ToolEvent

if TYPE_CHECKING:
    from pydantic_ai import ModelMessage, ModelResponse

_CALLS = ("tool-call", "builtin-tool-call", "native-tool-call")
_ROLES = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}


def last_response(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    return next((message for message in reversed(messages) if message.kind == "response"), None)


def tool_events(messages: Sequence[ModelMessage]) -> tuple[ToolEvent, ...]:
    """Each call of a tool, in order, with its result. The call that carries a structured output is not one."""
    events: list[ToolEvent | None] = []
    waiting: dict[str, tuple[int, ToolEvent]] = {}
    output_tools: set[str] = set()
    for part in _parts(messages):
        if part.part_kind in _CALLS:
            event = ToolEvent(part.tool_name, "other", "", arguments=_arguments(part))
            waiting[part.tool_call_id] = len(events), event
            events.append(event)
        elif found := waiting.pop(getattr(part, "tool_call_id", ""), None):
            (index, event), outcome = found, getattr(part, "outcome", "retried")
            status, result = "ok" if outcome == "success" else "failed", plain_json(part.content)
            events[index] = None if outcome == "skipped" else replace(event, status=status, result=result)
            if result == "Final result processed.":
                output_tools.add(event.tool)
    return tuple(e for e in events if e and e.tool not in output_tools and not e.tool.startswith("final_result"))


def as_history(given: Sequence[Any]) -> tuple[ModelMessage, ...]:
    """Messages from pydantic-ai's own, their JSON, or `{"role": ..., "content": ...}`. Raises ValueError."""
    from pydantic_ai import messages

    def message(item: Any) -> Any:
        match item:
            case {"role": "assistant", "content": str(text)}:
                return messages.ModelResponse([messages.TextPart(text)])
            case {"role": "user" | "system" as role, "content": str(text)}:
                part = messages.UserPromptPart if role == "user" else messages.SystemPromptPart
                return messages.ModelRequest([part(text)])
            case {"kind": _} | messages.ModelRequest() | messages.ModelResponse():
                return messages.ModelMessagesTypeAdapter.validate_python([item])[0]
            case _:
                raise ValueError(f'{item!r:.60} is neither a message nor {{"role": "user", "content": "..."}}')

    return tuple(map(message, given))


def conversation(messages: Sequence[ModelMessage]) -> list[dict[str, Any]]:
    """What was said, as JSON, without the times and ids that differ each time that the same messages are made."""
    return [
        {"role": "tool call", "content": {"tool": part.tool_name, "arguments": _arguments(part)}}
        if part.part_kind in _CALLS
        else {"role": _ROLES.get(part.part_kind, part.part_kind), "content": plain_json(getattr(part, "content", None))}
        for part in _parts(messages)
    ]


def plain_json(value: object) -> Any:
    """JSON data, with each image or other binary part reduced to its type."""
    from pydantic_core import to_json

    written = to_json(value, bytes_mode="base64", inf_nan_mode="strings", fallback=repr)
    return json.loads(written, object_hook=without_bytes)


def without_bytes(item: Mapping[str, Any]) -> Mapping[str, Any]:
    return {key: value for key, value in item.items() if key != "data"} if item.get("kind") == "binary" else item


def _parts(messages: Sequence[ModelMessage]) -> Iterator[Any]:
    return (part for message in messages for part in cast("Sequence[Any]", message.parts))


def _arguments(call: Any) -> Any:
    try:
        return json.loads(call.args) if isinstance(call.args, str) and call.args else plain_json(call.args or {})
    except ValueError:
        return call.args


def start_of_run(messages: Sequence[ModelMessage], run_id: str | None) -> int:
    """Where a run's own messages begin, after the history that it was given."""
    return next((at for at, message in enumerate(messages) if message.run_id == run_id), 0)
