"""Remembers which tasks have been held out, since each further use makes a false proof more likely."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from critlab.design.task import Task
from critlab.errors import InputError
from critlab.files.text import read_text, replace_file
from critlab.studies.improvement.split import question
from critlab.subjects.workspaces.repository import OWN_FOLDER


def earlier_uses(home: Path, tasks: Iterable[Task], own_id: str) -> list[str]:
    """The folder of each other improvement that held out any of these tasks."""
    questions, uses = set(map(question, tasks)), list[str]()
    for file in sorted((home / OWN_FOLDER).glob("held-out-*.txt")):
        folder, *held_out = read_text(file).splitlines() or [""]
        if file != _file(home, own_id) and not questions.isdisjoint(held_out):
            uses.append(folder)
    return uses


def note_use(home: Path, tasks: Iterable[Task], own_id: str, out: Path) -> None:
    replace_file(_file(home, own_id), "\n".join([ascii(str(out))[1:-1], *sorted(set(map(question, tasks)))]).encode())


def make_room(home: Path) -> None:
    try:
        (home / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
        (home / OWN_FOLDER / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(
            f"critlab notes in {home / OWN_FOLDER} which tasks were held out, and can't write there "
            f"({error.strerror}). Copy the suite to a folder of your own."
        ) from None


def _file(home: Path, id: str) -> Path:
    return home / OWN_FOLDER / f"held-out-{id}.txt"
