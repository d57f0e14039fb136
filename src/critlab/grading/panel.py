"""The graders of one task, as they are given now or as a cut stored them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from critlab.core.answer import Answer
from critlab.core.digests import digest
from critlab.core.outputs import as_json
from critlab.core.secrets import Redactor
from critlab.core.submission import Submission
from critlab.core.verdict import ALTERED, Judge, Verdict
from critlab.design.task import Task
from critlab.judges.adapter import Adapted, adapt, combined
from critlab.judges.exact_read import ExactRead
from critlab.judges.rubrics.rubric import Rubric
from critlab.store.records import Cut, TaskRecord

GRADING_VERSION = 2
"""Raised when critlab itself would grade a stored answer differently."""

Spec = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Member:
    """One grader of a panel."""

    spec: Spec
    grader: Adapted | None
    """None for one that only a store names. Its stored grades are used, and it is never run."""

    @cached_property
    def id(self) -> str:
        return self.spec.get("withheld") or digest(self.spec)

    @property
    def name(self) -> str:
        return self.grader.name if self.grader else str(self.spec.get("label") or self.spec.get("name"))

    @property
    def is_instant(self) -> bool:
        return self.grader is not None and self.grader.is_instant


@dataclass(frozen=True, eq=False)
class Panel:
    """All of its members have to pass. Tasks with the same graders and no expected output share one."""

    members: tuple[Member, ...]
    spec: Spec
    """What a cut keeps of it."""
    expected: Any = None

    @cached_property
    def is_instant(self) -> bool:
        return all(member.is_instant for member in self.members)

    @property
    def lacks_expected_output(self) -> bool:
        return self.expected is None and self._compares

    @cached_property
    def _compares(self) -> bool:
        checks = [check for member in self.members for check in member.spec.get("judge", {}).get("checks", ())]
        names = {member.spec.get("name") for member in self.members}
        return "EqualsExpected" in names or any(check.get("matches_expected") for check in checks)

    def key(self, member: Member) -> str:
        """What a member's grades are stored under."""
        expected = self.spec.get("withheld_output") or digest(self.spec.get("expected_output"))
        return digest([member.id, expected, GRADING_VERSION])

    def submission(self, task: Task | TaskRecord, answer: Answer) -> Submission:
        history = task.message_history if isinstance(task, Task) else ()
        return Submission(
            answer=answer, prompt=task.prompt, data=task.data, expected_output=self.expected, message_history=history
        )

    def verdict(self, verdicts: Sequence[Verdict]) -> Verdict:
        return combined([(member.name, verdict) for member, verdict in zip(self.members, verdicts, strict=True)])


def flagged(verdict: Verdict, answer: Answer) -> Verdict:
    """A verdict on an answer that lost a key may not be the one that the subject's own words would get."""
    return replace(verdict, flags=(*verdict.flags, ALTERED)) if answer.warnings and answer.is_altered else verdict


def panels_of(tasks: Iterable[Task], redact: Redactor | None = None) -> dict[str, Panel]:
    """By task id."""
    return panels_for(((task.id, task.judge, task.expected_output) for task in tasks), redact)


def panels_for(tasks: Iterable[tuple[str, object, Any]], redact: Redactor | None = None) -> dict[str, Panel]:
    """From each task's id, graders and expected output. A grader that many tasks share is described once."""
    redact = redact or Redactor()
    members: dict[int, Member] = {}
    shared: dict[int, Panel] = {}
    panels: dict[str, Panel] = {}
    for task, given, expected in list(tasks):
        if id(given) not in shared:
            graders = adapt(given, f"Task {task!r}")
            for grader in graders:
                if grader.identity not in members:
                    members[grader.identity] = Member(_storable(grader, redact), grader)
            own = tuple(members[grader.identity] for grader in graders)
            spec = own[0].spec if len(own) == 1 else {"kind": "all", "graders": [member.spec for member in own]}
            shared[id(given)] = Panel(own, spec)
        panel = panels[task] = shared[id(given)]
        if expected is not None:
            data = as_json(expected)
            kept = {"expected_output": data} if redact.data(data) == data else {"withheld_output": digest(data)}
            panels[task] = Panel(panel.members, panel.spec | kept, expected)
    return panels


def stored_panels(cut: Cut) -> dict[str, Panel]:
    """By task id. Only rubrics and exact reads are made again: nothing else is ever run from a store."""
    members: dict[str, Member] = {}
    shared: dict[int, Panel] = {}

    def member(spec: Spec, *, usable: bool) -> Member:
        spec = {key: value for key, value in spec.items() if key not in ("expected_output", "withheld_output")}
        if not usable or (kind := {"rubric": Rubric, "exact_read": ExactRead}.get(spec["kind"])) is None:
            return Member(spec, None)
        if (name := digest(spec)) not in members:
            members[name] = Member(spec, None if "code" in spec else Adapted(kind.from_dict(spec["judge"])))
        return members[name]

    for spec in cut.judges.values():
        if id(spec) not in shared:
            own = tuple(member(each, usable="withheld_output" not in spec) for each in spec.get("graders", [spec]))
            shared[id(spec)] = Panel(own, spec, spec.get("expected_output"))
    return {task: shared[id(spec)] for task, spec in cut.judges.items()}


def stored_judges(cut: Cut) -> dict[str, Judge]:
    """By task id, the judges of the tasks that have just one, stored whole."""
    lone = ((task, panel.members[0]) for task, panel in stored_panels(cut).items() if len(panel.members) == 1)
    return {task: member.grader.source for task, member in lone if member.grader}


def specs_of(panels: Mapping[str, Panel]) -> dict[str, Spec]:
    return {task: panel.spec for task, panel in panels.items()}


def _storable(grader: Adapted, redact: Redactor) -> Spec:
    """A grader that holds a key is kept only as a hash. With the key erased it would be another grader."""
    spec = json.loads(json.dumps(grader.spec, default=str))
    return spec if redact.data(spec) == spec else {"kind": "withheld", "name": grader.name, "withheld": digest(spec)}
