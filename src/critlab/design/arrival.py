"""Whether an arm's guidance can reach its agent. Guidance that never arrives makes an experiment measure nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from critlab.design.arm import Arm
from critlab.design.guidance import points_to
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.subjects.workspaces.skills import FOR_CLAUDE, FOR_CODEX, named_with_a_dollar, skills
from critlab.subjects.workspaces.startup import conditional, is_startup_file, loaded_by_claude, loaded_by_codex
from critlab.subjects.workspaces.workspace import Workspace

_NAMES = {"claude-code": "Claude Code", "codex": "Codex"}
_SKILL_FOLDERS = {"claude-code": FOR_CLAUDE, "codex": FOR_CODEX}
_A_VERSION = re.compile(r"(?:^|[\W_])(AGENTS|CLAUDE)(?:$|[\W_])", re.IGNORECASE)


def check_arms(arms: Sequence[Arm], tasks: Sequence[Task]) -> list[str]:
    """Warnings for the arms that give an agent a workspace. An arm that would measure nothing is refused."""
    warnings: list[str] = []
    for arm in (arm for arm in arms if hasattr(arm.subject, "workspaces")):
        subject: Any = arm.subject
        told: dict[int, tuple[Workspace, list[str]]] = {}
        for task in filter(arm.runs, tasks):
            workspace = subject.workspaces.of(task.request())
            told.setdefault(id(workspace), (workspace, [subject.instructions or ""]))[1].append(task.prompt)
        try:
            for workspace, prompts in told.values():
                subject.require_usable(workspace)
                if getattr(subject, "delivery", None) != "inline":
                    found = _arrival(workspace, getattr(subject, "prefix", None), prompts)
                    warnings += [f"Arm {arm.name!r}: {warning}" for warning in found]
        except InputError as error:
            raise InputError(f"Arm {arm.name!r}: {error}") from None
    return list(dict.fromkeys(warnings))


def _arrival(workspace: Workspace, program: str | None, prompts: Sequence[str]) -> list[str]:
    """Warnings of guidance that this agent won't be given. If it would be given none, that is raised.

    `program` is `claude-code`, `codex` or None for a pydantic-ai model. `prompts` is all else that the agent is told.
    """
    loaded = (loaded_by_codex if program == "codex" else loaded_by_claude)(workspace)
    found = skills(workspace, _SKILL_FOLDERS.get(program or "", (*FOR_CLAUDE, *FOR_CODEX)))
    offered = [skill.path for skill in found if skill.offered]
    scoped = [path for path in conditional(workspace) if _applies(path, program)]
    told = "\n".join([*prompts, *(workspace.text(path) or "" for path in (*loaded, *offered, *scoped))])
    contents = {workspace.files[path] for path in loaded}
    lost = [
        path
        for path in workspace.guidance
        if workspace.files[path].strip() and workspace.files[path] not in contents and path not in scoped
        if not any(path.startswith(skill.removesuffix("SKILL.md")) for skill in offered)
        if not _is_pointed_to(path, told, workspace)
    ]
    faults = [fault for path in lost if (fault := _fault(path, loaded, program))]
    if faults and len(lost) == len(workspace.guidance):
        raise InputError(f"none of its guidance would reach the agent. {faults[0]}")
    if len(lost) == len(workspace.guidance) > 0:
        faults.append(f"Nothing that the agent is given points to {lost[0]}, so it can find it only by chance.")
    return [*faults[:3], *(_forced_skills(workspace, prompts) if program == "codex" else ())]


def _applies(path: str, program: str | None) -> bool:
    """Codex loads no nested file, but its own prompt sends the model to look for each AGENTS.md."""
    if path.startswith(".claude/"):
        return program != "codex"
    return program != "codex" or path.endswith("AGENTS.md")


def _is_pointed_to(path: str, told: str, workspace: Workspace) -> bool:
    # A file that calls itself AGENTS.md doesn't point to another of that name.
    if is_startup_file(path):
        return path in told and any(path in (workspace.text(p) or "") for p in workspace.guidance if p != path)
    return points_to(told, [path])


def _fault(path: str, loaded: Sequence[str], program: str | None) -> str | None:
    agent, file = _NAMES.get(program or "", "The model"), PurePosixPath(path)
    if skill := re.fullmatch(r"(?:.*/)?([^/]+)/SKILL\.md|SKILL\.md", path):
        home = _SKILL_FOLDERS.get(program or "", FOR_CLAUDE)[0]
        place = f"{home}/skills/{skill[1] or 'NAME'}"
        if path == f"{place}/SKILL.md":
            return f"{path} has `disable-model-invocation`, so the agent can't choose it."
        return f"{agent} doesn't find the skill at {path}. Give it as {{file: ITS_FOLDER, as: {place}}}."
    if program == "codex" and (path.startswith(".claude/") or path.endswith("/CLAUDE.md")) and "/skills/" not in path:
        return f"Codex never loads {path}. Give it as {{file: ..., as: AGENTS.md}}, or name it in that file."
    if is_startup_file(path):
        other = loaded[0] if loaded else "CLAUDE.md"
        return f"{agent} loads {other} and not {path}. Give it as {{file: ..., as: {other}}}."
    if version := _A_VERSION.search(file.name):
        name = f"{version[1].upper()}.md"
        return f"No agent loads a file named {path}. To test it as {name}, give it as {{file: ..., as: {name}}}."
    return None


def _forced_skills(workspace: Workspace, prompts: Sequence[str]) -> Iterator[str]:
    for skill in named_with_a_dollar("\n".join(prompts), workspace):
        yield f"A prompt has ${skill.name}, so Codex loads that skill without the model choosing it."
