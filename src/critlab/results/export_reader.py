"""Reads an export back into a store."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from critlab.core.answer import Answer
from critlab.core.digests import digest
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.text import read_text
from critlab.results.exported_changes import ExportedChange, with_changes
from critlab.results.restoring import MANIFEST, Recorded, restore_run
from critlab.store.records import About, ArmRecord, Attempt, Charge, Cut, Grade, Stop, TaskRecord

FORMAT = 2
COMPACT = "attempts.jsonl.gz"
_LARGEST_FILE = 1 << 30
_EDITED = (
    "The answer or its verdict was edited after it was exported, so the verdict may not fit. "
    "Export the run again, or import it and use `critlab regrade`."
)
_BLANK = "The export has a verdict but a blank answer, so the verdict can't be checked."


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
    checksum: str | None = None

    def attempt(self, warning: str | None = None) -> Attempt:
        answer = with_changes(self.answer, self.changes)
        if warning and warning not in answer.warnings:
            answer = replace(answer, warnings=(*answer.warnings, warning))
        return Attempt(self.task, self.arm, self.trial, answer, None, self.repair, self.retry, created=self.created)


def checksum(record: Mapping[str, Any]) -> str:
    """Of what was graded and how it came out. It covers no number, since a JSON formatter may write 1.0 as 1."""
    answer, verdicts = record["answer"], record["verdicts"]
    events: list[Any] = answer.get("tool_events") or []
    outcomes = {cut: verdict["outcome"] for cut, verdict in verdicts.items()}
    return digest([answer.get("text"), [event["target"] for event in events], record.get("changes"), outcomes])


def is_export(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def restore_export(folder: Path, out: Path) -> None:
    manifest = read_manifest(folder)
    if (folder / COMPACT).exists():
        holder, count, documents = folder / COMPACT, sum(1 for _ in _lines(folder)), _compact_documents(folder)
    else:
        files = sorted((folder / "attempts").glob("*.json"))
        holder, count, documents = folder / "attempts", len(files), map(_read, files)
    if count != manifest.attempts:
        raise InputError(
            f"{holder} holds {count} transcripts, and {MANIFEST} counts {manifest.attempts}. "
            "Restore the folder, or export the run again."
        )
    cuts = {cut.name for cut in manifest.cuts}

    def attempts() -> Iterator[Recorded]:
        for document in documents:
            t = document.parse(_Transcript)
            if unknown := t.verdicts.keys() - cuts:
                raise document.error(("verdicts",), f"{MANIFEST} has no cut {min(unknown)!r}; export the run again.")
            was_graded = any(verdict.outcome != "n/a" for verdict in t.verdicts.values())
            if was_graded and "text" not in document.data["answer"]:
                raise document.error(
                    ("answer",), "this answer was graded, and has lost its text: restore it, or export the run again."
                )
            if t.checksum is not None:
                warning = None if t.checksum == checksum(document.data) else _EDITED
            else:  # Not every export has checksums.
                warning = _BLANK if was_graded and t.attempt().answer.na_reason == "empty" else None
            yield Recorded(t.attempt(warning), t.verdicts, t.grades)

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


def compact_attempts(folder: Path) -> Iterator[Attempt]:
    return (document.parse(_Transcript).attempt() for document in _compact_documents(folder))


def _compact_documents(folder: Path) -> Iterator[Document]:
    return (_parsed(line, folder / f"{COMPACT}, line {number}") for number, line in _lines(folder))


def _lines(folder: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a compact export's attempts, but for blank ones."""
    try:
        with gzip.open(folder / COMPACT, "rt", encoding="utf-8-sig") as file:
            lines = enumerate(iter(lambda: file.readline(_LARGEST_FILE), ""), 1)
            yield from ((number, line) for number, line in lines if line.strip())
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{folder / COMPACT} is damaged ({error}): restore it, or export the run again.") from None


def _read(path: Path) -> Document:
    return _parsed(read_text(path, limit=_LARGEST_FILE), path)


def _parsed(text: str, path: Path) -> Document:
    """With no bound on size or nesting but memory's: a transcript is ours, and may be far larger than any rubric."""
    try:
        return Document(path, json.loads(text))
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
