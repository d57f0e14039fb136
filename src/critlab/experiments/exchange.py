"""A run as plain files that are fit to commit, and back again."""

from __future__ import annotations

import csv
import json
import re
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from critlab.errors import InputError
from critlab.experiments.database import FILE_NAME
from critlab.experiments.recorded import Recorded, restore_run
from critlab.experiments.records import About, ArmRecord, Attempt, Cut, TaskRecord, answer_to_dict, digest, plain
from critlab.experiments.rows import COLUMNS, row_of
from critlab.experiments.run import Run
from critlab.experiments.store import Store
from critlab.files.documents import Document
from critlab.files.text import read_text
from critlab.judges.verdict import Verdict
from critlab.subjects.protocol import Answer

MANIFEST = "run.json"
_FORMAT = 1
_PLAIN_NAME = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
_LONGEST_NAME = 60
_LARGEST_FILE = 1 << 30


class _Manifest(BaseModel):
    critlab_export: int
    about: About
    attempts: int
    tasks: list[TaskRecord] = Field(min_length=1)
    arms: list[ArmRecord] = Field(min_length=1)
    plan: list[tuple[str, str, int]]
    cuts: list[Cut] = Field(min_length=1)


class _Transcript(BaseModel):
    task: str
    arm: str
    trial: int = Field(ge=1)
    repair: bool
    retry: int = Field(ge=0)
    created: str
    verdicts: dict[str, Verdict]
    answer: Answer


def export_run(run: Run, folder: Path) -> int:
    """Write the run to a new folder, or bring an export of the same run up to date. Returns the number of attempts."""
    if folder.exists() and any(folder.iterdir()) and not _is_export_of(run, folder):
        raise InputError(f"{folder} holds other files, which an export could overwrite: choose a new folder.")
    (folder / "attempts").mkdir(parents=True, exist_ok=True)
    count = 0
    # With a byte-order mark, spreadsheets read the file as UTF-8.
    with Store.reading(run.path) as store, (folder / "results.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table, cuts = csv.writer(file), store.cuts()
        table.writerow([*COLUMNS, "cut", "file"])
        streams = [store.attempts(cut.name, transcripts=cut is cuts[-1], superseded=True) for cut in cuts]
        for by_cut in zip(*streams, strict=True):
            attempt = by_cut[-1]
            name = f"attempts/{_file_name(attempt)}.json"
            verdicts = {
                cut.name: a.verdict.to_dict() for cut, a in zip(cuts, by_cut, strict=True) if a.verdict is not None
            }
            record = {**attempt.key._asdict(), "created": attempt.created, "verdicts": verdicts}
            _write_json(folder / name, {**record, "answer": answer_to_dict(attempt.answer)})
            if not attempt.superseded:
                table.writerow(map(spreadsheet_safe, (*row_of(attempt), cuts[-1].name, name)))
            count += 1
        manifest = {
            "critlab_export": _FORMAT,
            "about": plain(run.about),
            "attempts": count,
            "tasks": [plain(task) for task in store.tasks()],
            "arms": [plain(arm) for arm in store.arms()],
            "plan": list(store.plan()),
            "cuts": [plain(cut) for cut in cuts],
        }
    _write_json(folder / MANIFEST, manifest)
    return count


def spreadsheet_safe(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@＝＋－＠") or value[:1] in ("\t", "\r"))
    return f"'{value}" if risky else value


def recognises(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def import_run(folder: Path, out: Path) -> Run:
    manifest = _read_manifest(folder)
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
                Attempt(t.task, t.arm, t.trial, t.answer, None, t.repair, t.retry, created=t.created), t.verdicts
            )

    return restore_run(
        out, manifest.about, manifest.tasks, manifest.arms, manifest.cuts, attempts(), plan=manifest.plan
    )


@contextmanager
def opened(path: Path) -> Generator[Run]:
    """The run in a folder, or a throw-away run made from the export there."""
    if (path / FILE_NAME).exists() or not recognises(path):
        yield Run.open(path)
    else:
        with tempfile.TemporaryDirectory(prefix="critlab-") as scratch:
            run = import_run(path, Path(scratch) / "run")
            run.label = str(path)
            yield run


def _read(path: Path) -> Document:
    """With no bound on size or nesting but memory's: a transcript is ours, and may be far larger than any rubric."""
    try:
        return Document(path, json.loads(read_text(path, limit=_LARGEST_FILE)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}): restore it, or export the run again.") from None


def _read_manifest(folder: Path) -> _Manifest:
    document = _read(folder / MANIFEST)
    match document.data:
        case {"critlab_export": int(version)} if version > _FORMAT:
            raise InputError(
                f"{folder} was exported by a newer critlab (format {version}): upgrade critlab to read it."
            )
        case _:
            return document.parse(_Manifest)


def _is_export_of(run: Run, folder: Path) -> bool:
    """Whether the folder is an earlier export of this run, all of whose attempts the run still has."""
    if not recognises(folder):
        return False
    about = _read_manifest(folder).about
    names = {_file_name(attempt) for attempt in run.attempts(superseded=True)}
    same = (about.name, about.created) == (run.about.name, run.about.created)
    return same and all(path.stem in names for path in (folder / "attempts").glob("*.json"))


def _file_name(attempt: Attempt) -> str:
    suffix = "__repair" * attempt.repair + (f"__retry{attempt.retry}" if attempt.retry else "")
    return f"{safe_name(attempt.task)}__{safe_name(attempt.arm)}__t{attempt.trial}{suffix}"


def safe_name(name: str) -> str:
    """A file name that is distinct for each name, even where case is ignored, and can't lead out of its folder."""
    if _PLAIN_NAME.fullmatch(name) and len(name) <= _LONGEST_NAME:
        return name
    return f"{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-')[:_LONGEST_NAME]}~{digest(name)[:10]}"


def _write_json(path: Path, data: dict[str, Any]) -> None:
    # A lone surrogate can't be UTF-8; the escape that stands in for it is JSON's own.
    text = json.dumps(data, indent=1, ensure_ascii=False) + "\n"
    path.write_bytes(text.encode(errors="backslashreplace"))
