"""The files of editing attempts. Each content is stored once, under its hash, however many attempts have it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from critlab.core.answer import ERASED, Answer, Change
from critlab.core.secrets import Redactor
from critlab.core.snapshot import File, Snapshot
from critlab.store import database

_GET = "SELECT content FROM blobs WHERE digest = ?"


@dataclass
class Files:
    execute: Callable[..., Any]
    folder: Path
    redact: Redactor
    _starts: dict[str, tuple[str, bool]] = field(default_factory=dict[str, tuple[str, bool]])

    def put_start(self, start: Snapshot) -> tuple[str, bool]:
        """The hash of the list of these files, and whether a key was erased from any."""
        if start.digest not in self._starts:
            listed = {self.redact(path): (self._put(file), file.executable) for path, file in start.entries.items()}
            altered = any(listed.get(path) != (file.digest, file.executable) for path, file in start.entries.items())
            self._starts[start.digest] = self._put(File(json.dumps(listed).encode())), altered
        return self._starts[start.digest]

    def put(self, answer: Answer) -> tuple[dict[str, Any], Answer]:
        """What stands for an answer's files in its record, and the answer with any key erased from them."""
        if answer.changes is None:
            return {}, answer
        start = Snapshot.of(answer.starting_files or {})
        listing, altered = self.put_start(start)
        answer = with_clean_changes(_marked(answer) if altered else answer, self.redact)
        given = (answer.changes or {}).items()
        changes = {path: new and (self._put(File(new.content)), new.executable) for path, new in given}
        return {"files": {"start": listing, "whole": start.whole, "changes": changes}}, answer

    def restored(self, answer: Answer, record: Mapping[str, Any]) -> Answer:
        def get(digest: str) -> bytes:
            return _checked(self.execute(_GET, (digest,)).fetchone(), digest, self.folder)

        changes = {path: new and Change(get(new[0]), new[1]) for path, new in record["changes"].items()}
        if record["whole"]:
            return replace(answer, changes=changes, starting_files=_Stored(self.folder.resolve(), record["start"]))
        return replace(answer, changes=changes, starting_files=Snapshot(_entries(record["start"], get), whole=False))

    def _put(self, file: File) -> str:
        if not self.execute("SELECT 1 FROM blobs WHERE digest = ?", (file.digest,)).fetchone():
            content = file.content
            file = file if (clean := _erased(content, self.redact)) == content else File(clean)
            self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (file.digest, clean))
        return file.digest


def with_clean_changes(answer: Answer, redact: Redactor) -> Answer:
    """The answer with any key erased from its changes; the very same one if they hold none."""
    given = answer.changes or {}
    clean = {redact(path): new and Change(_erased(new.content, redact), new.executable) for path, new in given.items()}
    return answer if clean == given else replace(_marked(answer), changes=clean)


def _marked(answer: Answer) -> Answer:
    return replace(answer, warnings=tuple(dict.fromkeys([*answer.warnings, ERASED])))


def _erased(content: bytes, redact: Redactor) -> bytes:
    return redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


class _Stored(Snapshot):
    """Reads nothing until it is asked, and then from any thread, and after its store has been closed."""

    def __init__(self, folder: Path, listing: str) -> None:
        self._folder, self._listing, self.whole = folder, listing, True

    @cached_property
    def entries(self) -> dict[str, File]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return _listed(self._folder, self._listing)

    def in_memory(self) -> Snapshot:
        return _loaded(self._folder, self._listing)


@lru_cache(8)
def _listed(folder: Path, listing: str) -> dict[str, File]:
    def get(digest: str) -> bytes:
        with database.reading(folder) as db:
            return _checked(db.execute(_GET, (digest,)).fetchone(), digest, folder)

    return {path: File(partial(get, id), runs, id) for path, (id, runs) in json.loads(get(listing)).items()}


@lru_cache(2)
def _loaded(folder: Path, listing: str) -> Snapshot:
    with database.reading(folder) as db:
        return Snapshot(_entries(listing, lambda id: _checked(db.execute(_GET, (id,)).fetchone(), id, folder)))


def _entries(listing: str, get: Callable[[str], bytes]) -> dict[str, File]:
    return {path: File(get(id), runs, id) for path, (id, runs) in json.loads(get(listing)).items()}


def _checked(row: tuple[bytes] | None, digest: str, folder: Path) -> bytes:
    if row is None or File(row[0]).digest != digest:
        raise database.damaged(folder, "a stored file is missing, or no longer matches its hash")
    return row[0]
