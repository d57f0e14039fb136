"""Reads a reply as a provider's API sent it, alone or in the envelope of a batch."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from critlab.core.answer import Answer, ToolEvent, Usage
from critlab.core.finishing import usual_finish_reason
from critlab.core.outputs import output_text
from critlab.errors import InputError

_ENDINGS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "completed"), "stop"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "tool_call"),
    **dict.fromkeys(("truncated", "pause_turn"), "length"),
    **dict.fromkeys(("filtered", "content_filtered"), "content_filter"),
    **dict.fromkeys(("timeout", "timed out", "timed_out"), "timeout"),
    **dict.fromkeys(("errored", "crashed", "canceled", "expired", "in_progress", "queued"), "error"),
}
NO_ANSWER = ("length", "content_filter", "timeout", "error")
"""The endings that make a reply n/a."""


def ending(word: str | None) -> str | None:
    """Our finish reason for any tool's or provider's word; None if the word is not known."""
    # Python's enums are saved as FinishReason.MAX_TOKENS.
    word = (word or "").strip().casefold().rpartition(".")[2]
    usual = usual_finish_reason(word)
    return _ENDINGS.get(word) or (usual if usual in NO_ANSWER else None)


def tool_call(
    name: str, arguments: Any, status: Literal["ok", "failed", "unknown"] = "unknown", result: Any = None
) -> ToolEvent:
    """OpenAI sends arguments as JSON in a string. Where a model broke that JSON, they stay a string."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    return ToolEvent(name, "other", output_text(arguments), status, arguments=arguments, result=result)


class _Function(BaseModel):
    name: str
    arguments: Any = None
    input: Any = None


class _Part(BaseModel):
    """A block of Anthropic's, or an item of OpenAI's, a part of one or a tool call."""

    type: str = "function"
    text: str | None = None
    name: str = ""
    arguments: Any = None
    input: Any = None
    function: _Function | None = None
    custom: _Function | None = None
    content: Any = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Part] | None = None
    function_call: _Function | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    text: str = ""
    finish_reason: str | None = None


class _Cached(BaseModel):
    cached_tokens: int | None = Field(default=None, ge=0)


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0)
    completion_tokens: int | None = Field(default=None, ge=0)
    input_tokens: int | None = Field(default=None, ge=0)
    output_tokens: int | None = Field(default=None, ge=0)
    prompt_tokens_details: _Cached | None = None
    input_tokens_details: _Cached | None = None
    cache_read_input_tokens: int | None = Field(default=None, ge=0)
    cache_creation_input_tokens: int | None = Field(default=None, ge=0)

    def ours(self) -> Usage | None:
        sent = self.input_tokens if self.prompt_tokens is None else self.prompt_tokens
        received = self.output_tokens if self.completion_tokens is None else self.completion_tokens
        if sent is None or received is None:
            return None
        # OpenAI counts cached tokens within the input, and Anthropic beside it.
        within = (self.prompt_tokens_details or self.input_tokens_details or _Cached()).cached_tokens or 0
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        beside = read + written if self.prompt_tokens is None else 0
        return Usage(sent + beside, received, within or read, written, requests=1)


class _Incomplete(BaseModel):
    reason: str | None = None


class _Reply(BaseModel):
    """A chat completion, a response of OpenAI's Responses API, or a message of Anthropic's."""

    model: str | None = None
    usage: _Usage | None = None
    error: Any = None
    choices: list[_Choice] | None = None
    output: list[_Part] | None = None
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    content: list[_Part] = []
    stop_reason: str | None = None


def batch_replies_in(value: Any) -> list[Answer] | None:
    """The same as `replies_in`, for the `response` of a line of OpenAI's batch, or the `result` of Anthropic's."""
    match value:
        case {"status_code": status, "body": body} if not str(status).startswith("2"):
            return [Answer(error=f"HTTP {status}: {error_message(body)}")]
        case {"body": body} | {"type": "succeeded", "message": body}:
            if (found := replies_in(body)) is None:
                raise InputError("the reply is neither a completion, a response nor a message, so it has no answer.")
            return found
        case {"type": "errored", "error": error}:
            return [Answer(error=error_message(error))]
        case {"type": "canceled" | "expired" as kind}:
            return [Answer(error=f"The request was {kind} before the batch reached it.")]
        case _:
            return replies_in(value)


def replies_in(value: Any) -> list[Answer] | None:
    """The answer in an API's reply, or one for each of several choices; None if the value is no such reply."""
    match value:
        case {"status_code": 200, "body": body}:
            return replies_in(body)
        case (
            {"choices": [{"finish_reason": _} | {"message": dict()}, *_]}
            | {"object": "chat.completion" | "text_completion" | "response"}
            | {"output": list(), "status": str(), "model": _}
            | {"content": list(), "stop_reason": _}
            | {"content": list(), "type": "message", "role": "assistant"}
        ):
            try:
                return _answers(_Reply.model_validate(value))
            except ValidationError as error:
                first = error.errors()[0]
                place = ".".join(map(str, first["loc"]))
                raise InputError(f"the reply is not as the API sends it, at {place}: {first['msg']}.") from None
        case _:
            return None


def tool_calls_in(value: Any) -> tuple[ToolEvent, ...] | None:
    """The calls in a list of OpenAI's, which some tools record as the output."""
    match value:
        case [{"function": {"name": str()}}, *_]:
            try:
                return _calls(_Message.model_validate({"tool_calls": value}).tool_calls or ())
            except ValidationError:
                return None
        case _:
            return None


def error_message(error: Any) -> str:
    """The words of an error that may be wrapped in objects."""
    match error:
        case {"error": inner} if inner:
            return error_message(inner)
        case {"message": str(message)} if message:
            return message
        case _:
            return output_text(error) or "The request failed."


def _answers(reply: _Reply) -> list[Answer]:
    if reply.choices is not None:
        answers = [_choice(choice) for choice in reply.choices] or [Answer()]
    elif reply.output is not None:
        items = (_Message(content=item.content).content for item in reply.output if item.type == "message")
        parts = [part for content in items if isinstance(content, list) for part in content]
        why = ending(reply.incomplete_details and reply.incomplete_details.reason) or ending(reply.status)
        answers = [_answer([*parts, *reply.output], why)]
    else:
        # Anthropic ends every whole reply with a stop reason.
        answers = [_answer(reply.content, ending(reply.stop_reason or "error"))]
    # The tokens of several choices are given only as one sum.
    usage = reply.usage.ours() if reply.usage and len(answers) == 1 else None
    error = error_message(reply.error) if reply.error else None
    return [replace(answer, model=reply.model, usage=usage, error=error) for answer in answers]


def _choice(choice: _Choice) -> Answer:
    message = choice.message
    content = message.content or choice.text
    parts = [_Part(type="text", text=content)] if isinstance(content, str) else content
    parts = [*parts, *(message.tool_calls or ()), _Part(function=message.function_call)]
    return _answer(parts, "content_filter" if message.refusal else ending(choice.finish_reason))


def _answer(parts: list[_Part], finish_reason: str | None) -> Answer:
    if any(part.type == "refusal" for part in parts):
        finish_reason = "content_filter"
    text = "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))
    return Answer(text, finish_reason=finish_reason, tool_events=_calls(parts))


def _calls(parts: Iterable[_Part]) -> tuple[ToolEvent, ...]:
    calls = (part.function or part.custom or part for part in parts)
    return tuple(
        tool_call(call.name, call.input if call.arguments is None else call.arguments) for call in calls if call.name
    )
