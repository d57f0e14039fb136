"""Grades an attempt by running tests or a linter on what it left."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from critlab.core.answer import Change
from critlab.core.grading import no_verdict
from critlab.core.snapshot import File, Snapshot
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.design.differences import some
from critlab.errors import InputError
from critlab.grading.protection import shadows_a_module, without_tampering
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.isolation import Isolation, Sandbox
from critlab.subjects.workspaces.repository import read_folder

_CHECK = "command"
_EVIDENCE_CHARACTERS = 2000
_NOT_INSTALLED = re.compile(
    r"^\S*sh: (?:(?:line )?\d+: )?[^\s/]+: (?:command )?not found$"
    r"|^\S*python[\d.]*: No module named (?:pytest|ruff|mypy|pyright|flake8|pylint|black|coverage|tox|nox)$",
    re.MULTILINE,
)


class _Outcome(NamedTuple):
    code: int | None
    """None if it had to be ended."""
    output: str
    said: str

    @property
    def lacks_its_program(self) -> bool:
        last = self.output.strip().rpartition("\n")[2]
        return self.code == 126 or (self.code in (1, 127) and _NOT_INSTALLED.search(last) is not None)


@dataclass(frozen=True)
class Command:
    """Passes if a shell command exits with 0 on a fresh copy of the starting files plus the attempt's changes.

    ```python
    Command("pytest -q", hidden="hidden-tests/", timeout=300)
    ```

    Changes to the tests' configuration, such as `conftest.py`, are left out, and so is a new top-level module that is
    named like one of the standard library's. The verdict says so. A command that can't start is n/a.
    """

    run: str
    _: KW_ONLY
    hidden: str | PathLike[str] | Mapping[str, bytes] | None = None
    """A folder whose files are laid over the top of the copy, or one file. No subject sees them."""
    timeout: float = 300
    """The seconds after which it fails."""
    protect: Sequence[str] = ()
    """More files whose changes are left out, as patterns like those of `.gitignore`."""
    setup: str | None = None
    """A command that is run on the starting files first, such as one that installs dependencies."""
    sandbox: Sandbox = True
    """True for bubblewrap, False for none, or a function that opens a new pydantic-ai workspace."""
    setup_network: bool = False
    _files: Snapshot = field(init=False, repr=False)
    _isolation: Isolation = field(init=False, repr=False)

    def __post_init__(self) -> None:
        given: dict[str, Any] = vars(self)
        if not isinstance(given["run"], str) or not self.run.strip():
            raise InputError(f"A Command needs a shell command, such as 'pytest -q'; got {self.run!r}.")
        if not isinstance(given["timeout"], int | float) or not 0 < self.timeout < float("inf"):
            raise InputError(f"A Command's timeout is a number of seconds above 0; got {self.timeout!r}.")
        object.__setattr__(self, "protect", (self.protect,) if isinstance(self.protect, str) else tuple(self.protect))
        object.__setattr__(self, "_files", _hidden_files(self.hidden))
        private = () if self.hidden_at is None else (self.hidden_at,)
        object.__setattr__(self, "_isolation", Isolation(self.sandbox, self.setup, self.setup_network, private))

    @property
    def hidden_at(self) -> Path | None:
        """Where the hidden files lie. A task leaves that out of its workspace."""
        return Path(self.hidden).resolve() if isinstance(self.hidden, str | PathLike) else None

    def describe(self) -> dict[str, Any]:
        settings = {"run": self.run, "hidden": self._files.digest, "timeout": self.timeout}
        return {**settings, "protect": list(self.protect), **self._isolation.describe()}

    def estimate(self, submission: Submission) -> float:
        return 0.0

    async def prepare(self) -> None:
        if self.sandbox is True:
            bubblewrap.executable()

    async def assess(self, submission: Submission) -> Verdict:
        from pydantic_ai.workspaces import WorkspaceError

        start, changes = Snapshot.of(submission.starting_files), submission.answer.changes
        if changes is None:
            return no_verdict("The answer has no record of changes to run a command on: the subject could not edit.")
        if not start.whole:
            return no_verdict("An export lacks the starting files: grade the run's own folder.")
        start = await asyncio.to_thread(start.in_memory)
        kept, undone = without_tampering(changes, start, self.run, self.protect)
        try:
            outcome = await self._outcome(start, kept)
            # An attempt must not turn its failure into an n/a by making it look like a missing program.
            if outcome.lacks_its_program and (not kept or (await self._outcome(start, {})).lacks_its_program):
                return no_verdict(f"`{self.run}` can't start: {outcome.output.strip()[-300:]}")
        except (InputError, WorkspaceError, OSError) as error:
            return no_verdict(str(error))
        passed, evidence = outcome.code == 0, outcome.output.strip()[-_EVIDENCE_CHARACTERS:] or None
        detail = " ".join(_left_out(undone, start)) or None
        # The message is what reaches a terminal, JUnit and a model that is asked to try again.
        message = "" if passed else f"`{self.run}` {outcome.said} {detail or ''}".rstrip()
        check = CheckResult(_CHECK, passed, evidence, message=message)
        flags = ("no_sandbox",) if self.sandbox is False else ()
        return Verdict("pass" if passed else "fail", checks=(check,), detail=detail, flags=flags)

    async def _outcome(self, start: Snapshot, changes: Mapping[str, Change | None]) -> _Outcome:
        from pydantic_ai.workspaces import WorkspaceOutputLimitError, WorkspaceTimeoutError

        from critlab.subjects.sandbox.copy import working_copy

        async with working_copy(start, self._isolation) as copy:
            await copy.apply(changes)
            await copy.apply({path: Change(f.content, f.executable) for path, f in self._files.entries.items()})
            try:
                done = await copy.workspace.run(f"exec 2>&1; {self.run}", shell=True, timeout=self.timeout)
            except (WorkspaceTimeoutError, WorkspaceOutputLimitError) as error:
                return _Outcome(None, error.stdout, f"was ended. {error}")
        return _Outcome(done.exit_code, done.stdout + done.stderr, f"exited with {done.exit_code}.")


def _left_out(paths: Sequence[str], start: Snapshot) -> Iterator[str]:
    modules = [path for path in paths if shadows_a_module(path, start)]
    if settings := [path for path in paths if path not in modules]:
        yield f"Changes to {some(settings)} were left out, whole or in part, since they could switch the tests off."
    if modules:
        yield (
            f"The command ran without {some(modules)}: a new top-level module that is named like one of Python's or "
            "the test runner's would be imported in its place. To let it through, add "
            f"{'!' + modules[0]!r} to the command's `protect`."
        )


def is_output(check: CheckResult) -> bool:
    """Whether a check's evidence is what a `Command` printed."""
    return check.line is None and check.id.partition(" (")[0] == _CHECK


def _hidden_files(hidden: str | PathLike[str] | Mapping[str, bytes] | None) -> Snapshot:
    if hidden is None or isinstance(hidden, Mapping):
        return Snapshot.of(hidden or {})
    path = Path(hidden)
    if path.is_file():
        return Snapshot({path.name: File(path.read_bytes(), bool(path.stat().st_mode & 0o100))})
    if not (files := read_folder(path) if path.is_dir() else None):
        raise InputError(
            f"{path}: there are no hidden files there. Name a folder that is laid out like the repository."
        )
    return files
