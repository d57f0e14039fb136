"""What a run keeps: plain data, and its JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from critlab.core.answer import ERASED, Answer, ToolEvent, Usage
from critlab.core.digests import digest
from critlab.core.secrets import Redactor
from critlab.core.verdict import Verdict


@dataclass(frozen=True)
class About:
    """A run's name, baseline, limits and notes."""

    name: str
    baseline: str
    limits: tuple[str, ...] = ()
    """What its authors declare that it does not show."""
    notes: dict[str, Any] = field(default_factory=dict[str, Any])
    """JSON of its maker's own. Reports read `kind` and `source`."""
    warnings: tuple[str, ...] = ()
    stopped_arms: tuple[str, ...] = ()
    """Arms that were ended early on purpose."""
    created: str = ""
    critlab_version: str = ""
    id: str = ""
    """Shared by the run's copies and exports, and by nothing else."""
    cut: str | None = None
    """The cut of the graders that were last run."""
    absent_tasks: tuple[str, ...] = ()
    """Those that the run has and its latest experiment lacks."""
    absent_arms: tuple[str, ...] = ()
    outage: tuple[tuple[str, str, int, bool, int], ...] = ()
    """The keys of the attempts whose streak of errors stopped the run. Resuming asks them again."""


@dataclass(frozen=True, slots=True)
class TaskRecord:
    id: str
    prompt: str
    clue: str | None = None
    sections: tuple[str, ...] = ()
    data: Any = None
    expected_output: Any = None
    tags: Mapping[str, str] = field(default_factory=dict[str, str])
    history: tuple[dict[str, Any], ...] = ()
    """The `role` and `content` of each turn before the prompt."""
    workspace: dict[str, str] | None = None
    """A hash of the task's own starting files, with its sandbox and its set-up."""


@dataclass(frozen=True)
class ArmRecord:
    name: str
    facets: dict[str, Any] = field(default_factory=dict[str, Any])
    """The settings that identify this arm: model, effort, instructions, capabilities, workspace, version."""
    code: str | None = None
    """A hash of the subject's source, where it has neither facets nor a version."""
    setup: dict[str, Any] | None = None
    """An agent's further settings, such as its tools' schemas. The first release recorded none."""
    state: str | None = None
    """A hash of the deps, and of the variables that the subject's code reads, where it has no version."""

    @property
    def fingerprint(self) -> str:
        return digest(self.facets)


@dataclass(frozen=True)
class Cut:
    """A named grading of a run's answers."""

    name: str
    note: str = ""
    created: str = ""
    judges: Mapping[str, dict[str, Any]] = field(default_factory=dict[str, dict[str, Any]], repr=False)
    """By task id: our judges whole, and any other by name and version."""
    grading_version: int = 1
    """Which of critlab's own ways to grade made it."""

    @property
    def hash(self) -> str:
        return digest(self.judges)


class Key(NamedTuple):
    """Names one attempt in a run."""

    task: str
    arm: str
    trial: int
    repair: bool = False
    retry: int = 0


@dataclass(frozen=True, slots=True)
class Attempt:
    """One answer, and one cut's verdict on it."""

    task: str
    arm: str
    trial: int
    answer: Answer
    verdict: Verdict | None = None
    """None where the cut has not graded this answer."""
    repair: bool = False
    """Whether this is the second chance that a failed attempt got."""
    retry: int = 0
    """How many n/a attempts came before it in the same place."""
    superseded: bool = False
    """Whether it was n/a and has been retried."""
    created: str = ""

    @property
    def key(self) -> Key:
        return Key(self.task, self.arm, self.trial, self.repair, self.retry)


@dataclass(frozen=True, slots=True)
class Grade:
    """One grader's verdict on one answer. It may have cost money or time, so it is kept whichever cut asked for it."""

    key: str
    """A hash of the grader, the expected output and the grading version."""
    grader: str
    """A hash of the grader alone."""
    verdict: Verdict
    created: str = ""
    superseded: bool = False
    """Whether it was n/a, and is to be asked for again."""


class Charge(NamedTuple):
    """What a call had cost when a rate limit or a stop ended it with nothing to store."""

    payer: str
    """An arm's name, or a grader's hash."""
    is_grader: bool
    cost: float


@dataclass(frozen=True)
class Stop:
    """A stopping rule that was set, or a run that was made larger after its result could be seen."""

    kind: Literal["rule", "raised"]
    trials: int
    """The rule's cap, or the new number of trials."""
    margin: float | None = None
    created: str = ""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def plain(record: Any) -> dict[str, Any]:
    """A flat dataclass as a dictionary, without the deep copy that `dataclasses.asdict` makes."""
    return {item.name: getattr(record, item.name) for item in fields(record)}


def tupled(data: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """JSON data with the named lists turned back into tuples."""
    return {key: tuple(value) if key in names and value is not None else value for key, value in data.items()}


def answer_to_dict(answer: Answer) -> dict[str, Any]:
    """An answer as JSON data, without what is unknown, and without its files."""
    data = {name: value for name, value in plain(answer).items() if value is not None}
    data.pop("changes", None)
    data.pop("starting_files", None)
    if answer.usage is not None:
        data["usage"] = plain(answer.usage)
    if answer.tool_events is not None:
        data["tool_events"] = [plain(event) for event in answer.tool_events]
    return data


def answer_from_dict(data: Mapping[str, Any]) -> Answer:
    values = tupled(data, "loaded", "warnings")
    if values.get("usage") is not None:
        values["usage"] = Usage(**values["usage"])
    if values.get("tool_events") is not None:
        values["tool_events"] = tuple(ToolEvent(**tupled(event, "shown")) for event in values["tool_events"])
    return Answer(**values)


def erased(data: Mapping[str, Any], redact: Redactor) -> Answer:
    """The answer in some JSON data, with keys erased, and marked if that changed what a grader reads."""
    clean = redact.data(data)
    if any(clean.get(name) != data.get(name) for name in ("text", "output", "tool_events")):
        clean["warnings"] = list(dict.fromkeys([*clean.get("warnings", ()), ERASED]))
    return answer_from_dict(clean)
