"""A run folder's SQLite file: its format, how it is opened, and what its failures mean.

The file is in WAL mode, and its `user_version` is the store format. Format 1 is read as it is, and becomes format 2
when it is first written to. Records are JSON, never pickles, and each answer has a checksum.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path, PurePath
from typing import cast

from critlab.errors import InputError, StoreError

FILE_NAME = "run.sqlite"
FORMAT = 2
_LOCK_NAME = "run.lock"
_APPLICATION_ID = 0x43524954  # "CRIT"
_SCHEMA = f"""
BEGIN;
CREATE TABLE about (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);
CREATE TABLE tasks (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
CREATE TABLE arms (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
CREATE TABLE plan (
    task TEXT NOT NULL, arm TEXT NOT NULL, trials INTEGER NOT NULL, PRIMARY KEY (task, arm)
) WITHOUT ROWID;
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    task TEXT NOT NULL, arm TEXT NOT NULL, trial INTEGER NOT NULL, repair INTEGER NOT NULL, retry INTEGER NOT NULL,
    created TEXT NOT NULL, na_reason TEXT, cost REAL, checksum INTEGER NOT NULL, answer TEXT NOT NULL, transcript TEXT,
    UNIQUE (task, arm, trial, repair, retry)
);
CREATE TABLE cuts (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, note TEXT NOT NULL, created TEXT NOT NULL);
CREATE TABLE judges (digest TEXT PRIMARY KEY, spec TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE cut_judges (
    cut INTEGER NOT NULL, task TEXT NOT NULL, judge TEXT NOT NULL, PRIMARY KEY (cut, task)
) WITHOUT ROWID;
CREATE TABLE verdicts (
    cut INTEGER NOT NULL, attempt INTEGER NOT NULL, outcome TEXT NOT NULL, verdict TEXT NOT NULL,
    PRIMARY KEY (cut, attempt)
) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
COMMIT;
"""
# Format 2 only adds these, so a store of format 1 is read with empty ones in their place.
_ADDED_TABLES = (
    """grades (
        id INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, key TEXT NOT NULL, retry INTEGER NOT NULL,
        grader TEXT NOT NULL, created TEXT NOT NULL, superseded INTEGER NOT NULL, outcome TEXT NOT NULL,
        model TEXT, cost REAL, verdict TEXT NOT NULL, UNIQUE (attempt, key, retry)
    )""",
    "charges (id INTEGER PRIMARY KEY, payer TEXT NOT NULL, is_grader INTEGER NOT NULL, cost REAL NOT NULL)",
    "cut_states (cut INTEGER PRIMARY KEY, grading_version INTEGER NOT NULL, whole INTEGER NOT NULL)",
    "blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL)",
    "stops (id INTEGER PRIMARY KEY, record TEXT NOT NULL)",
)


def holds_run(folder: Path) -> bool:
    """Whether a run was begun here. A process killed while it made the file leaves none."""
    if not (folder / FILE_NAME).is_file():
        return False
    with _connected(folder) as db:
        return _is_formatted(db, folder) and db.execute("SELECT 1 FROM about").fetchone() is not None


@contextmanager
def reading(folder: Path) -> Generator[sqlite3.Connection]:
    """A view of the run as it stands now, even while another process writes to it."""
    with _connected(folder) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("BEGIN")
        if _format(db) < FORMAT:
            for table in _ADDED_TABLES:
                db.execute(f"CREATE TEMP TABLE {table}")
        db.execute("PRAGMA query_only = ON")
        yield db


@contextmanager
def writing(folder: Path) -> Generator[sqlite3.Connection]:
    """The run's one writer. What it has not committed when it ends is dropped."""
    with _lock(folder), _connected(folder, create=True) as db:
        formatted = _is_formatted(db, folder)
        db.execute("PRAGMA journal_mode = WAL")
        # A commit then reaches the operating system, and `sync` takes it to the disk without holding up the run.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 4000")
        if not formatted:
            db.executescript(_SCHEMA)
        elif (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise damaged(folder, " ".join(finding.split()))
        if _format(db) < FORMAT:
            # It is committed with the first write, so a run that is refused stays as it was.
            db.execute("BEGIN")
            for table in _ADDED_TABLES:
                db.execute(f"CREATE TABLE {table}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
        yield db


def move(folder: Path, to: Path) -> None:
    """Give a run another folder. Wherever this is killed, the run is whole in one of the two."""
    with _lock(folder), _lock(to):
        with _connected(folder) as db:
            # This folds the log into the file, and fails if another program has it open.
            db.execute("PRAGMA journal_mode = DELETE")
        (folder / FILE_NAME).replace(to / FILE_NAME)


def sync(folder: Path) -> None:
    """Force every commit so far to the disk. It uses no connection, so any thread may call it."""
    try:
        # SQLite holds no lock on its log, so opening and closing that file takes none away.
        with (folder / f"{FILE_NAME}-wal").open("r+b") as log:
            os.fsync(log.fileno())
    except OSError as error:
        raise _disk_failure(folder, error.strerror) from error


def damaged(folder: Path, cause: object) -> StoreError:
    return StoreError(
        f"{folder / FILE_NAME} is damaged ({cause}), and was left as it is. Restore it from a copy or an export, "
        "or salvage its answers with the sqlite3 program's `.recover`."
    )


def _lock(folder: Path) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run is a folder: choose another path.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / _LOCK_NAME).acquire(timeout=0)
    except Timeout:
        raise StoreError(
            f"Another critlab is writing to {folder}: wait for it to end, or choose another folder."
        ) from None


@contextmanager
def _connected(folder: Path, *, create: bool = False) -> Generator[sqlite3.Connection]:
    path = folder / FILE_NAME
    # WAL needs side files even to read; a folder that nobody can write to can't change under us either.
    frozen = not create and not os.access(folder, os.W_OK) and not path.with_name(f"{FILE_NAME}-wal").exists()
    mode = "mode=rwc" if create else "immutable=1" if frozen else "mode=rw"
    try:
        with closing(sqlite3.connect(f"{_uri(path.absolute())}?{mode}", uri=True, timeout=30)) as db:
            yield db
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        raise _explained(error, folder) from error


def _uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's server has to be part of the path."""
    uri = cast(Path, path).as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def _format(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _is_formatted(db: sqlite3.Connection, folder: Path) -> bool:
    application, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        return False
    if application != _APPLICATION_ID:
        raise StoreError(f"{folder / FILE_NAME} is some other program's database: choose another folder.")
    if version > FORMAT:
        raise StoreError(
            f"{folder} was written by a newer critlab (store format {version}; this one reads up to {FORMAT}), "
            "and was left as it is. Upgrade critlab to open it."
        )
    return True


def _disk_failure(folder: Path, cause: object) -> StoreError:
    return StoreError(
        f"The disk that holds {folder} is full or failing ({cause}). The answers stored so far are safe: "
        "free some space, and run the same command again."
    )


def _explained(error: sqlite3.DatabaseError, folder: Path) -> StoreError:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return _disk_failure(folder, error)
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return StoreError(f"Another program has locked {folder / FILE_NAME}: close it, and try again.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return StoreError(f"Can't open {folder / FILE_NAME} ({error}): check the folder's permissions.")
        case _:
            return damaged(folder, error)
