"""What a subject gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from critlab.core.verdict import NaReason


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens and calls, summed over an attempt."""

    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    requests: int = 0


@dataclass(frozen=True, slots=True)
class ToolEvent:
    """One use of a tool during an attempt."""

    tool: str
    """The tool's own name."""
    action: Literal["read", "list", "search", "shell", "other"]
    target: str
    """The path, pattern or command. Paths inside the workspace are relative to it."""
    status: Literal["ok", "failed", "unknown"] = "unknown"
    shown: tuple[str, ...] | None = None
    """The workspace files whose content this call showed to the model; None where the record can't tell."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What one attempt produced, and what it took. None always means unknown, never zero."""

    text: str = ""
    error: str | None = None
    finish_reason: str | None = None
    """pydantic-ai's `stop`, `length`, `content_filter`, `tool_call` or `error`; or `timeout`."""
    model: str | None = None
    """The model that really answered."""
    effort: str | None = None
    usage: Usage | None = None
    cost: float | None = None
    """In US dollars."""
    seconds: float | None = None
    """Left out, the runner fills in the time that it measured."""
    tool_events: tuple[ToolEvent, ...] | None = None
    loaded: tuple[str, ...] | None = None
    """The workspace files that were in the model's context from the start."""
    warnings: tuple[str, ...] = ()
    """What a reader of the results must be told, such as a fallback to another model."""
    transcript: Any = None
    """JSON: the messages or events of the attempt."""
    details: dict[str, Any] = field(default_factory=dict[str, Any])
    """JSON of the subject's own: rounds, pages, gateway savings."""

    @property
    def na_reason(self) -> NaReason | None:
        """Why no judge may grade this answer, or None if it can be graded."""
        match self.finish_reason:
            case "timeout":
                return "timeout"
            case "length":
                return "truncated"
            case "content_filter":
                return "filtered"
            case _ if self.error is not None or self.finish_reason == "error":
                return "error"
            case _:
                return None if self.text.strip() else "empty"
