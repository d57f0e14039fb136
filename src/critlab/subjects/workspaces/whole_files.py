"""Editing in one reply, for a model that can't call tools: it is shown files, and sends back the changed ones whole.

It is shown up to 8,000 characters: the files that the prompt names, or else those of a project of up to 20 files.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePosixPath

from pydantic import BaseModel

from critlab.core.answer import Answer
from critlab.core.snapshot import FOR_AGENTS
from critlab.subjects.workspaces.editing_tools import EditingTools
from critlab.subjects.workspaces.workspace import Workspace

HOW_TO_EDIT = (
    "Carry out the request. Reply in JSON, with `files`: the path and the whole new content of each file that you "
    "change; `commands`: any shell commands to run afterwards; and `summary`: one sentence on what you did."
)

# A small model has to write back all of a file, and its context is 8,192 tokens.
_MOST_CHARACTERS = 8_000
_SMALL_PROJECT = 20


class NewFile(BaseModel):
    path: str
    content: str


class Edits(BaseModel):
    files: list[NewFile]
    commands: list[str]
    summary: str


def files_to_show(workspace: Workspace, request: str) -> list[str]:
    """The files that the request names or, if it names none, those of a small project; as many as fit."""
    words = {word.strip("`'\"(),;:").rstrip(".?!") for word in request.split()}
    paths = [path for path in workspace.files if path not in workspace.guidance and not FOR_AGENTS.search(path)]
    named = [path for path in paths if not words.isdisjoint((path, PurePosixPath(path).name))]
    shown, room = list[str](), _MOST_CHARACTERS
    for path in sorted(named or (paths if len(paths) <= _SMALL_PROJECT else ())):
        if (text := workspace.text(path)) and len(text) <= room:
            shown.append(path)
            room -= len(text)
    return shown


async def carried_out(answer: Answer, tools: EditingTools) -> Answer:
    """Write the files and run the commands that an answer's output asks for. Its text is then the summary."""
    if answer.na_reason or answer.output is None:
        return answer
    edits = Edits.model_validate(answer.output)
    for file in edits.files:
        await tools.write_file(file.path, file.content)
    for command in edits.commands:
        await tools.run_command(command)
    return replace(answer, text=edits.summary, output=None, tool_events=tuple(tools.events))
