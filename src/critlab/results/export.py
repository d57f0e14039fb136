"""Writes a run as plain files that are fit to commit."""

from __future__ import annotations

import csv
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from critlab.core.digests import digest
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.results.export_reader import FORMAT, is_export, read_manifest
from critlab.results.exported_changes import exported, without_test_output
from critlab.results.restoring import MANIFEST
from critlab.results.rows import COLUMNS, row_of
from critlab.results.run import Run
from critlab.store.records import Attempt, answer_to_dict, plain
from critlab.store.store import Store

_PLAIN_NAME = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
_LONGEST_NAME = 60
_STAGING = ".critlab-"


def export_run(run: Run, folder: Path) -> int:
    """Write the run to a new folder, or bring an export of the same run up to date. Returns the number of attempts."""
    held = [path for path in folder.iterdir() if not path.name.startswith(_STAGING)] if folder.exists() else []
    if held and not _is_export_of(run, folder):
        raise InputError(f"{folder} holds other files, which an export could overwrite: choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # Nothing is moved in until all of it is written, so a full disk leaves the folder as it was.
    with tempfile.TemporaryDirectory(dir=folder, prefix=_STAGING) as staging:
        count = _write(run, Path(staging))
        for path in sorted(Path(staging).rglob("*"), key=lambda path: path.name != MANIFEST):
            target = folder / path.relative_to(staging)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                path.replace(target)
    return count


def _write(run: Run, folder: Path) -> int:
    (folder / "attempts").mkdir()
    count, shown = 0, run.cut().name
    # With a byte-order mark, spreadsheets read the file as UTF-8.
    with Store.reading(run.path) as store, (folder / "results.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table, cuts = csv.writer(file), store.cuts()
        table.writerow([*COLUMNS, "cut", "file"])
        streams = [store.attempts(cut.name, transcripts=cut.name == shown, superseded=True) for cut in cuts]
        for attempts in zip(*streams, strict=True):
            by_cut = {cut.name: attempt for cut, attempt in zip(cuts, attempts, strict=True)}
            attempt = by_cut[shown]
            name = f"attempts/{_file_name(attempt)}.json"
            verdicts = {cut: _shared(each.verdict) for cut, each in by_cut.items() if each.verdict is not None}
            record: dict[str, Any] = {**attempt.key._asdict(), "created": attempt.created, "verdicts": verdicts}
            if grades := store.grades(attempt.key):
                record["grades"] = [plain(grade) | {"verdict": _shared(grade.verdict)} for grade in grades]
            _write_json(folder / name, {**record, "answer": answer_to_dict(attempt.answer), **exported(attempt.answer)})
            if not attempt.superseded:
                table.writerow(map(spreadsheet_safe, (*row_of(attempt), shown, name)))
            count += 1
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
