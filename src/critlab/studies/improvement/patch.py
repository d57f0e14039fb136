"""The shorter guidance as a patch for `git apply`."""

from __future__ import annotations

import difflib
import io
import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from critlab.errors import InputError
from critlab.studies.guided_arm import GuidedArm


def patch_root(guided: GuidedArm) -> Path | None:
    """The folder that the patch's paths start from: the repository that holds the guidance, else its own folder."""
    sources = _sources(guided)
    if twice := [path for path, count in Counter(sources.values()).items() if count > 1]:
        raise InputError(f"The guidance has {twice[0]} under two names, so no patch could shorten one: list it once.")
    if not sources:
        return None
    common = Path(os.path.commonpath([path.parent for path in sources.values()]))
    return next((folder for folder in (common, *common.parents) if (folder / ".git").exists()), common)


def patch(guided: GuidedArm, cut: Collection[str]) -> bytes:
    """It is made of the files' own bytes, so it takes any encoding and line end."""
    root, sources, before = patch_root(guided), _sources(guided), guided.saved()
    names = {file: path.relative_to(root).as_posix() for file, path in sources.items()} if root else {}
    changed = ((file, after) for file, after in guided.saved(cut).items() if after != before[file])
    return b"".join(line for file, after in changed for line in _diff(names.get(file, file), before[file], after))


def _sources(guided: GuidedArm) -> dict[str, Path]:
    """git patches what a link points to, and never the link."""
    spaces = guided.workspaces.all()
    return {file: path.resolve() for space in spaces for file, path in space.sources.items() if file in guided.texts}


def _diff(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    old, new = (os.fsencode(f"{side}/{path}") for side in "ab")
    yield b"diff --git %s %s\n" % (old, new)
    end = b"\t" * (b" " in old)
    lines = (io.BytesIO(each).readlines() for each in (before, after))
    for line in difflib.diff_bytes(difflib.unified_diff, next(lines), next(lines), old + end, new + end):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
