"""What a subject is asked, and the protocols that a subject implements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from critlab.core.answer import Answer

if TYPE_CHECKING:
    from pydantic_ai import ModelMessage


@dataclass(frozen=True, slots=True)
class Request:
    """One question to a subject. It never holds the graders or the expected output."""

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
    message_history: Sequence[ModelMessage] = ()
    """The conversation that came before the prompt, as pydantic-ai messages."""
    workspace: Any = field(default=None, repr=False)
    """The task's own workspace, if it has one. Its `files` hold each starting file's content, by path."""
    draft: Answer | None = field(default=None, repr=False)
    """For an arm with `starts_from`, the other arm's answer to this task and trial."""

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
        """The settings that identify it, as JSON with no secret. They are stored, and compared on resuming.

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
