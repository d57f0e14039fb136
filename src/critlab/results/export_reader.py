"""Reads an export back into a store."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from critlab.core.answer import Answer
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.text import read_text
from critlab.results.exported_changes import ExportedChange, with_changes
from critlab.results.restoring import MANIFEST, Recorded, restore_run
from critlab.store.records import About, ArmRecord, Attempt, Charge, Cut, Grade, Stop, TaskRecord

FORMAT = 2
_LARGEST_FILE = 1 << 30


class _Manifest(BaseModel):
    critlab_export: int
    about: About
    attempts: int
    tasks: list[TaskRecord] = Field(min_length=1)
    arms: list[ArmRecord] = Field(min_length=1)
    plan: list[tuple[str, str, int]]
    cuts: list[Cut] = Field(min_length=1)
    charges: list[Charge] = []
    stops: list[Stop] = []


class _Transcript(BaseModel):
    task: str
    arm: str
    trial: int = Field(ge=1)
    repair: bool
    retry: int = Field(ge=0)
    created: str
    verdicts: dict[str, Verdict]
    answer: Answer
    grades: list[Grade] = []
    changes: dict[str, ExportedChange] | None = None


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def restore_export(folder: Path, out: Path) -> None:
    manifest = read_manifest(folder)
    files = sorted((folder / "attempts").glob("*.json"))
    if len(files) != manifest.attempts:
        raise InputError(
            f"{folder / 'attempts'} holds {len(files)} transcripts, and {MANIFEST} counts {manifest.attempts}. "
            "Restore the folder, or export the run again."
        )
    cuts = {cut.name for cut in manifest.cuts}

    def attempts() -> Iterator[Recorded]:
        for path in files:
            document = _read(path)
            t = document.parse(_Transcript)
            if unknown := t.verdicts.keys() - cuts:
                raise document.error(("verdicts",), f"{MANIFEST} has no cut {min(unknown)!r}; export the run again.")
            yield Recorded(
                Attempt(
                    t.task,
                    t.arm,
                    t.trial,
                    with_changes(t.answer, t.changes),
                    None,
                    t.repair,
                    t.retry,
                    created=t.created,
                ),
                t.verdicts,
                t.grades,
            )

    restore_run(
        out,
        manifest.about,
        manifest.tasks,
        manifest.arms,
        manifest.cuts,
        attempts(),
        plan=manifest.plan,
        charges=manifest.charges,
        stops=manifest.stops,
    )


def _read(path: Path) -> Document:
    """With no bound on size or nesting but memory's: a transcript is ours, and may be far larger than any rubric."""
    try:
        return Document(path, json.loads(read_text(path, limit=_LARGEST_FILE)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}): restore it, or export the run again.") from None


def read_manifest(folder: Path) -> _Manifest:
    document = _read(folder / MANIFEST)
    match document.data:
        case {"critlab_export": int(version)} if version > FORMAT:
            raise InputError(
                f"{folder} was exported by a newer critlab (format {version}): upgrade critlab to read it."
            )
        case _:
            return document.parse(_Manifest)
