"""A task: a prompt, and how its answers are graded."""

from __future__ import annotations

import itertools
import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any, cast

from critlab.core.digests import digest
from critlab.core.messages import as_history, conversation
from critlab.core.outputs import as_json, output_text
from critlab.core.subject import Request
from critlab.errors import InputError
from critlab.judges.adapter import AnyGrader, adapt
from critlab.store.records import TaskRecord
from critlab.subjects.workspaces.origin import Origin, as_origin


@dataclass(frozen=True)
class Task:
    """A prompt, and what grades its answers.

    ```python
    Task("t1", "I want my money back.", [rubric, critic], expected_output={"intent": "refund"}, tags={"language": "en"})
    ```
    """

    id: str
    prompt: str
    judge: AnyGrader
    """A rubric, a critic, any other judge or grader, a pydantic-evals evaluator, or a list that must all pass."""
    _: KW_ONLY
    clue: str | None = None
    """The rule that the task tests. A repair is shown it; a first attempt never is."""
    sections: Sequence[str] = ()
    """The sections of the guidance that the task concerns, for ablation."""
    data: Any = None
    """JSON for the subject: a corpus seed, a fixture's name."""
    expected_output: Any = None
    """The right answer. No subject sees it, so changing it grades the stored answers again and asks for none."""
    tags: Mapping[str, str] = field(default_factory=dict[str, str], hash=False)
    """What to slice the results by, such as a language. Values are kept as text."""
    message_history: Sequence[Any] = ()
    """The conversation before the prompt: pydantic-ai messages, or mappings with a `role` and a `content`."""
    workspace: str | PathLike[str] | Origin | None = None
    """A repository, or any folder, whose files the subject starts from and may change. It is only read."""

    def __post_init__(self) -> None:
        require_text(self.id, "A task's id")
        require_text(self.prompt, f"The prompt of task {self.id!r}")
        graders = adapt(self.judge, f"Task {self.id!r}")
        for grader in graders:
            if getattr(grader.source, "lacks_model", False):
                raise InputError(f"The critic of task {self.id!r} has no model, and a run has none to lend: name one.")
        if self.workspace is not None:
            places = (getattr(grader.source, "hidden_at", None) for grader in graders)
            origin = as_origin(self.workspace, f"Task {self.id!r}", tuple(filter(None, places)))
            object.__setattr__(self, "workspace", origin)
        if self.tags:
            object.__setattr__(self, "tags", _as_tags(self.tags, self.id))
        if self.message_history:
            try:
                object.__setattr__(self, "message_history", as_history(self.message_history))
            except (TypeError, ValueError) as error:
                raise InputError(f"The message_history of task {self.id!r} is a list of messages: {error}.") from None
        if isinstance(self.sections, str):
            raise InputError(f"The sections of task {self.id!r} must be a list: write [{self.sections!r}].")
        try:
            json.dumps(self.data, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"The data of task {self.id!r} is stored, so it must be JSON: {error}.") from None

    def record(self) -> TaskRecord:
        known = (as_json(self.expected_output), self.tags, tuple(conversation(self.message_history)))
        start = self.workspace.describe() if isinstance(self.workspace, Origin) else None
        return TaskRecord(self.id, self.prompt, self.clue, tuple(self.sections), self.data, *known, start)

    def request(self, trial: int = 1, previous: str | None = None, clue: str | None = None) -> Request:
        start = self.workspace.workspace if isinstance(self.workspace, Origin) else None
        return Request(self.id, self.prompt, trial, self.data, previous, clue, self.message_history, start)


def _as_tags(tags: object, task: str) -> dict[str, str]:
    if not isinstance(tags, Mapping):
        raise InputError(
            f"The tags of task {task!r} are names with values, such as {{'language': 'de'}}: {tags!r:.60}."
        )
    values = {str(name): as_json(value) for name, value in cast("Mapping[object, object]", tags).items()}
    return {name: output_text(value) for name, value in values.items() if value is not None}


def require_text(value: object, what: str) -> None:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty; got {value!r}.")


def id_for(question: object, taken: Container[str]) -> str:
    """An id for a task that has none. A row's number would shift when one is added above, and mix up stored answers."""
    stem = f"case-{digest(question)[:12]}"
    return next(name for n in itertools.count(1) if (name := stem + f"-{n}" * (n > 1)) not in taken)
