"""Reads lore-plugin's `tasks.json`, and the `fixtures/` beside it, as they are."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from critlab.design.task import Task
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.judges.rubrics.checks import Check, RubricError
from critlab.judges.rubrics.rubric import Rubric
from critlab.suites.arms import SuiteArm
from critlab.suites.suite_file import ArmEntry, Conditions

FILE_NAME = "tasks.json"
BASELINE, GUIDED = "cold", "lore"


class _SelfTest(BaseModel):
    good: str
    bad: str


class _Task(BaseModel):
    # A misspelt `violation` that went unnoticed would pass every answer.
    model_config = ConfigDict(extra="forbid")

    id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    clue: str | None = None
    fixture: str | None = Field(None, pattern=r"^\w[\w. -]*$")
    compliance: list[str] = []
    violation: list[str] = []
    selftest: _SelfTest | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_notes(cls, data: Any) -> Any:
        if not hasattr(data, "items"):
            return data
        return {key: value for key, value in data.items() if not key.startswith("_") and key != "violation_source"}


class _File(BaseModel):
    scope: Literal["code", "full"] = Field("code", alias="_grade_scope")
    tasks: list[_Task] = Field(min_length=1)


def recognises(document: Document) -> bool:
    match document.data:
        case {"arms": _}:
            return False
        case {"tasks": [{"compliance": _} | {"violation": _}, *_]}:
            return True
        case _:
            return document.path.name == FILE_NAME


def read(document: Document) -> tuple[list[Task], list[SuiteArm]]:
    spec = document.parse(_File)
    tasks = [_task(entry, spec.scope, document, index) for index, entry in enumerate(spec.tasks)]
    names = dict.fromkeys(entry.fixture for entry in spec.tasks)
    root = document.path.parent
    return tasks, [
        SuiteArm(
            arm,
            _entry(root, "fixtures", arm) if None in names else ArmEntry(),
            Conditions(),
            document,
            {name: _entry(root, f"fixtures/{name}", arm) for name in names if name},
        )
        for arm in (BASELINE, GUIDED)
    ]


def _task(entry: _Task, scope: Literal["code", "full"], document: Document, index: int) -> Task:
    places = [(key, number) for key in ("compliance", "violation") for number in range(len(getattr(entry, key)))]
    try:
        rubric = Rubric(
            [
                *(Check(f"compliance-{number}", must=pattern) for number, pattern in enumerate(entry.compliance, 1)),
                *(Check(f"violation-{number}", must_not=pattern) for number, pattern in enumerate(entry.violation, 1)),
            ],
            name=entry.id,
            scope=scope,
            dialect="javascript",
            good=[entry.selftest.good] if entry.selftest else [],
            bad=[entry.selftest.bad] if entry.selftest else [],
        )
        data = {"fixture": entry.fixture} if entry.fixture else None
        return Task(entry.id, entry.prompt, rubric, clue=entry.clue, data=data)
    except RubricError as error:
        match error.place:
            case ("checks", int(check), *_):
                raise document.error(("tasks", index, *places[check]), error.problem) from None
            case _:
                raise document.error(("tasks", index), error.problem) from None
    except InputError as error:
        raise document.error(("tasks", index), str(error)) from None


def _entry(root: Path, fixtures: str, arm: str) -> ArmEntry:
    """The guidance is whatever the lore arm has and the cold arm lacks; a pointer in both CLAUDE.md files is not."""
    own, cold = root / fixtures / arm, root / fixtures / BASELINE
    added = [path for path in sorted(own.rglob("*")) if path.is_file() and not (cold / path.relative_to(own)).exists()]
    return ArmEntry(workspace=f"{fixtures}/{arm}", guidance=[path.relative_to(root).as_posix() for path in added])
