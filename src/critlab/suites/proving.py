"""Proves a task's command: it must fail on the untouched workspace, and pass on the reference change."""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from critlab.core.answer import Answer, Change
from critlab.core.snapshot import Snapshot
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.text import encoding_of, read_bytes
from critlab.grading.command import Command
from critlab.judges.adapter import adapt
from critlab.subjects.sandbox.changes import Tracker
from critlab.subjects.sandbox.git import GitError, git
from critlab.subjects.workspaces.repository import read_folder
from critlab.suites.suite import Suite


@dataclass(frozen=True)
class Proof:
    untouched: Verdict
    reference: Verdict | None = None
    """None if the task has no reference, or if it already went wrong untouched."""

    @property
    def fault(self) -> str | None:
        """Why the task would measure nothing."""
        if self.untouched.outcome == "pass":
            return "its tests pass before any change"
        if any(verdict.outcome == "n/a" for verdict in (self.untouched, self.reference) if verdict is not None):
            return "its command could not be run"
        failed = self.reference is not None and self.reference.outcome == "fail"
        return "its tests fail on the reference change" if failed else None

    @property
    def evidence(self) -> str:
        """The end of the last command's output, or why it didn't run."""
        last = self.untouched if self.reference is None else self.reference
        return "\n".join(filter(None, (*(check.evidence for check in last.checks), last.detail)))


async def prove(command: Command, start: Snapshot, reference: Mapping[str, Change | None] | None) -> Proof:
    async def verdict(changes: Mapping[str, Change | None]) -> Verdict:
        return await command.assess(Submission(answer=Answer(changes=changes), starting_files=start))

    untouched = await verdict({})
    return Proof(untouched, await verdict(reference) if reference is not None and untouched.outcome == "fail" else None)


async def prove_suite(suite: Suite) -> AsyncIterator[tuple[str, Proof]]:
    """Each task that has a command, by id, on the files that the baseline starts from."""
    workspaces = next(arm for arm in suite.arms if arm.name == suite.baseline).workspaces()
    for task in suite.tasks:
        for command in (each.source for each in adapt(task.judge, task.id) if isinstance(each.source, Command)):
            await command.prepare()
            start, path = workspaces.of(task.request()).snapshot, suite.references.get(task.id)
            yield task.id, await prove(command, start, path and read_reference(path, start))


def read_reference(path: Path, start: Snapshot) -> dict[str, Change | None]:
    """The changes in a patch, or in a folder of the files as they should be."""
    if path.is_dir():
        return {name: Change(file.content, file.executable) for name, file in read_folder(path).entries.items()}
    patch = read_bytes(path)
    # PowerShell's `>` saves UTF-16, and an editor or a checkout may turn the line ends to CRLF.
    text = patch.decode(encoding_of(patch), "replace").lstrip("\ufeff").replace("\r\n", "\n")
    with tempfile.TemporaryDirectory(prefix="critlab-") as top:
        start.write(root := Path(top).resolve() / "workspace")
        tracker, problem = Tracker(root, start), None
        for form in (patch, f"{text.rstrip(chr(10))}\n".encode(), f"{text}\n".encode()):
            try:
                git(root, "apply", "--whitespace=nowarn", given=[form], ours=True)
            except GitError as error:
                problem = problem or error
            else:
                return tracker.changes()
    raise InputError(f"{path} doesn't apply to the task's starting files ({problem}). Make it again with `git diff`.")
