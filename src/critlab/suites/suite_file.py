"""The form of a suite file, which is also its JSON Schema."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from critlab.judges.rubrics.rubric_file import Examples, RubricFile


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Conditions(_Section):
    model: str | None = None
    """local, a pydantic-ai model such as anthropic:claude-sonnet-5, claude-code:MODEL or codex:MODEL."""
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    instructions: str | None = None
    """The system prompt."""
    workspace: str | None = None
    """A folder. Every attempt works in a fresh copy of it."""
    settings: dict[str, JsonValue] | None = None
    """pydantic-ai model settings, such as temperature and max_tokens."""
    local_settings: dict[str, JsonValue] | None = None
    """Settings for a local model alone, laid over `settings`."""
    delivery: Literal["auto", "inline", "tools"] | None = None
    """How a pydantic-ai model gets the guidance. By default it reads it with tools, or if it has none, inline."""


class ArmEntry(Conditions):
    """One of the conditions compared. What it leaves out is the suite's."""

    guidance: str | list[str] = []
    """The files or folders under test, laid over the workspace."""
    capabilities: list[str | dict[str, Any]] = []
    """As in a pydantic-ai agent spec; Reflect, BestOf and Guard are known."""
    version: str | None = None
    """Change it to keep new answers apart from old ones after a change that critlab can't see."""


class TaskEntry(_Section):
    """A prompt that tempts one mistake and never names the fix."""

    id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    clue: str | None = None
    """The rule that the task tests. Only a repair is shown it."""
    sections: str | list[str] = []
    """The sections of the guidance that the task concerns."""
    rubric: str | RubricFile
    """A shipped rubric's name, a rubric file's path, or the rubric itself."""
    examples: Examples | None = None
    """Answers to this task, added to the rubric's own examples."""


class SuiteFile(Conditions):
    """A critlab suite: tasks × arms × trials. Paths are relative to this file."""

    json_schema: str | None = Field(None, alias="$schema")
    name: str | None = None
    """By default, the folder's name."""
    trials: int = Field(3, ge=1)
    baseline: str | None = None
    """The arm that the others are compared with. By default, the first."""
    arms: dict[str, ArmEntry | None] = Field(min_length=1)
    tasks: list[TaskEntry] = Field(min_length=1)
    limits: list[str] = []
    """What the suite does not show. Every report prints these."""
