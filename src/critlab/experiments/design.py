"""The two axes of an experiment: tasks and arms."""

from __future__ import annotations

import json
import sys
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, cast

from critlab.errors import InputError
from critlab.experiments.records import ArmRecord, TaskRecord
from critlab.judges.verdict import Judge
from critlab.subjects.function import FunctionSubject, SubjectFunction, source_digest
from critlab.subjects.protocol import Described, Subject

if TYPE_CHECKING:
    from pydantic_ai.agent import AbstractAgent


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


@dataclass(frozen=True, init=False)
class Arm:
    """One of the conditions that an experiment compares."""

    name: str
    subject: Subject
    """A pydantic-ai agent, or an async function of a `Request`, is accepted as one."""
    version: str | None
    """Change it when the subject changes in a way that critlab can't see, so that old and new answers never mix."""
    tasks: frozenset[str] | None
    """The ids of the tasks that this arm runs; None for all."""

    def __init__(
        self,
        name: str,
        subject: Subject | SubjectFunction | AbstractAgent[Any, Any],
        *,
        version: str | None = None,
        tasks: Collection[str] | None = None,
    ) -> None:
        require_text(name, "An arm's name")
        if isinstance(tasks, str):
            raise InputError(f"The tasks of arm {name!r} must be a list: write [{tasks!r}].")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "subject", _as_subject(subject, name))
        object.__setattr__(self, "version", version)
        object.__setattr__(self, "tasks", None if tasks is None else frozenset(tasks))

    def runs(self, task: Task) -> bool:
        return self.tasks is None or task.id in self.tasks

    def record(self) -> ArmRecord:
        version = {} if self.version is None else {"version": self.version}
        if isinstance(self.subject, Described):
            return ArmRecord(self.name, self.subject.describe() | version)
        code = self.subject.function if isinstance(self.subject, FunctionSubject) else type(self.subject)
        return ArmRecord(self.name, version, None if version else source_digest(code))


def require_text(value: object, what: str) -> None:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty; got {value!r}.")


def _as_subject(subject: object, arm: str) -> Subject:
    if isinstance(subject, Subject):
        return subject
    # Whoever holds an agent has imported pydantic-ai; nobody else should wait for that.
    if (module := sys.modules.get("pydantic_ai.agent")) and isinstance(subject, module.AbstractAgent):
        from critlab.subjects.agent import AgentSubject

        return AgentSubject(cast("AbstractAgent[Any, Any]", subject))
    if callable(subject):
        return FunctionSubject(cast(SubjectFunction, subject))
    raise InputError(
        f"The subject of arm {arm!r} is a {type(subject).__name__}: give a pydantic-ai Agent, "
        "an async function of a Request, or an object with `async def answer(request)`."
    )
