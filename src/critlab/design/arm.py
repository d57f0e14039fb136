"""An arm: one of the conditions that an experiment compares."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, cast, runtime_checkable

from critlab.core.digests import digest, source_digest
from critlab.core.fingerprints import fingerprint
from critlab.core.subject import Described, Request, Subject
from critlab.design.task import Task, require_text
from critlab.errors import InputError
from critlab.store.records import ArmRecord
from critlab.subjects.function import FunctionSubject, SubjectFunction

if TYPE_CHECKING:
    from pydantic_ai.agent import AbstractAgent


@dataclass(frozen=True, init=False)
class Arm:
    """One of the conditions that an experiment compares.

    ```python
    Arm("v2", agent, deps_factory=lambda request: Deps(**request.data))
    ```

    If an agent has a `deps_type` and the arm has neither `deps` nor `deps_factory`, you get a warning, and the run
    stops if the first attempt fails.

    With `starts_from`, an agent also gets the draft's tool calls and their results, and no tool runs again. A function
    gets `request.draft`. The attempt stores only what it added. A draft that was cut off is handed on, and never
    retried. With no draft at all, the attempt is n/a and costs nothing.
    """

    name: str
    subject: Subject
    """A pydantic-ai agent, or an async function of a `Request`, is accepted as one."""
    version: str | None
    """Change it when the subject changes in a way that critlab can't see, so that old and new answers never mix."""
    tasks: frozenset[str] | None
    """The ids of the tasks that this arm runs; None for all."""
    deps: Any = field(repr=False, hash=False)
    """An agent's deps, shared by all attempts. They may hold secrets, so only a hash of them is stored."""
    deps_factory: Callable[[Request], Any] | None = field(repr=False)
    """Makes each attempt's own deps. It may be async."""
    starts_from: str | None
    """Another arm, whose answer this one takes as its first draft, so that the two differ only in what comes next."""

    def __init__(
        self,
        name: str,
        subject: Subject | SubjectFunction | AbstractAgent[Any, Any],
        *,
        version: str | None = None,
        tasks: Collection[str] | None = None,
        deps: Any = None,
        deps_factory: Callable[[Request], Any] | None = None,
        starts_from: str | None = None,
    ) -> None:
        require_text(name, "An arm's name")
        if isinstance(tasks, str):
            raise InputError(f"The tasks of arm {name!r} must be a list: write [{tasks!r}].")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "subject", _as_subject(subject, name, deps, deps_factory))
        object.__setattr__(self, "deps", deps)
        object.__setattr__(self, "deps_factory", deps_factory)
        object.__setattr__(self, "starts_from", starts_from)
        object.__setattr__(self, "version", version)
        object.__setattr__(self, "tasks", None if tasks is None else frozenset(tasks))

    def runs(self, task: Task) -> bool:
        return self.tasks is None or task.id in self.tasks

    def record(self) -> ArmRecord:
        subject, version = self.subject, {} if self.version is None else {"version": self.version}
        state = (
            None
            if version or not self.watched
            else digest([fingerprint(each, describe_known).digest for each in self.watched])
        )
        start = {} if self.starts_from is None else {"starts_from": self.starts_from}
        if isinstance(subject, Described):
            setup = subject.setup() if isinstance(subject, Inspected) else None
            return ArmRecord(self.name, subject.describe() | version | start, None, setup, state)
        code = subject.function if isinstance(subject, FunctionSubject) else type(subject)
        return ArmRecord(self.name, version | start, None if version else source_digest(code), None, state)

    @property
    def watched(self) -> list[object]:
        """The user's code and values that decide its answers, and that no stored setting shows."""
        subject = self.subject
        if isinstance(subject, FunctionSubject):
            return [subject.function]
        return (
            subject.watched() if isinstance(subject, Inspected) else [] if isinstance(subject, Described) else [subject]
        )

    @property
    def lacks_deps(self) -> bool:
        return getattr(self.subject, "lacks_deps", False)


@runtime_checkable
class Inspected(Protocol):
    """A pydantic-ai agent, as a subject that knows more of itself than `describe` tells."""

    def setup(self) -> dict[str, Any]: ...

    def watched(self) -> list[object]: ...


def describe_known(value: object) -> object:
    """The settings of an agent that a function or an object holds; None for anything else."""
    if not _is_agent(value):
        return None
    from critlab.subjects.agent_facets import describe_agent, setup_of

    agent = cast("AbstractAgent[Any, Any]", value)
    return describe_agent(agent), setup_of(agent)


def _is_agent(value: object) -> bool:
    # Whoever holds an agent has imported pydantic-ai; nobody else should wait for that.
    module = sys.modules.get("pydantic_ai.agent")
    return module is not None and isinstance(value, module.AbstractAgent)


def _as_subject(subject: object, arm: str, deps: object, deps_factory: Any) -> Subject:
    if deps_factory is not None and (deps is not None or not callable(deps_factory)):
        raise InputError(f"Give arm {arm!r} either `deps`, a value, or `deps_factory`, a function of the Request.")
    # `dataclasses.replace` hands an arm's own subject back in.
    agent = getattr(subject, "agent", None) if isinstance(subject, Inspected) else subject
    if _is_agent(agent):
        from critlab.subjects.agent import AgentSubject

        return AgentSubject(cast("AbstractAgent[Any, Any]", agent), deps, deps_factory)
    if deps is not None or deps_factory is not None:
        raise InputError(f"Arm {arm!r} has deps, which only a pydantic-ai Agent takes. A function can hold its own.")
    if isinstance(subject, Subject):
        return subject
    if callable(subject):
        return FunctionSubject(cast(SubjectFunction, subject))
    raise InputError(
        f"The subject of arm {arm!r} is a {type(subject).__name__}: give a pydantic-ai Agent, "
        "an async function of a Request, or an object with `async def answer(request)`."
    )
