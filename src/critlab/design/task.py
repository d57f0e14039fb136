"""A task: a prompt, and how its answers are graded."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from critlab.core.verdict import Judge
from critlab.errors import InputError
from critlab.store.records import TaskRecord


@dataclass(frozen=True)
class Task:
    """A prompt, and the judge of its answers."""

    id: str
    prompt: str
    judge: Judge
    _: KW_ONLY
    clue: str | None = None
    """The rule that the task tests. A repair is shown it; a first attempt never is."""
    sections: Sequence[str] = ()
    """The sections of the guidance that the task concerns, for ablation."""
    data: Any = None
    """JSON for the subject: a corpus seed, a fixture's name."""

    def __post_init__(self) -> None:
        require_text(self.id, "A task's id")
        require_text(self.prompt, f"The prompt of task {self.id!r}")
        if not callable(getattr(self.judge, "grade", None)):
            raise InputError(
                f"The judge of task {self.id!r} has no grade(text) method: give a Rubric, such as Rubric.load(name)."
            )
        if isinstance(self.sections, str):
            raise InputError(f"The sections of task {self.id!r} must be a list: write [{self.sections!r}].")
        try:
            json.dumps(self.data, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"The data of task {self.id!r} is stored, so it must be JSON: {error}.") from None

    def record(self) -> TaskRecord:
        return TaskRecord(self.id, self.prompt, self.clue, tuple(self.sections), self.data)


def require_text(value: object, what: str) -> None:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty; got {value!r}.")
