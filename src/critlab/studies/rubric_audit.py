"""Tries rubrics on a run's real answers: which checks never vary, and which answers to read first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.judges.rubrics.audit.findings import Finding
from critlab.judges.rubrics.rubric import Rubric
from critlab.results.run import Run
from critlab.store.records import Attempt, Key
from critlab.studies.rubric_sources import Listed


@dataclass(frozen=True, slots=True)
class NearMiss:
    """An answer that one check alone failed. If a rubric is too narrow, this is where it shows."""

    attempt: Key
    check: CheckResult


@dataclass
class FieldRecord:
    """How one rubric fared on a run's answers."""

    rubric: Rubric
    graded: int = 0
    failures: Counter[str] = field(default_factory=Counter[str])
    near_misses: list[NearMiss] = field(default_factory=list[NearMiss])

    def add(self, attempt: Key, verdict: Verdict) -> None:
        failed = verdict.failed_checks
        self.graded += verdict.outcome != "n/a"
        self.failures.update(check.id for check in failed)
        if len(failed) == 1:
            self.near_misses.append(NearMiss(attempt, failed[0]))

    def findings(self) -> Iterator[Finding]:
        for check in self.rubric.checks if self.graded > 1 else ():
            if not self.failures[check.id]:
                message = f"All {self.graded:,} answers meet it: none makes the mistake, or the check misses it."
            elif self.failures[check.id] == self.graded:
                message = f"All {self.graded:,} answers fail it: read some, since it may ask for one wording of many."
            else:
                continue
            yield Finding(self.rubric.name, check.id, "never_varies", message)


def field_records(run: Run, rubrics: Sequence[Listed]) -> list[FieldRecord]:
    """Grade the run's answers with the rubrics as they are now, storing nothing. One record for each rubric."""
    records = [FieldRecord(listed.rubric) for listed in rubrics]
    by_task: defaultdict[str, list[FieldRecord]] = defaultdict(list)
    for listed, record in zip(rubrics, records, strict=True):
        for task in listed.tasks or _tasks_graded_by(run, listed.rubric):
            by_task[task].append(record)
    if not any(task.id in by_task for task in run.tasks):
        raise InputError(f"None of these tasks is in {run.label}, whose first is {run.tasks[0].id!r}.")
    submission_of = submissions(run)
    expected = {task: each.expected_output for each in rubrics for task in each.tasks}
    for attempt in run.attempts():
        submission = submission_of(attempt)
        if (mended := expected.get(attempt.task)) is not None:
            submission = replace(submission, expected_output=mended)
        for record in by_task[attempt.task]:
            record.add(attempt.key, grade(record.rubric, submission))
    return records


def submissions(run: Run) -> Callable[[Attempt], Submission]:
    """Gives each of the run's attempts as a grader gets it."""
    tasks = {task.id: task for task in run.tasks}

    def submission_of(attempt: Attempt) -> Submission:
        task = tasks[attempt.task]
        expected = task.expected_output
        return Submission(answer=attempt.answer, prompt=task.prompt, data=task.data, expected_output=expected)

    return submission_of


def _tasks_graded_by(run: Run, rubric: Rubric) -> list[str]:
    """The tasks whose judge has the rubric's name; if none has, all of them."""
    named = [task for task, spec in run.cut().judges.items() if spec.get("judge", {}).get("name") == rubric.name]
    return named or [task.id for task in run.tasks]
