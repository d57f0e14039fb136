"""Grading stored answers, and keeping the judges that did it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.judges.exact_read import ExactRead
from critlab.judges.rubrics.rubric import Rubric
from critlab.store.records import Attempt, Cut
from critlab.store.store import Store


@dataclass(frozen=True)
class Flip:
    """An answer on which two cuts disagree."""

    task: str
    arm: str
    trial: int
    repair: bool
    before: Verdict
    after: Verdict

    @property
    def why(self) -> str:
        if self.after.outcome == "n/a":
            return f"now n/a: {self.after.detail or self.after.reason}"
        if self.after.outcome == "fail":
            return f"now fails {_grounds(self.after)}"
        return f"no longer fails {_grounds(self.before)}" if self.before.outcome == "fail" else "can now be graded"


def _grounds(verdict: Verdict) -> str:
    return "; ".join(check.describe() for check in verdict.failed_checks) or f"({verdict.detail or verdict.reason})"


def flips(before: Iterable[Attempt], after: Iterable[Attempt]) -> list[Flip]:
    """The differing outcomes of two cuts of the same answers."""
    return [
        Flip(new.task, new.arm, new.trial, new.repair, old.verdict, new.verdict)
        for old, new in zip(before, after, strict=True)
        if old.verdict is not None and new.verdict is not None and old.verdict.outcome != new.verdict.outcome
    ]


def grade_ungraded(store: Store, cut: str, judges: Mapping[str, Judge]) -> None:
    for attempt, task, answer in store.ungraded(cut):
        if task in judges:
            store.add_verdict(cut, attempt, grade(judges[task], Submission(answer=answer)))


def self_test(tasks: Iterable[Task]) -> list[str]:
    """Refuse a rubric that can't tell its own examples apart. Returns the ids of the tasks whose rubric has none."""
    untested: list[str] = []
    tested: set[int] = set()
    for task in tasks:
        if not isinstance(task.judge, Rubric) or id(task.judge) in tested:
            continue
        if not (task.judge.good or task.judge.bad):
            untested.append(task.id)
            continue
        tested.add(id(task.judge))
        if not (result := task.judge.selftest()).passed:
            problems = "".join(f"\n- {problem}" for problem in result.problems)
            raise InputError(f"The rubric of task {task.id!r} fails its self-test; mend it or its examples:{problems}")
    return untested


def specs_of(judges: Mapping[str, Judge]) -> dict[str, dict[str, Any]]:
    """What a cut keeps of each task's judge. Tasks that share a judge share its record."""
    distinct = {id(judge): judge for judge in judges.values()}
    specs = {key: _spec(judge) for key, judge in distinct.items()}
    return {task: specs[id(judge)] for task, judge in judges.items()}


def _spec(judge: Judge) -> dict[str, Any]:
    if isinstance(judge, Rubric):
        return {"kind": "rubric" if judge.storable else "python_rubric", "judge": judge.to_dict()}
    if isinstance(judge, ExactRead):
        return {"kind": "exact_read", "judge": judge.to_dict()}
    return {"kind": "custom", "name": type(judge).__qualname__, "version": getattr(judge, "version", None)}


def stored_judges(cut: Cut) -> dict[str, Judge]:
    """By task, those of a cut's judges that were stored whole."""
    distinct = {id(spec): spec for spec in cut.judges.values() if spec["kind"] in ("rubric", "exact_read")}
    judges = {
        key: (Rubric if spec["kind"] == "rubric" else ExactRead).from_dict(spec["judge"])
        for key, spec in distinct.items()
    }
    return {task: judges[id(spec)] for task, spec in cut.judges.items() if id(spec) in judges}
