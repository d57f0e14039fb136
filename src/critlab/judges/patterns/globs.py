"""Patterns for paths, read as in a `.gitignore`."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence


def selects(globs: Sequence[str], path: str) -> bool:
    """Whether the last glob that matches is not one that starts with `!`. With only those, any other path is in."""
    chosen = all(glob.startswith("!") for glob in globs)
    for glob in globs:
        if _matches(_parts(glob.removeprefix("!")), path.split("/")):
            chosen = not glob.startswith("!")
    return chosen


def sample_path(globs: Sequence[str]) -> str:
    """A path that the first glob selects, unless it is an odd one."""
    glob = next((glob for glob in globs if not glob.startswith("!")), "*.py")
    path = "/".join(part for part in _parts(glob) if part != "**") + "/*.py" * glob.endswith(("/", "**"))
    return re.sub(r"\{([^,}]*)[^}]*\}|\[(.)[^]]*\]|[*?]+", lambda wild: wild[1] or wild[2] or "x", path)


def _parts(glob: str) -> list[str]:
    glob = glob.replace("\\", "/").rstrip("/")
    return glob.removeprefix("./").lstrip("/").split("/") if "/" in glob else ["**", glob]


def _matches(parts: list[str], names: list[str]) -> bool:
    """A glob that matches a folder matches all that is in it."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names)), len(names)))
        else:
            reached = {index + 1 for index in reached if index < len(names) and _name_matches(part, names[index])}
    return bool(reached)


def _name_matches(part: str, name: str) -> bool:
    if choice := re.search(r"\{([^{}]*,[^{}]*)\}", part):
        head, tail = part[: choice.start()], part[choice.end() :]
        return any(_name_matches(head + option + tail, name) for option in choice[1].split(","))
    return part == name or fnmatch.fnmatchcase(name, part)
