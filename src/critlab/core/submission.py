"""What a grader is given, and the protocol of a grader."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from critlab.core.answer import Answer
from critlab.core.verdict import Verdict
from critlab.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission:
    """One whole attempt, with its task. It never names the arm.

    ```python
    Submission(prompt="Where is it?", answer=Answer(output={"intent": "track"}), expected_output={"intent": "track"})
    ```
    """

    answer: Answer
    prompt: str = ""
    data: Any = None
    """The task's JSON data."""
    expected_output: Any = None
    """The task's right answer, if it has one."""
    message_history: Sequence[Any] = ()
    """The pydantic-ai messages that came before the prompt."""
    starting_files: Mapping[str, bytes] = field(default_factory=dict[str, bytes], repr=False)
    """By path, the files that `answer.changes` were made to. Left out, they are the answer's own."""

    def __post_init__(self) -> None:
        if self.answer.starting_files is not None and not self.starting_files:
            object.__setattr__(self, "starting_files", self.answer.starting_files)

    @contextmanager
    def checkout(self) -> Generator[Path]:
        """A temporary folder with the starting files plus the changes. Nothing sandboxes what you run in it."""
        import tempfile

        from critlab.core.snapshot import Snapshot, apply_changes

        start = Snapshot.of(self.starting_files)
        if not start.whole:
            raise InputError("An export lacks the starting files: grade the run's own folder.")
        with tempfile.TemporaryDirectory(prefix="critlab-", ignore_cleanup_errors=True) as top:
            start.in_memory().write(root := Path(top, "workspace"))
            apply_changes(self.answer.changes or {}, root)
            yield root


@runtime_checkable
class Grader(Protocol):
    """Grades a whole attempt. It may be slow, cost money or run a program, so a run stores each grade once.

    ```python
    class RefundsAtMostOnce:
        async def assess(self, submission: Submission) -> Verdict:
            refunds = [call for call in submission.answer.tool_events or () if call.tool == "refund"]
            return Verdict("pass" if len(refunds) <= 1 else "fail")
    ```

    Like a subject, it may raise `RateLimitError` or `StopRunError`, and any other exception is an n/a. It may also have
    `describe()`, `estimate(submission)` and `async prepare()`.

    Grading runs alongside answering, so a slow grader doesn't add to an attempt's time. Like an answer, a grade waits
    out rate limits, is n/a after the run's timeout, and is asked for again with `retry_na`.
    """

    async def assess(self, submission: Submission) -> Verdict: ...
