"""Which of a workspace's files an agent loads unasked. No event stream says so, so it is worked out from the rules."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from critlab.subjects.workspaces.workspace import Workspace

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_CLAUDE_RULE = re.compile(r"\.claude/rules/.+\.md")
_CODEX_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
_IMPORT_DEPTH = 4

_FENCE = re.compile(r"\s*(?:```|~~~)")
_CODE_SPAN = re.compile(r"`[^`]*`")
_COMMENT = re.compile(r"(`[^`\n]*`)|<!--.*?-->", re.DOTALL)
_RULE_PATHS = re.compile(r"---\n(?:(?!---\n).*\n)*?paths:(.*(?:\n[ \t]*- .*)*)")
_GLOB = re.compile(r"(?:\{[^}]*\}|[^\s,'\"\[\]])+")


def is_startup_file(path: str) -> bool:
    """Whether some agent loads a file of this name without being asked."""
    return path in (*_CLAUDE_FILES, *_CODEX_FILES) or _CLAUDE_RULE.fullmatch(path) is not None


def loaded_by_claude(workspace: Workspace) -> tuple[str, ...]:
    """CLAUDE.md (or else AGENTS.md), the rules that hold for every path, and whatever these import with `@path`."""
    name = _name_for_claude(workspace)
    level = [path for path in (name, f".claude/{name}") if path in workspace.files]
    rules = filter(_CLAUDE_RULE.fullmatch, workspace.files)
    level += [path for path in rules if not _scope(workspace, path)]
    return _with_imports(workspace, level)


def attached_by_claude(workspace: Workspace, read: str) -> tuple[str, ...]:
    """What Claude Code adds when it reads a file: the CLAUDE.md of each folder above it, and the rules for its path."""
    names = ("CLAUDE.md", _name_for_claude(workspace))
    nested = (f"{folder}/{name}" for folder in PurePosixPath(read).parents[:-1] for name in names)
    level = [path for path in nested if path in workspace.files]
    for path in filter(_CLAUDE_RULE.fullmatch, workspace.files):
        if any(_matches(read, glob) for glob in _scope(workspace, path)):
            level.append(path)
    return _with_imports(workspace, level)


def loaded_by_codex(workspace: Workspace) -> tuple[str, ...]:
    """The first of AGENTS.override.md, AGENTS.md and CLAUDE.md that is there. Codex follows no imports."""
    return tuple(path for path in _CODEX_FILES if path in workspace.files)[:1]


def conditional(workspace: Workspace) -> list[str]:
    """The instructions that hold for some files only: those of a folder, and rules with `paths`."""
    nested = (path for path in workspace.watched if re.search(r"^(?!\.claude/).+/(?:CLAUDE|AGENTS)\.md$", path))
    return [*nested, *(path for path in filter(_CLAUDE_RULE.fullmatch, workspace.watched) if _scope(workspace, path))]


def _scope(workspace: Workspace, rule: str) -> list[str]:
    """The globs that a rule is limited to; none if it holds everywhere."""
    found = _RULE_PATHS.match(workspace.text(rule) or "")
    globs = [glob for glob in _GLOB.findall(found[1] if found else "") if glob != "-"]
    return [] if set(globs) <= {"**"} else globs


def _name_for_claude(workspace: Workspace) -> str:
    # CLAUDE.local.md is personal, so it is kept out; even so, it stops the fallback to AGENTS.md.
    own = any(workspace.files.get(path, b"").strip() for path in (*_CLAUDE_FILES, "CLAUDE.local.md"))
    return "CLAUDE.md" if own else "AGENTS.md"


def _with_imports(workspace: Workspace, level: list[str]) -> tuple[str, ...]:
    loaded = dict.fromkeys(level)
    for _ in range(_IMPORT_DEPTH):
        imported = dict.fromkeys(target for path in level for target in imports(workspace, path))
        level = [path for path in imported if path in workspace.files and path not in loaded]
        loaded |= dict.fromkeys(level)
    return tuple(loaded)


def _matches(path: str, glob: str) -> bool:
    if choice := re.search(r"\{([^{}]*)\}", glob):
        return any(_matches(path, glob.replace(choice[0], option, 1)) for option in choice[1].split(","))
    return fnmatchcase(path, glob.replace("**/", "*"))


def imports(workspace: Workspace, path: str) -> list[str]:
    """What a file names with `@path` outside code and comments, relative to the workspace, whether it exists or not."""
    found: list[str] = []
    fenced = False
    for line in _COMMENT.sub(lambda found: found[1] or "", workspace.text(path) or "").splitlines():
        if _FENCE.match(line):
            fenced = not fenced
        elif not fenced:
            found += at_paths(_CODE_SPAN.sub("", line))
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in found]


def at_paths(text: str) -> list[str]:
    """Each `@path` in a text."""
    return [name.rstrip(".,;:!?)") for name in re.findall(r"(?<!\S)@([^\s#]+)", text)]
