"""What a subject gives back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from critlab.core.finishing import usual_finish_reason
from critlab.core.verdict import NaReason

ERASED = "A key was erased from the stored answer."


def json_text(value: object) -> str:
    """A pydantic model, a dataclass or any other value as the JSON that an `Answer` holds of it."""
    from pydantic_core import to_json

    return to_json(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str).decode()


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
    arguments: Any = None
    """What the tool was called with, as JSON data."""
    result: Any = None
    """What it gave back, as JSON data. For a call that failed, the error that the model was shown."""


@dataclass(frozen=True, slots=True)
class Change:
    """A file as an attempt left it."""

    content: bytes
    """Text is accepted too, and kept as UTF-8."""
    executable: bool = False

    def __post_init__(self) -> None:
        if isinstance(content := cast(object, self.content), str):
            object.__setattr__(self, "content", content.encode(errors="replace"))


@dataclass(frozen=True, slots=True)
class Answer:
    """What one attempt produced, and what it took. None always means unknown, never zero."""

    text: str = ""
    error: str | None = None
    finish_reason: str | None = None
    """pydantic-ai's `stop`, `length`, `content_filter`, `tool_call` or `error`; or `timeout` or `paused`."""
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
    output: Any = None
    """A structured output, as JSON data. With no `text` given, the text is its JSON."""
    changes: Mapping[str, Change | None] | None = None
    """By path, each file that was written, and None for one that was deleted. Text or bytes will do for a `Change`."""
    starting_files: Mapping[str, bytes] | None = field(default=None, repr=False, compare=False)
    """By path, the files that the changes were made to. A run fills this in from the task's or the arm's workspace."""

    def __post_init__(self) -> None:
        if self.output is not None:
            written = json_text(self.output)
            object.__setattr__(self, "output", json.loads(written))
            object.__setattr__(self, "text", self.text or (self.output if isinstance(self.output, str) else written))
        if self.changes:
            given = cast("Mapping[str, Any]", self.changes).items()
            changes = {path: Change(new) if isinstance(new, str | bytes) else new for path, new in given}  # pyright: ignore[reportArgumentType]
            object.__setattr__(self, "changes", changes)

    @property
    def is_altered(self) -> bool:
        """Whether a key was erased from what a grader reads."""
        return ERASED in self.warnings

    @property
    def na_reason(self) -> NaReason | None:
        """Why no judge may grade this answer, or None if it can be graded.

        An answer with no text can still be graded on its tool calls or its changes.
        """
        match usual_finish_reason(self.finish_reason):
            case "timeout":
                return "timeout"
            case "length":
                return "truncated"
            case "content_filter":
                return "filtered"
            case "paused":
                return "paused"
            case _ if self.error is not None or self.finish_reason == "error":
                return "error"
            case _:
                return None if self.text.strip() or self.tool_events or self.changes else "empty"
