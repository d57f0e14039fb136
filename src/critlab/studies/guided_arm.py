"""An arm whose guidance can be shortened: the files of its workspace, or an agent's own instructions."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from critlab.design import cutting
from critlab.design.arm import Arm
from critlab.design.guidance import Coverage, Section, coverage, points_to
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment
from critlab.pydantic_ai_internals import instructions_of, with_instruction_texts
from critlab.studies.parts import Part
from critlab.subjects.agent import AgentSubject
from critlab.subjects.choose import WorkspaceSubject
from critlab.subjects.workspaces.workspace import Workspace, Workspaces


@dataclass(frozen=True)
class GuidedArm:
    arm: Arm
    tasks: Sequence[Task]
    """Those that it runs."""

    @classmethod
    def of(cls, experiment: Experiment, name: str | None, *, agents: bool = False) -> GuidedArm:
        """The arm of this name, or the only one with guidance. With `agents`, instructions count as guidance."""
        every = (cls(arm, list(filter(arm.runs, experiment.tasks))) for arm in experiment.arms)
        guided = {each.arm.name: each for each in every if each.texts and (agents or not each.is_agent)}
        if not guided:
            raise InputError(
                f"No arm has `guidance`{', or is an agent with instructions written as text' * agents}, so there is "
                "nothing to take out. `critlab init` writes a suite with some."
            )
        if name is None and len(guided) == 1:
            return next(iter(guided.values()))
        if name not in guided:
            problem = "Several arms have guidance" if name is None else f"There is no arm {name!r} with guidance"
            raise InputError(f"{problem}: choose with --arm, from {', '.join(guided)}.")
        return guided[name]

    @property
    def is_agent(self) -> bool:
        return isinstance(self.arm.subject, AgentSubject)

    @cached_property
    def workspaces(self) -> Workspaces:
        """For an agent, one that holds its instructions as files."""
        if isinstance(self.arm.subject, WorkspaceSubject):
            return self.arm.subject.workspaces
        files = {name: _unindented(text).encode() for name, text in self._instructions.items()}
        return Workspaces(Workspace(files, tuple(files)))

    @cached_property
    def texts(self) -> dict[str, str]:
        """The guidance, by file."""
        spaces = self.workspaces.all()
        return {file: text for space in spaces for file in space.guidance if (text := space.text(file))}

    @cached_property
    def coverage(self) -> Coverage:
        return coverage(self.tasks, self.workspaces.all())

    def part(self, section: Section, tasks: Iterable[str]) -> Part:
        lines = cutting.line_range(self.texts[section.file], section.start, section.start + len(section.text.rstrip()))
        place, names = (lines[0] + 1, lines[-1] + 1), self.coverage.names[section.id]
        return Part(section.id, section.file, section.title, section.tokens, place, tuple(tasks), names)

    def leads_elsewhere(self, rule: Section) -> bool:
        """Whether it imports or points to another file of the guidance, which would go unread without it."""
        others = self.texts.keys() - {rule.file}
        return not self.is_agent and points_to(f"{rule.lead_in} {rule.text}", others)

    def saved(self, cut: Collection[str] = ()) -> dict[str, bytes]:
        """Each file of the guidance as its owner saved it, less these rules."""
        if not self.is_agent:
            spaces = [cutting.without(space, *cut) for space in self.workspaces.all()]
            return {file: space.files[file] for space in spaces for file in space.guidance if file in self.texts}
        return {
            file: cutting.edited(self._instructions[file], cutting.line_edits(file, text, cut)).encode()
            for file, text in self.texts.items()
        }

    def without(self, cut: Collection[str], name: str, tasks: Collection[str] | None = None) -> Arm:
        """The arm less these sections or rules."""
        arm, subject = self.arm, self.arm.subject
        if isinstance(subject, AgentSubject):
            texts = {self._instructions[file]: saved.decode() for file, saved in self.saved(cut).items()}
            agent = with_instruction_texts(subject.agent, texts)
            return Arm(name, agent, version=arm.version, tasks=tasks, deps=arm.deps, deps_factory=arm.deps_factory)
        return self.among(self.workspaces.edited(lambda space: cutting.without(space, *cut)), name, tasks)

    def among(self, workspaces: Workspaces, name: str, tasks: Collection[str] | None = None) -> Arm:
        """The arm with other files."""
        assert isinstance(self.arm.subject, WorkspaceSubject)
        return Arm(name, replace(self.arm.subject, workspaces=workspaces), version=self.arm.version, tasks=tasks)

    @cached_property
    def _instructions(self) -> dict[str, str]:
        """An agent's instructions and system prompts that are text, each under the name of a file."""
        subject = self.arm.subject
        given = instructions_of(subject.agent) if isinstance(subject, AgentSubject) else ()
        texts = dict.fromkeys(each for each in given if isinstance(each, str))
        return {f"instructions{f'-{number}' * (number > 1)}.md": text for number, text in enumerate(texts, 1)}


def _unindented(text: str) -> str:
    """Markdown would take an indented string for a code block. Every line keeps its number."""
    first, newline, rest = text.partition("\n")
    is_in_code = not first.strip() or all(line.startswith(("    ", "\t")) for line in rest.splitlines() if line.strip())
    return first + newline + textwrap.dedent(rest) if is_in_code else text
