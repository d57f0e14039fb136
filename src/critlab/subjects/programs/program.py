"""What Claude Code and Codex share as subjects: an installed program, run once in a throw-away workspace.

- On a rate limit, the runner waits until the model has replied once, and after that the program does. If it gives up,
  the attempt is n/a and its cost still counts.
- If the model lacks the requested effort, the level that was sent is recorded.
- If a different model answers, that is recorded, with a warning. Claude Code is told not to fall back, and Codex names
  its model only when it is rerouted.
"""

from __future__ import annotations

import json
import posixpath
import re
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from critlab.core.answer import Answer, Usage
from critlab.core.pricing import price
from critlab.core.secrets import Redactor
from critlab.core.subject import Request
from critlab.errors import InputError, RateLimitError, StopRunError
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.copy import Copy, working_copy
from critlab.subjects.sandbox.process import Finished, run_program
from critlab.subjects.workspaces.workspace import Workspace, Workspaces, neutral_folder

# A typical attempt, for estimates: it looks around, reads, and answers.
_TYPICAL_REQUESTS = 3
_TYPICAL_OUTPUT_TOKENS = 1500
_EDITING_REQUESTS = 12


@dataclass(frozen=True, slots=True)
class Invocation:
    arguments: Sequence[str]
    environment: Mapping[str, str]
    before: Sequence[str] = ()
    """What the program's command line is appended to."""


@dataclass(frozen=True)
class Program(ABC):
    """A coding agent's own command-line program, as a subject."""

    model: str
    effort: str | None = None
    instructions: str | None = None
    workspaces: Workspaces = field(default_factory=Workspaces)

    runs_commands: ClassVar = True
    prefix: ClassVar[str]
    """What `--model` calls it."""
    executable: ClassVar[str]
    package: ClassVar[str]
    provider: ClassVar[str]
    efforts: ClassVar[tuple[str, ...]]
    prompt_tokens: ClassVar[int]
    """About how many tokens its own prompt and tools add to each request."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w\S*", self.model):
            raise InputError(f"Name the model for {self.executable} to use, as in {self.prefix}:MODEL.")
        # Neither program refuses an effort that it doesn't know, so the run would be labelled wrongly.
        if self.effort is not None and self.effort not in self.efforts:
            raise InputError(f"The effort of {self.prefix} is one of {', '.join(self.efforts)}, not {self.effort!r}.")

    @abstractmethod
    def loaded(self, workspace: Workspace) -> tuple[str, ...]:
        """The files that the program loads unasked."""

    @abstractmethod
    def invocation(self, workspace: Workspace, root: Path, copy: Copy | None = None) -> Invocation:
        """How to start the program in `root`, with everything personal kept out. With a `copy`, it may edit."""

    @abstractmethod
    def interpret(self, events: Sequence[dict[str, Any]], workspace: Workspace, root: str) -> Answer:
        """The answer in the program's events. Raises where the run should wait or stop."""

    @abstractmethod
    def is_reply(self, event: dict[str, Any]) -> bool:
        """Whether an event shows that the model has answered, and so that money was spent."""

    @abstractmethod
    def refusal(self, event: dict[str, Any]) -> RateLimitError | None:
        """The error, if the event says that the provider is busy and that the program will ask again."""

    def standard_input(self, message: str) -> str:
        return message

    def logged_events(self, root: Path) -> list[dict[str, Any]]:
        """What the program wrote to its own log, and did not print."""
        return []

    def check_confined(self, answer: Answer, copy: Copy) -> None:  # noqa: B027  Most have nothing to check.
        """Stop the run if the program did not run its commands as it was told to."""

    def require_usable(self, workspace: Workspace) -> None:
        if workspace.isolation and workspace.isolation.kind == "custom":
            raise InputError(f"{self.prefix} runs on this machine, so it can't use a sandbox of yours: leave that out.")
        if workspace.isolation and workspace.isolation.kind == "bubblewrap":
            bubblewrap.require_nesting()

    async def answer(self, request: Request) -> Answer:
        workspace = self.workspaces.of(request)
        if (isolation := workspace.isolation) is None:
            with workspace.laid_out() as root:
                return await self._ask(request, workspace, root, None)
        self.require_usable(workspace)
        async with working_copy(workspace.snapshot, isolation, None if isolation.sandbox else neutral_folder()) as copy:
            answer = await self._ask(request, workspace, copy.root, copy)
            self.check_confined(answer, copy)
            return await copy.recorded(answer)

    def path(self) -> Path:
        if (path := shutil.which(self.executable)) is None:
            raise StopRunError(
                f"{self.prefix}:{self.model} needs the program `{self.executable}`, which is not on PATH. "
                f"Install it (npm install -g {self.package}) and log in."
            )
        return Path(path).absolute()

    async def _ask(self, request: Request, workspace: Workspace, root: Path, copy: Copy | None) -> Answer:
        path, seen_as = self.path(), bubblewrap.WORKSPACE if copy and copy.isolation.sandbox else str(root)
        invocation = self.invocation(workspace, root, copy)
        command = [*invocation.before, str(path), *invocation.arguments]
        environment = {**invocation.environment, "PWD": seen_as, "OLDPWD": seen_as}
        # A message that opens with a slash would be taken for one of the program's own commands.
        message = f"\n{request.message}" if request.message.startswith("/") else request.message
        started = time.monotonic()
        try:
            finished = await run_program(command, self.standard_input(message), root, environment, self._watcher())
        except OSError as error:
            raise StopRunError(f"{path} can't be started: {error.strerror}. Install {self.package} again.") from None
        seconds, logged = time.monotonic() - started, self.logged_events(root)
        events = parse_events(Redactor()(finished.stdout))
        if not events and finished.code >= 0:
            raise StopRunError(self._would_not_start(finished))
        answer = self.interpret([*events, *logged], workspace, seen_as)
        if finished.exceeded:
            answer = replace(answer, error=f"`{self.executable}` was ended for using too much {finished.exceeded}.")
        waited = sum(error.retry_after or 0 for error in map(self.refusal, events) if error)
        return replace(answer, loaded=self.loaded(workspace), seconds=max(seconds - waited, 0.0))

    def _watcher(self) -> Callable[[str], None]:
        """Until something is paid for, the runner does the waiting. After that, only the program can carry on."""
        replied = False

        def watch(lines: str) -> None:
            nonlocal replied
            for event in () if replied else parse_events(Redactor()(lines) if lines else ""):
                replied = replied or self.is_reply(event)
                if not replied and (error := self.refusal(event)):
                    raise error

        return watch

    def as_first_released(self) -> Program:
        return replace(self, workspaces=self.workspaces.as_first_released())

    def describe(self) -> dict[str, Any]:
        facets = {"model": f"{self.prefix}:{self.model}", "effort": self.effort, "instructions": self.instructions}
        given = {name: value for name, value in facets.items() if value}
        return {**given, **self.workspaces.describe(), "delivery": "native"}

    def estimate(self, request: Request) -> float | None:
        workspace = self.workspaces.of(request)
        files = {*workspace.guidance, *self.loaded(workspace)}
        characters = len(request.message) + len(self.instructions or "") + sum(len(workspace.files[f]) for f in files)
        each = Usage(self.prompt_tokens + characters // 4, _TYPICAL_OUTPUT_TOKENS // _TYPICAL_REQUESTS)
        cost = price(f"{self.provider}:{self.model}", each)
        return cost and cost * (_EDITING_REQUESTS if workspace.isolation else _TYPICAL_REQUESTS)

    def _would_not_start(self, finished: Finished) -> str:
        said = Redactor()(finished.stderr.strip() or finished.stdout.strip())[-600:]
        return (
            f"`{self.executable}` ended with code {finished.code} before it began: {said or 'it printed nothing'}\n"
            f"If it is an old version, update it (npm install -g {self.package})."
        )


@contextmanager
def counting(cost: float | None) -> Generator[None]:
    """An error that stops the run stores no answer, so it carries what the attempt had cost."""
    try:
        yield
    except StopRunError as error:
        error.spent = cost or 0.0
        raise


def parse_events(stream: str) -> list[dict[str, Any]]:
    """The JSON objects of a stream, one a line. Banners and a torn last line are passed over."""
    events: list[dict[str, Any]] = []
    for line in stream.split("\n"):
        if line.startswith("{"):
            try:
                events.append(json.loads(line))
            except (ValueError, RecursionError):
                continue
    return events


def relative(text: str, root: str) -> str:
    """A path or a command with the workspace's own location taken out."""
    place = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", root)))
    return re.sub(rf"{place}(?:[\\/]+(?=[^\s'\"])|(?P<itself>[\\/]*)(?![\w.-]))", _dot_for_itself, text)


def workspace_path(path: str, root: str) -> str:
    """A path that a tool was given, as the workspace would name it."""
    return posixpath.normpath(relative(path, root).replace("\\", "/"))


def _dot_for_itself(match: re.Match[str]) -> str:
    return "" if match["itself"] is None else "."
