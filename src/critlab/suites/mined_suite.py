"""Writes a suite whose tasks come from a repository's history."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from critlab.errors import InputError
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.isolation import Isolation
from critlab.suites.mining import Dropped, Mined, mine
from critlab.suites.scaffold import path_from, sources_of

_HEADING = """\
# Does this guidance help an agent to make the changes that this repository's authors made?
# Each task starts at a commit's parent. Its prompt is the commit's message, and the commit's tests are hidden.
# critlab check --run-commands .          proves each task again
# critlab run . --model claude-code:MODEL compares the two arms
"""
_LIMITS = [
    "The prompts are commit messages, which were written after the change and may say too little or too much.",
    "A task passes on its commit's tests alone, which may turn down another right solution.",
    "A model may have been trained on a public repository's history.",
]


@dataclass(frozen=True)
class MinedSuite:
    path: Path | None
    """None if no commit made a task, and so nothing was written."""
    kept: list[Mined]
    dropped: list[Dropped]


def write_mined_suite(
    guidance: Sequence[Path],
    out: Path,
    most: int,
    test_command: str,
    isolation: Isolation,
    on_commit: Callable[[Mined | Dropped], None] = lambda _: None,
) -> MinedSuite:
    """Write up to `most` proved tasks to the new folder `out`. The repository is only read."""
    root, sources = sources_of(guidance, out)
    if re.search(r"""["']\{tests\}["']""", test_command):
        raise InputError("Leave the quotes off {tests} in --test-command: each file's name is quoted for you.")
    if isolation.kind == "bubblewrap":
        bubblewrap.executable()

    async def outcomes() -> list[Mined | Dropped]:
        return [on_commit(each) or each async for each in mine(root, most, test_command, isolation, sources)]

    found = asyncio.run(outcomes())
    kept, dropped = (
        [each for each in found if isinstance(each, Mined)],
        [each for each in found if isinstance(each, Dropped)],
    )
    if not kept:
        return MinedSuite(None, kept, dropped)
    (out / "solutions").mkdir(parents=True)
    for task in kept:
        task.hidden.write(out / "hidden" / task.id)
        (out / "solutions" / f"{task.id}.patch").write_bytes(task.patch)
    top = {
        "workspace": path_from(out, root.resolve()),
        "edit": True,
        **({"setup": isolation.setup} if isolation.setup else {}),
        "baseline": "cold",
        "arms": {"cold": {}, "guided": {"guidance": [path_from(out, path) for path in sources.values()]}},
    }
    tasks = "".join(
        (f"# Too thin to work from? Here {task.thin}.\n" if task.thin else "") + _yaml([_entry(task)]) for task in kept
    )
    path = out / "suite.yaml"
    path.write_text(f"{_HEADING}{_yaml(top)}\ntasks:\n{tasks}\n{_yaml({'limits': _LIMITS})}", encoding="utf-8")
    return MinedSuite(path, kept, dropped)


def _entry(task: Mined) -> dict[str, Any]:
    return {
        "id": task.id,
        "prompt": task.prompt,
        "commit": task.parent,
        "command": {"run": task.run, "hidden": f"hidden/{task.id}"},
        "reference": f"solutions/{task.id}.patch",
    }


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return yaml.ScalarNode("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=118)
