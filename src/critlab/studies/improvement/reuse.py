"""Remembers which tasks have been held out, since each further use makes a false proof more likely."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from critlab.core.digests import digest
from critlab.design.task import Task
from critlab.errors import InputError, StoreError
from critlab.files.text import read_text, replace_file
from critlab.results.run import Run
from critlab.store.database import FILE_NAME, holds_run
from critlab.store.store import Store
from critlab.studies.improvement.result import KIND
from critlab.studies.improvement.search import SEARCH
from critlab.studies.improvement.split import question
from critlab.subjects.workspaces.repository import OWN_FOLDER

_Use = tuple[str, str, set[str]]
"""An improvement's id, its folder, and the questions that it held out."""


@dataclass(frozen=True)
class Ledger:
    """Notes outlive a run's folder, and the folders beside `out` outlive the notes, so both are read."""

    home: Path
    out: Path

    def earlier_uses(self, tasks: Iterable[Task]) -> list[str]:
        """The folder of each other improvement that held out any of these tasks."""
        questions, own = _questions(tasks), id_of(self.out)
        uses = (*self._beside(), *self._noted())
        return list({id: folder for id, folder, held_out in uses if id != own and questions & held_out}.values())

    def note_use(self, tasks: Iterable[Task]) -> None:
        lines = [ascii(str(self.out))[1:-1], *sorted(_questions(tasks))]
        replace_file(self.home / OWN_FOLDER / f"held-out-{id_of(self.out)}.txt", "\n".join(lines).encode())

    def make_room(self) -> None:
        try:
            (self.home / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
            (self.home / OWN_FOLDER / ".gitignore").write_text("*\n")
        except OSError as error:
            raise InputError(
                f"critlab notes in {self.home / OWN_FOLDER} which tasks were held out, and can't write there "
                f"({error.strerror}). Copy the suite to a folder of your own."
            ) from None

    def _noted(self) -> Iterator[_Use]:
        for file in sorted((self.home / OWN_FOLDER).glob("held-out-*.txt")):
            folder, *held_out = read_text(file).splitlines() or [""]
            yield file.stem.removeprefix("held-out-"), folder, set(held_out)

    def _beside(self) -> Iterator[_Use]:
        above = Path(os.path.normpath(self.out / ".."))
        for folder in sorted(file.parent for file in above.glob(f"*/{FILE_NAME}")):
            # A neighbour that can't be read is no fault of this improvement's.
            with suppress(StoreError, OSError):
                yield from _use_in(folder)


def id_of(out: Path) -> str:
    """What tells an improvement from an earlier one in the same folder, and from one with a copy of its search."""
    return digest([str(out.resolve()), holds_run(out / SEARCH) and Run.open(out / SEARCH).about.id])[:16]


def _use_in(folder: Path) -> Iterator[_Use]:
    if holds_run(folder):
        with Store.reading(folder) as store:
            if (about := store.about()) and about.notes.get("kind") == KIND:
                yield about.notes[KIND].get("id") or id_of(folder), str(folder), set(map(question, store.tasks()))


def _questions(tasks: Iterable[Task]) -> set[str]:
    return {question(task.record()) for task in tasks}
