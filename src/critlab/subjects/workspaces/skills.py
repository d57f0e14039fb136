"""Skills: folders with a SKILL.md, of which an agent is told the name and the description."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import yaml

from critlab.subjects.workspaces.workspace import Workspace

FOR_CLAUDE = (".claude",)
FOR_CODEX = (".agents", ".codex")

SKILL_FILE = re.compile(r"(\.(?:claude|agents|codex))/skills/([^/]+)/SKILL\.md")
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---(?:\n|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: str
    offered: bool
    """False if only a person may start it."""

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.path.split("/")[-2])


def skills(workspace: Workspace, under: Collection[str] = (*FOR_CLAUDE, *FOR_CODEX)) -> list[Skill]:
    places = (SKILL_FILE.fullmatch(path) for path in workspace.files if path.startswith("."))
    return [
        _skill(workspace.text(place[0]) or "", place[0], place[2]) for place in places if place and place[1] in under
    ]


def named_with_a_dollar(prompt: str, workspace: Workspace) -> list[Skill]:
    """The skills that Codex loads for a `$name` in its prompt, with no choice of the model's and no event."""
    names = set(re.findall(r"\$([\w:-]+)", prompt))
    return [skill for skill in skills(workspace, FOR_CODEX) if skill.name in names]


def _skill(text: str, path: str, folder: str) -> Skill:
    front = _FRONT_MATTER.match(text)
    fields: dict[str, object] = dict(re.findall(r"(?m)^([\w-]+):[ \t]*(.*)$", front[1] if front else ""))
    # An unquoted colon in a description is common, and the programs accept it.
    with suppress(yaml.YAMLError, TypeError, ValueError):
        fields |= yaml.load(front[1] if front else "{}", yaml.BaseLoader)
    description = fields.get("description") or text[front.end() if front else 0 :].strip().partition("\n")[0]
    offered = str(fields.get("disable-model-invocation")).lower() != "true"
    return Skill(str(fields.get("name") or folder), " ".join(str(description).split())[:1024], path, offered)
