"""Which files a tool's output really showed. An exit code can't tell: `cat missing; true` succeeds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from critlab.core.answer import ToolEvent
from critlab.subjects.workspaces.commands import mentions
from critlab.subjects.workspaces.workspace import Workspace

_KEPT_OUTPUT = 4000
# A shorter line turns up by chance, so it counts only for a file that the call named.
_TELLING_LENGTH = 16
# What grep, rg, nl and `cat -n` put before a line.
_LINE_NUMBER = re.compile(r"\d+[:\-\t]")
_PATH_THEN_NUMBER = re.compile(r"(.+?)([:\-])\d+\2")


class Sightings:
    """Recognises a workspace's lines in the output of a tool."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        owners: dict[str, list[str]] = {}
        for path in self._workspace.watched:
            for line in {line.strip() for line in (self._workspace.text(path) or "").splitlines()} - {""}:
                owners.setdefault(line, []).append(path)
        return owners

    def shown(self, output: str, named: Collection[str] = ()) -> tuple[str, ...]:
        """The files with a line in `output`. A short line, or one that files share, counts for the `named` ones."""
        found: set[str] = set()
        for printed in output.splitlines():
            for source, line in _readings(printed.strip()):
                owners = self._owners.get(line, ())
                if len(owners) == 1 and len(line) >= _TELLING_LENGTH and line not in self._workspace.files:
                    found.update(owners)
                else:
                    found.update(owner for owner in owners if owner in named or owner == _slashed(source))
        return tuple(sorted(found))

    def shown_by(self, command: str, output: str, *, succeeded: bool = True) -> tuple[str, ...] | None:
        """The files that a shell command showed; None where that can't be told."""
        reads = [each for each in mentions(ToolEvent("shell", "shell", command)) if each.intent in ("read", "search")]
        named = {path for path in self._workspace.watched for each in reads if fnmatchcase(path, each.word)}
        shown = self.shown(output, named)
        # Output that matches no line of a file that was read has been through a filter, and may still be that file.
        return None if named and not shown and succeeded and output.strip() else shown


def ending(output: str, most: int = _KEPT_OUTPUT) -> str:
    """The end of a command's output, which is where it tells how it went."""
    return output if len(output) <= most else f"[…]{output[-most:]}"


def _slashed(path: str | None) -> str | None:
    return path and path.replace("\\", "/").removeprefix("./")


def _readings(printed: str) -> Iterator[tuple[str | None, str]]:
    """Each way to read a printed line: the file that it claims to be from, and the file's own line."""
    yield None, printed
    if number := _LINE_NUMBER.match(printed):
        yield None, printed[number.end() :].strip()
    if place := _PATH_THEN_NUMBER.match(printed[:1024]):
        yield place[1], printed[place.end() :].strip()
    path, _, line = printed.partition(":")
    yield path, line.strip()
