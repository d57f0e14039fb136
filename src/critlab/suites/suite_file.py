"""The form of a suite file, which is also its JSON Schema."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from critlab.judges.rubrics.rubric_file import Examples, RubricFile


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Start(_Section):
    workspace: str | None = None
    """A folder. Every attempt works in a fresh copy of it."""
    commit: str | None = None
    """The revision of the workspace's repository to start from. By default, its files as they are."""
    edit: bool | None = None
    """Whether the agent may change its copy, and run commands in it."""


class GuidanceEntry(_Section):
    """A file or a folder under test, with its place or its revision."""

    file: str
    place: str | None = Field(None, alias="as")
    """Its path in the workspace, such as AGENTS.md for AGENTS.old.md."""
    commit: str | None = None
    """The revision to read it at."""


class CommandEntry(_Section):
    """Passes if it exits with 0 on the starting files plus the agent's changes, in the sandbox."""

    run: str = Field(min_length=1)
    hidden: str | None = None
    """A folder of tests that no agent sees, laid out like the repository."""
    timeout: float = Field(300, gt=0)
    """In seconds."""
    protect: str | list[str] = []
    """More files whose changes are left out, as patterns like those of .gitignore."""


class SkillsEntry(_Section):
    """Skills that the agent must choose, or must not, by the names of their folders."""

    chosen: str | list[str] = []
    not_chosen: str | list[str] = []


class Conditions(Start):
    model: str | None = None
    """local, a pydantic-ai model such as anthropic:claude-sonnet-5, claude-code:MODEL or codex:MODEL."""
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    instructions: str | None = None
    """The system prompt."""
    settings: dict[str, JsonValue] | None = None
    """pydantic-ai model settings, such as temperature and max_tokens."""
    local_settings: dict[str, JsonValue] | None = None
    """Settings for a local model alone, laid over `settings`."""
    delivery: Literal["auto", "inline", "tools"] | None = None
    """How a pydantic-ai model gets the guidance. By default it reads it with tools, or if it has none, inline."""


class ArmEntry(Conditions):
    """One of the conditions compared. What it leaves out is the suite's."""

    guidance: str | GuidanceEntry | list[str | GuidanceEntry] = []
    """The files or folders under test, laid over the workspace."""
    capabilities: list[str | dict[str, Any]] = []
    """As in a pydantic-ai agent spec; Reflect, BestOf and Guard are known."""
    starts_from: str | None = None
    """Another arm, whose answer this one takes as its first draft."""
    version: str | None = None
    """Change it to keep new answers apart from old ones after a change that critlab can't see."""

    @property
    def guidance_entries(self) -> list[GuidanceEntry]:
        given = self.guidance if isinstance(self.guidance, list) else [self.guidance]
        return [GuidanceEntry.model_validate({"file": each}) if isinstance(each, str) else each for each in given]


class CriticEntry(_Section):
    """A model that judges each answer. It is never shown the arm."""

    model: str | None = None
    """local, or a pydantic-ai model. By default CRITLAB_MODEL's, else local; never that of --model."""
    criteria: str | list[str] | dict[str, str] = []
    """What to judge, in plain words; or those words by check id."""
    model_settings: dict[str, JsonValue] | None = None
    retries: int = Field(1, ge=0)
    """How often to ask again after an unreadable reply."""
    show_tools: bool = False
    """Whether it also sees the agent's own tool calls and their results."""


class TaskTable(_Section):
    """A CSV or JSON lines file with a row for each task, graded by the suite's own rubric and critic."""

    file: str
    prompt: str | None = None
    """The column of prompts, if it goes by an unusual name."""
    expected_output: str | None = None
    """The column of right answers, if it does."""


class TaskEntry(Start):
    """A prompt that tempts one mistake and never names the fix."""

    id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    clue: str | None = None
    """The rule that the task tests. Only a repair is shown it."""
    sections: str | list[str] = []
    """The sections of the guidance that the task concerns."""
    rubric: str | RubricFile | None = None
    """A shipped rubric's name, a rubric file's path, or the rubric itself. By default, the suite's."""
    critic: CriticEntry | None = None
    """By default, the suite's. With a rubric too, both have to pass."""
    expected_output: JsonValue = None
    """The right answer, which no subject sees."""
    tags: dict[str, str] = {}
    """What to slice the results by."""
    message_history: list[dict[str, JsonValue]] = []
    """The conversation before the prompt: a role (user or assistant) and a content for each turn."""
    examples: Examples | None = None
    """Answers to this task, added to the rubric's own examples."""
    command: str | CommandEntry | None = None
    """Tests or a linter to run on the agent's changes. By default, the suite's."""
    setup: str | None = None
    """In place of the suite's."""
    reference: str | None = None
    """A patch, or a folder of files, that makes the command pass."""
    skills: SkillsEntry | None = None

    @property
    def section_ids(self) -> list[str]:
        return [self.sections] if isinstance(self.sections, str) else self.sections


class RuleEntry(_Section):
    """A rule of the guidance and its check, which grades each task that has the rule's id in its `sections`."""

    id: str = Field(min_length=1)
    rubric: str | RubricFile | None = None
    """If it has a `when`, it also grades any answer to another task in which that pattern matches."""
    critic: CriticEntry | None = None
    command: str | CommandEntry | None = None


class SuiteFile(Conditions):
    """A critlab suite: tasks × arms × trials. Paths are relative to this file."""

    json_schema: str | None = Field(None, alias="$schema")
    name: str | None = None
    """By default, the folder's name."""
    trials: int = Field(3, ge=1)
    baseline: str | None = None
    """The arm that the others are compared with. By default, the first."""
    arms: dict[str, ArmEntry | None] = Field(min_length=1)
    tasks: Annotated[list[TaskEntry], Field(min_length=1)] | str | TaskTable
    """A list, or the path of a CSV or JSON lines file."""
    rules: list[RuleEntry] = []
    """Checks that are written once for a rule. A report tells how often each arm followed each."""
    rubric: str | RubricFile | None = None
    """For each task that has none of its own."""
    critic: CriticEntry | None = None
    """For each task that has none of its own."""
    command: str | CommandEntry | None = None
    """For each task that has none of its own."""
    setup: str | None = None
    """A command that makes the workspace ready, such as one that installs dependencies."""
    limits: list[str] = []
    """What the suite does not show. Every report prints these."""
