"""The queries on a run's database. Answers and grades are only ever added, and nothing read is executed."""

from __future__ import annotations

import json
import math
import sqlite3
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from critlab.core.answer import Answer
from critlab.core.digests import digest
from critlab.core.secrets import Redactor
from critlab.core.verdict import Outcome, Verdict
from critlab.store import database
from critlab.store.files import Files
from critlab.store.records import (
    About,
    ArmRecord,
    Attempt,
    Charge,
    Cut,
    Grade,
    Key,
    Stop,
    TaskRecord,
    answer_from_dict,
    answer_to_dict,
    erased,
    now,
    plain,
    tupled,
)

_CUT = "(SELECT id FROM cuts WHERE name = :cut)"
_GRADED = f"attempts a LEFT JOIN verdicts v ON v.cut = {_CUT} AND v.attempt = a.id"
_SUPERSEDED = """(a.id IN (SELECT old.id FROM attempts new CROSS JOIN attempts old USING (task, arm, trial, repair)
    WHERE new.retry > 0 AND old.retry < new.retry))"""
_to_json = json.JSONEncoder(separators=(",", ":"), default=str).encode

Result = TypeVar("Result")


class Latest(NamedTuple):
    """The newest attempt in one place."""

    id: int
    retry: int
    na_reason: str | None
    outcome: Outcome | None
    reason: str | None


class Ungraded(NamedTuple):
    id: int
    key: Key
    answer: Answer
    created: str


class Store:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self.folder = folder
        self.redact = Redactor()
        self.files = Files(partial(self._write, db.execute), folder, self.redact)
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
        if not rows:
            return None
        about = About(**tupled(rows[0], "limits", "warnings", "stopped_arms", "absent_tasks", "absent_arms"))
        return replace(about, outage=tuple(Key(*key) for key in about.outage))

    def tasks(self) -> list[TaskRecord]:
        rows = self._db.execute("SELECT id, record FROM tasks ORDER BY position")
        return [TaskRecord(**tupled(self._decode(record), "sections", "history") | {"id": id}) for id, record in rows]

    def arms(self) -> list[ArmRecord]:
        rows = self._db.execute("SELECT name, record FROM arms ORDER BY position")
        return [ArmRecord(**self._decode(record) | {"name": name}) for name, record in rows]

    def plan(self) -> Iterator[tuple[str, str, int]]:
        """Task, arm and the number of trials asked for."""
        return self._db.execute("SELECT task, arm, trials FROM plan")

    def put_about(self, about: About) -> None:
        texts = {"limits": about.limits, "notes": about.notes, "warnings": about.warnings}
        self._db.execute("REPLACE INTO about VALUES (1, ?)", (_to_json(plain(about) | self.as_stored(texts)),))

    def put_tasks(self, tasks: Iterable[TaskRecord]) -> None:
        sql = "INSERT INTO tasks (id, record) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record"
        self._db.executemany(sql, ((task.id, self._encode(plain(task))) for task in tasks))

    def put_arms(self, arms: Iterable[ArmRecord]) -> None:
        sql = "INSERT INTO arms (name, record) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record"
        self._db.executemany(sql, ((arm.name, self._encode(plain(arm))) for arm in arms))

    def put_plan(self, plan: Iterable[tuple[str, str, int]]) -> None:
        self._db.executemany("REPLACE INTO plan VALUES (?, ?, ?)", plan)

    def stops(self) -> list[Stop]:
        return [Stop(**row) for row in self._records("SELECT record FROM stops ORDER BY id")]

    def add_stop(self, stop: Stop) -> None:
        self._db.execute("INSERT INTO stops (record) VALUES (?)", (_to_json(plain(stop)),))

    def as_stored(self, data: object) -> Any:
        """The data as it would be read back, for comparing with what was."""
        return json.loads(self._encode(data))

    # Cuts.

    def cuts(self, *, unfinished: bool = False) -> list[Cut]:
        """Oldest first. One that has yet to grade the answers that it began with is left out, unless asked for."""
        specs = {name: self._decode(spec) for name, spec in self._db.execute("SELECT digest, spec FROM judges")}
        rows = self._db.execute(
            "SELECT id, name, note, created, coalesce(grading_version, 1) FROM cuts "
            "LEFT JOIN cut_states ON cut = id WHERE ? OR coalesce(whole, 1) ORDER BY id",
            (unfinished,),
        )
        cuts: list[Cut] = []
        for cut, name, note, created, version in rows:
            judges = self._db.execute("SELECT task, judge FROM cut_judges WHERE cut = ?", (cut,))
            cuts.append(Cut(name, note, created, {task: specs[judge] for task, judge in judges}, version))
        return cuts

    def add_cut(self, cut: Cut, *, whole: bool = True) -> None:
        sql = "INSERT INTO cuts (name, note, created) VALUES (?, ?, ?)"
        self._db.execute(sql, (cut.name, self.redact(cut.note), cut.created or now()))
        self.put_cut_state(cut.name, cut.grading_version, whole=whole)
        self.put_judges(cut.name, cut.judges)

    def put_cut_state(self, cut: str, grading_version: int, *, whole: bool) -> None:
        row = {"cut": cut, "version": grading_version, "whole": whole}
        self._db.execute(f"REPLACE INTO cut_states VALUES ({_CUT}, :version, :whole)", row)

    def drop_unfinished_cut(self, cut: str) -> None:
        """Nobody has seen it, and the grades that it paid for stay."""
        for table, column in (("verdicts", "cut"), ("cut_judges", "cut"), ("cut_states", "cut"), ("cuts", "id")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} = {_CUT}", {"cut": cut})

    def copy_verdicts(self, source: str, cut: str, tasks: Iterable[str]) -> None:
        self._db.executemany(
            f"INSERT OR IGNORE INTO verdicts SELECT {_CUT}, a.id, v.outcome, v.verdict FROM attempts a JOIN verdicts v "
            "ON v.attempt = a.id AND v.cut = (SELECT id FROM cuts WHERE name = :source) WHERE a.task = :task",
            ({"source": source, "cut": cut, "task": task} for task in tasks),
        )

    def put_judges(self, cut: str, judges: Mapping[str, dict[str, Any]]) -> None:
        distinct = {id(spec): spec for spec in judges.values()}
        digests = {key: digest(spec) for key, spec in distinct.items()}
        specs = ((digests[key], _to_json(spec)) for key, spec in distinct.items())
        self._db.executemany("INSERT OR IGNORE INTO judges VALUES (?, ?)", specs)
        rows = ({"cut": cut, "task": task, "judge": digests[id(spec)]} for task, spec in judges.items())
        self._db.executemany(f"REPLACE INTO cut_judges VALUES ({_CUT}, :task, :judge)", rows)

    def add_verdict(self, cut: str, attempt: int, verdict: Verdict) -> None:
        row = {"cut": cut, "attempt": attempt, "outcome": verdict.outcome, "verdict": self._encode(verdict.to_dict())}
        self._write(self._db.execute, f"INSERT INTO verdicts VALUES ({_CUT}, :attempt, :outcome, :verdict)", row)

    def reopen(self, cut: str, attempt: int, keys: Iterable[str]) -> None:
        """Take back an n/a verdict, and set aside the n/a grades behind it, so that they are asked for again."""
        self._db.execute(f"DELETE FROM verdicts WHERE cut = {_CUT} AND attempt = :id", {"cut": cut, "id": attempt})
        sql = "UPDATE grades SET superseded = 1 WHERE (attempt, key, outcome) = (?, ?, 'n/a')"
        self._db.executemany(sql, ((attempt, key) for key in keys))

    # Grades, and what was paid.

    def add_grade(self, attempt: int, grade: Grade) -> None:
        verdict = grade.verdict
        row = (attempt, grade.key, grade.grader, grade.created or now(), grade.superseded, verdict.outcome)
        self._write(
            self._db.execute,
            "INSERT INTO grades SELECT NULL, ?1, ?2, count(*), ?3, ?4, ?5, ?6, ?7, ?8, ?9 "
            "FROM grades WHERE (attempt, key) = (?1, ?2)",
            (*row, verdict.model, _finite(verdict.cost), self._encode(verdict.to_dict())),
        )

    def grade(self, attempt: int, key: str) -> Verdict | None:
        sql = "SELECT verdict, superseded FROM grades WHERE (attempt, key) = (?, ?) ORDER BY retry DESC LIMIT 1"
        verdict, superseded = self._db.execute(sql, (attempt, key)).fetchone() or ("", True)
        return None if superseded else Verdict.from_dict(self._decode(verdict))

    def grades(self, key: Key) -> list[Grade]:
        rows = self._db.execute(
            "SELECT g.key, g.grader, g.verdict, g.created, g.superseded FROM attempts a JOIN grades g ON g.attempt = "
            "a.id WHERE (a.task, a.arm, a.trial, a.repair, a.retry) = (?, ?, ?, ?, ?) ORDER BY g.id",
            key,
        )
        return [Grade(k, grader, Verdict.from_dict(self._decode(v)), at, bool(old)) for k, grader, v, at, old in rows]

    def grading_costs(self) -> Iterator[tuple[str, float | None, str | None, Outcome]]:
        """Grader, cost, model and outcome of every grade."""
        return self._db.execute("SELECT grader, cost, model, outcome FROM grades")

    def add_charge(self, charge: Charge) -> None:
        self._write(self._db.execute, "INSERT INTO charges VALUES (NULL, ?, ?, ?)", charge)

    def charges(self) -> list[Charge]:
        rows = self._db.execute("SELECT payer, is_grader, cost FROM charges ORDER BY id")
        return [Charge(payer, bool(is_grader), cost) for payer, is_grader, cost in rows]

    # Answers.

    def add_answer(self, key: Key, answer: Answer, created: str) -> tuple[int, Answer]:
        """Store an answer. Returns its id, and the answer as stored, with any key erased."""
        files, answer = self.files.put(answer)
        data = answer_to_dict(answer)
        transcript = self._encode(data.pop("transcript")) if "transcript" in data else None
        body = _to_json(data)
        if self.redact(body) != body:
            kept: dict[str, Any] = {"changes": answer.changes, "starting_files": answer.starting_files}
            answer = replace(erased(json.loads(body), self.redact), transcript=json.loads(transcript or "null"), **kept)
            body = _to_json(answer_to_dict(replace(answer, transcript=None)))
        if files:
            body = _to_json(json.loads(body) | files)
        row = (*key, created, answer.na_reason, _finite(answer.cost), zlib.crc32(body.encode()), body, transcript)
        cursor = self._write(
            self._db.execute, "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid, answer

    def answer(self, attempt: int, *, transcript: bool = False) -> Answer:
        sql = f"SELECT checksum, answer, {'transcript' if transcript else 'NULL'} FROM attempts WHERE id = ?"
        return self._answer(*self._db.execute(sql, (attempt,)).fetchone())

    def has(self, key: Key) -> bool:
        sql = "SELECT 1 FROM attempts WHERE (task, arm, trial, repair, retry) = (?, ?, ?, ?, ?)"
        return self._db.execute(sql, key).fetchone() is not None

    def latest(self, cut: str, task: str, arm: str, trial: int, repair: bool) -> Latest | None:
        row = self._db.execute(
            f"SELECT a.id, a.retry, a.na_reason, v.outcome, json_extract(v.verdict, '$.reason') FROM {_GRADED} "
            "WHERE (a.task, a.arm, a.trial, a.repair) = (:task, :arm, :trial, :repair) ORDER BY a.retry DESC LIMIT 1",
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

    def ungraded(self, cut: str, *, na_too: bool = False) -> Iterator[Ungraded]:
        """Each attempt that the cut has no verdict on. Verdicts may be added meanwhile.

        `na_too` adds the answers that could have been graded, and on which a grader gave n/a.
        """
        failed = f"OR (v.outcome = 'n/a' AND a.na_reason IS NULL AND NOT {_SUPERSEDED})" if na_too else ""
        sql = (
            "SELECT a.id, a.created, a.checksum, a.answer, a.task, a.arm, a.trial, a.repair, a.retry "
            f"FROM {_GRADED} WHERE a.id > :after AND (v.attempt IS NULL {failed}) ORDER BY a.id LIMIT 256"
        )
        after = 0
        while rows := self._db.execute(sql, {"cut": cut, "after": after}).fetchall():
            for after, created, checksum, body, task, arm, trial, repair, retry in rows:
                yield Ungraded(after, Key(task, arm, trial, bool(repair), retry), self._answer(checksum, body), created)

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

    def last_trial(self) -> int:
        return self._db.execute("SELECT coalesce(max(trial), 0) FROM attempts").fetchone()[0]

    def missing(self) -> Iterator[tuple[str, str, int]]:
        """Task, arm and count of the planned attempts that have no answer."""
        return self._db.execute(
            "SELECT p.task, p.arm, p.trials - (SELECT count(*) FROM attempts a WHERE (a.task, a.arm) = (p.task, p.arm) "
            "AND a.trial <= p.trials AND NOT a.repair AND NOT a.retry) AS lacking FROM plan p WHERE lacking > 0"
        )

    def signatures(self) -> Iterator[tuple[object, ...]]:
        """For each attempt, what a copy of it shares and another attempt doesn't."""
        return self._db.execute(
            "SELECT task, arm, trial, created, json_extract(answer, '$.text'), json_extract(answer, '$.seconds') "
            "FROM attempts"
        )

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
        text = _to_json(data)
        return text if self.redact(text) == text else _to_json(self.redact.data(json.loads(text)))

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
        if files := data.pop("files", None):
            return self.files.restored(answer_from_dict(data), files)
        return answer_from_dict(data)


def _finite(cost: float | None) -> float | None:
    return None if cost is None or not math.isfinite(cost) else float(cost)
