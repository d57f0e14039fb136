"""Read, list and search tools for a pydantic-ai model.

They see only the workspace's snapshot and never the disk, so no path, `..` or link can lead out of it.
"""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field
from typing import Literal

from pydantic_ai import FunctionToolset

from critlab.core.answer import ToolEvent
from critlab.errors import InputError
from critlab.judges.patterns.compiling import RunawayError, compile_pattern
from critlab.subjects.workspaces.workspace import Workspace

_MOST_CHARACTERS = 100_000
_MOST_RESULTS = 200
_LONGEST_MATCH = 500


@dataclass
class ReadingTools:
    """The tools of one attempt, with a record of their use."""

    workspace: Workspace
    events: list[ToolEvent] = field(default_factory=list[ToolEvent])

    def toolset(self) -> FunctionToolset[object]:
        return FunctionToolset([self.read_file, self.list_files, self.search_files])

    def read_file(self, path: str, first_line: int = 1) -> str:
        """Read a text file of the project.

        Args:
            path: Relative to the project's folder.
            first_line: Where to start, for a file too long to read at once.
        """
        path = _tidy(path)
        text = self.workspace.text(path) if path in self.workspace.files else None
        if text is None:
            return self._refuse("read_file", "read", path, "There is no such text file in the project.")
        first_line = max(first_line, 1)
        rest = "".join(text.splitlines(keepends=True)[first_line - 1 :])
        self.events.append(ToolEvent("read_file", "read", path, "ok", (path,) if rest or not text else ()))
        if len(rest) <= _MOST_CHARACTERS:
            return rest
        part = rest[:_MOST_CHARACTERS]
        next_line = first_line + max(part.count("\n"), 1)
        return f"{part}\n[Cut short. Go on with first_line={next_line}.]"

    def list_files(self, path: str = ".") -> str:
        """List the files under a folder of the project, at any depth.

        Args:
            path: Relative to the project's folder.
        """
        path = _tidy(path)
        if not (files := self._under(path)) and path != ".":
            return self._refuse("list_files", "list", path, "There is no such folder in the project.")
        self.events.append(ToolEvent("list_files", "list", path, "ok", ()))
        return _lines(files, "The project has no files.")

    def search_files(self, pattern: str, path: str = ".") -> str:
        """Find the lines of the project's files that match a regular expression, in any letter case.

        Args:
            pattern: The regular expression.
            path: The file or folder to search, relative to the project's folder.
        """
        path = _tidy(path)
        if not (files := self._under(path)) and path != ".":
            return self._refuse("search_files", "search", path, "There is no such file or folder in the project.")
        try:
            compiled = compile_pattern(pattern, ignore_case=True)
            hits = [
                (file, f"{file}:{number}:{line[:_LONGEST_MATCH]}")
                for file in files
                for number, line in enumerate((self.workspace.text(file) or "").splitlines(), 1)
                if compiled.search(line)
            ]
        except (InputError, RunawayError) as error:
            return self._refuse("search_files", "search", path, str(error))
        shown = tuple(dict.fromkeys(file for file, _ in hits[:_MOST_RESULTS]))
        self.events.append(ToolEvent("search_files", "search", path, "ok", shown))
        return _lines([line for _, line in hits], "No line matches.")

    def _under(self, path: str) -> list[str]:
        return [file for file in self.workspace.files if path in (".", file) or file.startswith(f"{path}/")]

    def _refuse(self, tool: str, action: Literal["read", "list", "search"], path: str, why: str) -> str:
        self.events.append(ToolEvent(tool, action, path, "failed", ()))
        return f"Error: {why}"


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _lines(lines: list[str], if_none: str) -> str:
    more = [f"[And {len(lines) - _MOST_RESULTS} more. Narrow the path.]"] if len(lines) > _MOST_RESULTS else []
    return "\n".join(lines[:_MOST_RESULTS] + more) or if_none
