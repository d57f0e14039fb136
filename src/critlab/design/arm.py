"""An arm: one of the conditions that an experiment compares."""

from __future__ import annotations

import sys
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from critlab.core.digests import source_digest
from critlab.core.subject import Described, Subject
from critlab.design.task import Task, require_text
from critlab.errors import InputError
from critlab.store.records import ArmRecord
from critlab.subjects.function import FunctionSubject, SubjectFunction

if TYPE_CHECKING:
    from pydantic_ai.agent import AbstractAgent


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
