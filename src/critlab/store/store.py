"""The queries on a run's database. Answers and verdicts are only ever added, and nothing read is executed."""

from __future__ import annotations

import json
import math
import sqlite3
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from critlab.core.answer import Answer
from critlab.core.digests import digest
from critlab.core.secrets import Redactor
from critlab.core.verdict import Outcome, Verdict
from critlab.store import database
from critlab.store.records import (
    About,
    ArmRecord,
    Attempt,
    Cut,
    Key,
    TaskRecord,
    answer_from_dict,
    answer_to_dict,
    now,
    plain,
    tupled,
)

_CUT = "(SELECT id FROM cuts WHERE name = :cut)"
_GRADED = f"attempts a LEFT JOIN verdicts v ON v.cut = {_CUT} AND v.attempt = a.id"
_SUPERSEDED = """(a.na_reason IS NOT NULL AND EXISTS (SELECT 1 FROM attempts b
    WHERE (b.task, b.arm, b.trial, b.repair) = (a.task, a.arm, a.trial, a.repair) AND b.retry > a.retry))"""
_to_json = json.JSONEncoder(separators=(",", ":"), default=str).encode

Result = TypeVar("Result")


class Latest(NamedTuple):
    """The newest attempt in one place."""

    id: int
    retry: int
    na_reason: str | None
    outcome: Outcome | None


class Store:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self.folder = folder
        self.redact = Redactor()
        self._failure: sqlite3.Error | None = None

    @classmethod
    @contextmanager
    def reading(cls, folder: Path) -> Generator[Store]:
        with database.reading(folder) as db:
            yield cls(db, folder)

    @classmethod
    @contextmanager
    def writing(cls, folder: Path) -> Generator[Store]:
        with database.writing(folder) as db:
            store = cls(db, folder)
            yield store
            store.commit()
            store.sync()

    def commit(self) -> None:
        """Make everything added so far survive the end of this process."""
        self._write(self._db.commit)

    def sync(self) -> None:
        """Make everything committed survive a power cut too. Any thread may call it."""
        database.sync(self.folder)

    # What the run is.

    def about(self) -> About | None:
        rows = self._records("SELECT record FROM about")
        return About(**tupled(rows[0], "limits", "warnings", "stopped_arms")) if rows else None

    def tasks(self) -> list[TaskRecord]:
        rows = self._records("SELECT record FROM tasks ORDER BY position")
        return [TaskRecord(**tupled(row, "sections")) for row in rows]

    def arms(self) -> list[ArmRecord]:
        return [ArmRecord(**row) for row in self._records("SELECT record FROM arms ORDER BY position")]

    def plan(self) -> Iterator[tuple[str, str, int]]:
        """Task, arm and the number of trials asked for."""
        return self._db.execute("SELECT task, arm, trials FROM plan")

    def put_about(self, about: About) -> None:
        self._db.execute("REPLACE INTO about VALUES (1, ?)", (self._encode(plain(about)),))

    def put_tasks(self, tasks: Iterable[TaskRecord]) -> None:
        sql = "INSERT INTO tasks (id, record) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record"
        self._db.executemany(sql, ((task.id, self._encode(plain(task))) for task in tasks))

    def put_arms(self, arms: Iterable[ArmRecord]) -> None:
        sql = "INSERT INTO arms (name, record) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record"
        self._db.executemany(sql, ((arm.name, self._encode(plain(arm))) for arm in arms))

    def put_plan(self, plan: Iterable[tuple[str, str, int]]) -> None:
        self._db.executemany("REPLACE INTO plan VALUES (?, ?, ?)", plan)

    def as_stored(self, data: object) -> Any:
        """The data as it would be read back, for comparing with what was."""
        return json.loads(self._encode(data))

    # Cuts.

    def cuts(self) -> list[Cut]:
        specs = {name: self._decode(spec) for name, spec in self._db.execute("SELECT digest, spec FROM judges")}
        cuts: list[Cut] = []
        for cut, name, note, created in self._db.execute("SELECT id, name, note, created FROM cuts ORDER BY id"):
            judges = self._db.execute("SELECT task, judge FROM cut_judges WHERE cut = ?", (cut,))
            cuts.append(Cut(name, note, created, {task: specs[judge] for task, judge in judges}))
        return cuts

    def add_cut(self, cut: Cut) -> None:
        sql = "INSERT INTO cuts (name, note, created) VALUES (?, ?, ?)"
        self._db.execute(sql, (cut.name, self.redact(cut.note), cut.created or now()))
        self.add_judges(cut.name, cut.judges)

    def add_judges(self, cut: str, judges: Mapping[str, dict[str, Any]]) -> None:
        """Give a cut the judges of the tasks that it has none for."""
        distinct = {id(spec): spec for spec in judges.values()}
        digests = {key: digest(spec) for key, spec in distinct.items()}
        specs = ((digests[key], self._encode(spec)) for key, spec in distinct.items())
        self._db.executemany("INSERT OR IGNORE INTO judges VALUES (?, ?)", specs)
        rows = ({"cut": cut, "task": task, "judge": digests[id(spec)]} for task, spec in judges.items())
        self._db.executemany(f"INSERT OR IGNORE INTO cut_judges VALUES ({_CUT}, :task, :judge)", rows)

    def add_verdict(self, cut: str, attempt: int, verdict: Verdict) -> None:
        row = {"cut": cut, "attempt": attempt, "outcome": verdict.outcome, "verdict": self._encode(verdict.to_dict())}
        self._write(self._db.execute, f"INSERT INTO verdicts VALUES ({_CUT}, :attempt, :outcome, :verdict)", row)

    # Answers.

    def add_answer(self, key: Key, answer: Answer, created: str) -> tuple[int, Answer]:
        """Store an answer. Returns its id, and the answer as stored, which is what every cut must grade."""
        data = answer_to_dict(answer)
        transcript = self._encode(data.pop("transcript")) if "transcript" in data else None
        if self.redact(answer.text) != answer.text:
            data["warnings"] = (*answer.warnings, "A key was erased from the answer before it was graded.")
        written = _to_json(data)
        if (body := self.redact(written)) != written:
            answer = replace(answer_from_dict(json.loads(body)), transcript=json.loads(transcript or "null"))
        cost = None if answer.cost is None or not math.isfinite(answer.cost) else float(answer.cost)
        row = (*key, created, answer.na_reason, cost, zlib.crc32(body.encode()), body, transcript)
        cursor = self._write(
            self._db.execute, "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid, answer

    def answer(self, attempt: int) -> Answer:
        return self._answer(
            *self._db.execute("SELECT checksum, answer FROM attempts WHERE id = ?", (attempt,)).fetchone()
        )

    def has(self, key: Key) -> bool:
        sql = "SELECT 1 FROM attempts WHERE (task, arm, trial, repair, retry) = (?, ?, ?, ?, ?)"
        return self._db.execute(sql, key).fetchone() is not None

    def latest(self, cut: str, task: str, arm: str, trial: int, repair: bool) -> Latest | None:
        row = self._db.execute(
            f"SELECT a.id, a.retry, a.na_reason, v.outcome FROM {_GRADED} WHERE (a.task, a.arm, a.trial, a.repair) = "
            "(:task, :arm, :trial, :repair) ORDER BY a.retry DESC LIMIT 1",
            {"cut": cut, "task": task, "arm": arm, "trial": trial, "repair": repair},
        ).fetchone()
        return Latest(*row) if row else None

    def attempts(self, cut: str, *, transcripts: bool = False, superseded: bool = False) -> Iterator[Attempt]:
        """By task, arm and trial, so that each repair follows its first attempt."""
        rows = self._db.execute(
            f"SELECT a.task, a.arm, a.trial, a.repair, a.retry, {_SUPERSEDED}, a.created, v.verdict, a.checksum, "
            f"a.answer, {'a.transcript' if transcripts else 'NULL'} FROM {_GRADED} "
            "ORDER BY a.task, a.arm, a.trial, a.repair, a.retry",
            {"cut": cut},
        )
        for task, arm, trial, repair, retry, replaced, created, verdict, *answer in rows:
            if superseded or not replaced:
                graded = Verdict.from_dict(self._decode(verdict)) if verdict else None
                yield Attempt(
                    task, arm, trial, self._answer(*answer), graded, bool(repair), retry, bool(replaced), created
                )

    def ungraded(self, cut: str) -> Iterator[tuple[int, str, Answer]]:
        """Id, task and answer of each attempt that the cut has no verdict on. Verdicts may be added meanwhile."""
        sql = f"SELECT a.id, a.task, a.checksum, a.answer FROM {_GRADED} WHERE a.id > :after AND v.attempt IS NULL"
        after = 0
        while rows := self._db.execute(f"{sql} ORDER BY a.id LIMIT 256", {"cut": cut, "after": after}).fetchall():
            yield from ((attempt, task, self._answer(*answer)) for attempt, task, *answer in rows)
            after = rows[-1][0]

    def outcomes(self, cut: str) -> Iterator[tuple[str, str, Outcome | None, int]]:
        """How many first attempts ended each way, by task and arm."""
        return self._db.execute(
            f"SELECT a.task, a.arm, v.outcome, count(*) FROM {_GRADED} WHERE NOT a.repair AND NOT {_SUPERSEDED} "
            "GROUP BY a.task, a.arm, v.outcome",
            {"cut": cut},
        )

    def answered(self) -> Iterator[tuple[str, str, bool]]:
        """Each task and arm that has an answer, and whether it has a repair."""
        return self._db.execute("SELECT task, arm, max(repair) FROM attempts GROUP BY task, arm")

    def missing(self) -> dict[str, int]:
        """By arm, how many planned attempts have no answer."""
        rows = self._db.execute(
            "SELECT p.arm, sum(p.trials - (SELECT count(*) FROM attempts a WHERE (a.task, a.arm) = (p.task, p.arm) "
            "AND a.trial <= p.trials AND NOT a.repair AND NOT a.retry)) FROM plan p GROUP BY p.arm"
        )
        return {arm: count for arm, count in rows if count > 0}

    def costs(self) -> Iterator[tuple[str, float | None, str | None]]:
        """Arm, cost and n/a reason of everything that was paid for."""
        return self._db.execute("SELECT arm, cost, na_reason FROM attempts")

    def _write(self, action: Callable[..., Result], *arguments: object) -> Result:
        """A failed write rolls back other workers' rows too, unknown to them, so nothing may be written after one."""
        if self._failure:
            raise self._failure
        try:
            return action(*arguments)
        except sqlite3.Error as error:
            self._failure = error
            raise

    def _encode(self, data: object) -> str:
        return self.redact(_to_json(data))

    def _decode(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (TypeError, ValueError):
            raise database.damaged(self.folder, "a record is not JSON") from None

    def _records(self, sql: str) -> list[Any]:
        return [self._decode(record) for (record,) in self._db.execute(sql)]

    def _answer(self, checksum: int, body: str, transcript: str | None = None) -> Answer:
        if zlib.crc32(str(body).encode()) != checksum:
            raise database.damaged(self.folder, "an answer no longer matches its checksum")
        data = self._decode(body)
        if transcript is not None:
            data["transcript"] = self._decode(transcript)
        return answer_from_dict(data)
