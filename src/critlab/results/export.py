"""Writes a run as plain files that are fit to commit.

An attempt's file is `TASK__ARM__tN.json`. Repairs and retries add a suffix, and a name that is not plain lower case is
simplified and given a hash.
"""

from __future__ import annotations

import csv
import gzip
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from critlab.core.digests import digest
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.results.export_reader import COMPACT, FORMAT, checksum, compact_attempts, is_export, read_manifest
from critlab.results.exported_changes import exported, without_test_output
from critlab.results.restoring import MANIFEST
from critlab.results.rows import COLUMNS, row_of
from critlab.results.run import Run
from critlab.store.records import Attempt, answer_to_dict, plain
from critlab.store.store import Store

_PLAIN_NAME = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
_LONGEST_NAME = 60
_STAGING = ".critlab-"


def export_run(run: Run, folder: Path, *, compact: bool = False) -> int:
    """Write the run to a new folder, or bring an export of the same run up to date. Returns the number of attempts.

    A compact export has all its attempts in one compressed file, and no table. An export keeps the form it began in.
    """
    held = [path for path in folder.iterdir() if not path.name.startswith(_STAGING)] if folder.exists() else []
    if held and not _is_export_of(run, folder):
        raise InputError(f"{folder} holds other files, which an export could overwrite: choose a new folder.")
    if held and compact and not (folder / COMPACT).exists():
        raise InputError(
            f"{folder} holds an export with a file for each attempt: choose a new folder for a compact one."
        )
    compact = compact or (folder / COMPACT).exists()
    folder.mkdir(parents=True, exist_ok=True)
    # Nothing is moved in until all of it is written, so a full disk leaves the folder as it was.
    with tempfile.TemporaryDirectory(dir=folder, prefix=_STAGING) as staging:
        count = _write(run, Path(staging), compact=compact)
        for path in sorted(Path(staging).rglob("*"), key=lambda path: path.name != MANIFEST):
            target = folder / path.relative_to(staging)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                path.replace(target)
    return count


def _write(run: Run, folder: Path, *, compact: bool) -> int:
    shown = run.cut().name
    with Store.reading(run.path) as store:
        records, cuts = _records(store, shown), store.cuts()
        count = _write_compact(records, folder) if compact else _write_files(records, folder, shown)
        manifest = {
            "critlab_export": FORMAT,
            "about": plain(run.about),
            "attempts": count,
            "tasks": [plain(task) for task in store.tasks()],
            "arms": [plain(arm) for arm in store.arms()],
            "plan": list(store.plan()),
            "cuts": [plain(cut) for cut in cuts],
            "charges": store.charges(),
            "stops": [plain(stop) for stop in store.stops()],
        }
    _write_json(folder / MANIFEST, manifest)
    return count


def _records(store: Store, shown: str) -> Iterator[tuple[Attempt, dict[str, Any]]]:
    """Each attempt under the cut that is shown, and its whole record as JSON data."""
    cuts = store.cuts()
    streams = [store.attempts(cut.name, transcripts=cut.name == shown, superseded=True) for cut in cuts]
    for attempts in zip(*streams, strict=True):
        by_cut = {cut.name: attempt for cut, attempt in zip(cuts, attempts, strict=True)}
        attempt = by_cut[shown]
        verdicts = {cut: _shared(each.verdict) for cut, each in by_cut.items() if each.verdict is not None}
        record: dict[str, Any] = {**attempt.key._asdict(), "created": attempt.created, "verdicts": verdicts}
        if grades := store.grades(attempt.key):
            record["grades"] = [plain(grade) | {"verdict": _shared(grade.verdict)} for grade in grades]
        record |= {"answer": answer_to_dict(attempt.answer), **exported(attempt.answer)}
        yield attempt, {**record, "checksum": checksum(record)}


def _write_files(records: Iterable[tuple[Attempt, dict[str, Any]]], folder: Path, shown: str) -> int:
    (folder / "attempts").mkdir()
    count = 0
    # With a byte-order mark, spreadsheets read the file as UTF-8.
    with (folder / "results.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow([*COLUMNS, "cut", "file"])
        for attempt, record in records:
            name = f"attempts/{_file_name(attempt)}.json"
            _write_json(folder / name, record)
            if not attempt.superseded:
                table.writerow(map(spreadsheet_safe, (*row_of(attempt), shown, name)))
            count += 1
    return count


def _write_compact(records: Iterable[tuple[Attempt, dict[str, Any]]], folder: Path) -> int:
    count = 0
    # With no time in its header, the same run gives the same bytes, so version control sees no change.
    with gzip.GzipFile(folder / COMPACT, "wb", mtime=0) as file:
        for _, record in records:
            file.write(_encoded(record))
            count += 1
    return count


def _shared(verdict: Verdict) -> dict[str, Any]:
    return without_test_output(verdict).to_dict()


def spreadsheet_safe(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@＝＋－＠") or value[:1] in ("\t", "\r"))
    return f"'{value}" if risky else value


def _is_export_of(run: Run, folder: Path) -> bool:
    """Whether the folder is an earlier export of this run, all of whose attempts the run still has."""
    if not is_export(folder):
        return False
    about = read_manifest(folder).about
    if (about.name, about.created) != (run.about.name, run.about.created):
        return False
    names = {_file_name(attempt) for attempt in run.attempts(superseded=True)}
    if (folder / COMPACT).exists():
        return all(_file_name(attempt) in names for attempt in compact_attempts(folder))
    return all(path.stem in names for path in (folder / "attempts").glob("*.json"))


def _file_name(attempt: Attempt) -> str:
    suffix = "__repair" * attempt.repair + (f"__retry{attempt.retry}" if attempt.retry else "")
    return f"{safe_name(attempt.task)}__{safe_name(attempt.arm)}__t{attempt.trial}{suffix}"


def safe_name(name: str) -> str:
    """A file name that is distinct for each name, even where case is ignored, and can't lead out of its folder."""
    if _PLAIN_NAME.fullmatch(name) and len(name) <= _LONGEST_NAME:
        return name
    return f"{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-')[:_LONGEST_NAME]}~{digest(name)[:10]}"


def _write_json(path: Path, data: dict[str, Any]) -> None:
    path.write_bytes(_encoded(data, indent=1))


def _encoded(data: dict[str, Any], indent: int | None = None) -> bytes:
    # A lone surrogate can't be UTF-8; the escape that stands in for it is JSON's own.
    return (json.dumps(data, indent=indent, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
