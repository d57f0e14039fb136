"""Writes a suite whose tasks come from a repository's history."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from critlab.core.snapshot import File
from critlab.errors import InputError
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.isolation import Isolation
from critlab.suites.mining import Dropped, Mined, mine
from critlab.suites.scaffold import path_from, require_new, sources_of, write_files
from critlab.suites.yaml_text import as_comment, as_yaml

_HEADING = """\
# Does this guidance help an agent to make the changes that this repository's authors made?
# Each task starts at a commit's parent. Its prompt is the commit's message, and the commit's tests are hidden.
# critlab check --run-commands .          proves each task again
# critlab run . --model claude-code:MODEL compares the two arms
"""
LIMITS = [
    "The prompts are commit messages, which were written after the change and may say too little or too much.",
    "A task passes on its commit's tests alone, which may turn down another right solution.",
    "A model may have been trained on a public repository's history.",
]


@dataclass(frozen=True)
class MinedSuite:
    path: Path | None
    """None if nothing was written, as when no commit made a task."""
    kept: list[Mined]
    dropped: list[Dropped]

    @property
    def tasks(self) -> str:
        """The YAML of the list."""
        return "".join(map(_entry, self.kept))

    @property
    def files(self) -> dict[str, File]:
        """The hidden tests and the solutions, by path in the suite's folder."""
        hidden = {f"hidden/{task.id}/{name}": file for task in self.kept for name, file in task.hidden.entries.items()}
        return hidden | {f"solutions/{task.id}.patch": File(task.patch) for task in self.kept}


@dataclass(frozen=True)
class Mining:
    """How to make tasks from a repository's history, which is only read."""

    most: int
    test_command: str
    isolation: Isolation
    on_commit: Callable[[Mined | Dropped], None] = lambda _: None

    def __post_init__(self) -> None:
        if re.search(r"""["']\{tests\}["']""", self.test_command):
            raise InputError("Leave the quotes off {tests} in --test-command: each file's name is quoted for you.")
        if self.isolation.kind == "bubblewrap":
            bubblewrap.executable()

    def run(self, root: Path, sources: Mapping[str, Path]) -> MinedSuite:
        async def outcomes() -> list[Mined | Dropped]:
            commits = mine(root, self.most, self.test_command, self.isolation, sources)
            return [self.on_commit(each) or each async for each in commits]

        found = asyncio.run(outcomes())
        kept = [each for each in found if isinstance(each, Mined)]
        return MinedSuite(None, kept, [each for each in found if isinstance(each, Dropped)])


def write_mined_suite(guidance: Sequence[Path], out: Path, mining: Mining) -> MinedSuite:
    """Write the tasks that could be proved to the new folder `out`."""
    require_new(out)
    root, sources = sources_of(guidance, out)
    if not (mined := mining.run(root, sources)).kept:
        return mined
    arms = editing_arms(root, sources, out, mining.isolation.setup)
    text = f"{_HEADING}{arms}\ntasks:\n{mined.tasks}\n{as_yaml({'limits': LIMITS})}"
    write_files(out, {**mined.files, "suite.yaml": File(text.encode())})
    return replace(mined, path=out / "suite.yaml")


def editing_arms(root: Path, sources: Mapping[str, Path], out: Path, setup: str | None) -> str:
    """The YAML that has an agent edit the repository, with the guidance and without."""
    top = {"workspace": path_from(out, root.resolve()), "edit": True, **({"setup": setup} if setup else {})}
    guided = {"guidance": [path_from(out, path) for path in sources.values()]}
    return as_yaml({**top, "baseline": "cold", "arms": {"cold": {}, "guided": guided}})


def _entry(task: Mined) -> str:
    entry = {
        "id": task.id,
        "prompt": task.prompt,
        "commit": task.parent,
        "command": {"run": task.run, "hidden": f"hidden/{task.id}"},
        "reference": f"solutions/{task.id}.patch",
    }
    return (as_comment(f"Too thin to work from? Here {task.thin}.") if task.thin else "") + as_yaml([entry])
