"""What a subject is asked, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from critlab.judges.verdict import NaReason


@dataclass(frozen=True, slots=True)
class Request:
    """One question to a subject. It never holds the judge."""

    task_id: str
    prompt: str
    trial: int = 1
    """Counted from 1."""
    data: Any = None
    """The task's JSON data: a corpus seed, a fixture's name."""
    previous: str | None = None
    """In a repair, the answer that failed."""
    clue: str | None = None
    """In a repair, the rule that the answer broke, if the task states one."""

    @property
    def message(self) -> str:
        """The text to send: the prompt and, in a repair, the previous answer and the clue."""
        if self.previous is None:
            return self.prompt
        rule = f" It has to respect this rule:\n{self.clue}" if self.clue else ""
        return (
            f"{self.prompt}\n\nYour previous answer was:\n{self.previous}\n\n"
            f"That answer did not pass review.{rule}\n\nWrite the whole corrected answer."
        )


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


@runtime_checkable
class Subject(Protocol):
    """Answers requests.

    It may raise `RateLimitError` to be asked again later, and `StopRunError` to stop the run. Any other exception is
    stored as an n/a answer. A timeout or Ctrl-C arrives as cancellation.
    """

    async def answer(self, request: Request) -> Answer: ...


@runtime_checkable
class Described(Protocol):
    """A subject that can say what it is made of."""

    def describe(self) -> dict[str, Any]:
        """JSON facets that decide its answers, and no secret: they are stored, compared and fingerprinted.

        Reports know `model`, `effort`, `instructions`, `capabilities`, `workspace` (a digest for each file),
        `guidance` (the workspace files that are guidance) and `delivery` (`inline`, `tools` or `native`).
        """
        ...


@runtime_checkable
class Priced(Protocol):
    """A subject that can say what an attempt will cost before making it."""

    def estimate(self, request: Request) -> float | None:
        """US dollars, or None if its model has no known price."""
        ...


@runtime_checkable
class Prepared(Protocol):
    """A subject with set-up to do, such as loading a model, that no attempt's time should include."""

    async def prepare(self) -> None: ...
