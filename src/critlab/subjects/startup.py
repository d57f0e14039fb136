"""Which of a workspace's files an agent loads unasked. No event stream says so, so it is worked out from the rules."""

from __future__ import annotations

import posixpath
import re

from critlab.subjects.workspace import Workspace

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_CLAUDE_RULE = re.compile(r"\.claude/rules/.+\.md")
_CODEX_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
_IMPORT_DEPTH = 4

_IMPORT = re.compile(r"(?<!\S)@([^\s#]+)")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_CODE_SPAN = re.compile(r"`[^`]*`")
_SCOPED_TO_PATHS = re.compile(r"---\n(?:(?!---\n).*\n)*?paths:")


def is_startup_file(path: str) -> bool:
    """Whether some agent loads a file of this name without being asked."""
    return path in (*_CLAUDE_FILES, *_CODEX_FILES) or _CLAUDE_RULE.fullmatch(path) is not None


def loaded_by_claude(workspace: Workspace) -> tuple[str, ...]:
    """CLAUDE.md (or else AGENTS.md), the rules that hold for every path, and whatever these import with `@path`."""
    level = [path for path in _CLAUDE_FILES if path in workspace.files]
    if not level and "AGENTS.md" in workspace.files:
        level = ["AGENTS.md"]
    rules = filter(_CLAUDE_RULE.fullmatch, workspace.files)
    level += [path for path in rules if not _SCOPED_TO_PATHS.match(workspace.text(path) or "")]
    loaded = dict.fromkeys(level)
    for _ in range(_IMPORT_DEPTH):
        imported = dict.fromkeys(target for path in level for target in imports(workspace, path))
        level = [path for path in imported if path in workspace.files and path not in loaded]
        loaded |= dict.fromkeys(level)
    return tuple(loaded)


def loaded_by_codex(workspace: Workspace) -> tuple[str, ...]:
    """The first of AGENTS.override.md, AGENTS.md and CLAUDE.md that is there. Codex follows no imports."""
    return tuple(path for path in _CODEX_FILES if path in workspace.files)[:1]


def imports(workspace: Workspace, path: str) -> list[str]:
    """What a file names with `@path` outside code, relative to the workspace, whether it exists or not."""
    found: list[str] = []
    fenced = False
    for line in (workspace.text(path) or "").splitlines():
        if _FENCE.match(line):
            fenced = not fenced
        elif not fenced:
            found += _IMPORT.findall(_CODE_SPAN.sub("", line))
    folder = posixpath.dirname(path)
    return [name if name.startswith("~") else posixpath.normpath(posixpath.join(folder, name)) for name in found]
