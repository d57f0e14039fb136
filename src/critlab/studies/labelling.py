"""Turns a stored answer into a labelled example, in the file where its rubric is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from critlab.analysis.rules import as_written
from critlab.core.submission import Submission
from critlab.errors import InputError
from critlab.files import editing
from critlab.files.documents import Document
from critlab.judges.rubrics.attempts import Unknown
from critlab.judges.rubrics.examples import Example
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.rubrics.rubric_file import shipped_rubrics
from critlab.judges.rubrics.selftest import misgrading
from critlab.results.run import Run
from critlab.store.records import Attempt
from critlab.studies.rubric_sources import sources
from critlab.suites.suite import Location

Label = Literal["good", "bad"]


class Labelled(NamedTuple):
    path: Path
    in_suite: bool
    added: bool
    """False if the file had the example already."""
    misgrading: str | None
    """How the rubric, as it stands, gets the example wrong."""


def find_attempt(run: Run, task: str, arm: str, trial: int, *, repair: bool) -> Attempt:
    for what, name, known in (("task", task, [t.id for t in run.tasks]), ("arm", arm, [a.name for a in run.arms])):
        if name not in known:
            raise InputError(f"{run.label} has no {what} {name!r}. Its {what}s are {', '.join(known[:30])}.")
    for attempt in run.attempts():
        if (attempt.task, attempt.arm, attempt.trial, attempt.repair) == (task, arm, trial, repair):
            return attempt
    raise InputError(f"{run.label} has no {'repair of ' * repair}trial {trial} for {task} in the arm {arm}.")


def add_example(target: str, task: str, label: Label, attempt: Submission, fails: Sequence[str], note: str) -> Labelled:
    """Write the attempt as an example into a rubric's file, or into the suite that holds `task`."""
    rubric, location, in_suite = _destination(target, task)
    in_verdicts = {as_written(check.id): check.id for check in rubric.checks}
    fails = [in_verdicts.get(name, name) for name in fails]
    try:
        example = replace(Example.of(attempt, [rubric.aim(check) for check in rubric.checks]), fails=fails, note=note)
    except Unknown as unknown:
        raise InputError(f"The rubric can't grade this answer, so it can't be an example: {unknown}") from None
    replace(rubric, **{label: [example]})  # Refuses a `fails` that names no check, before the file is touched.
    problem = misgrading(example, label, rubric.grade_example(example))
    for other in ("good", "bad"):
        if any(_same_answer(known, example) for known in rubric.examples(other)):
            if other != label:
                raise InputError(f"{location.path} has this answer as a {other} example. Remove it there first.")
            return Labelled(location.path, in_suite, False, problem)
    written = replace(example, fails=list(map(as_written, fails))).to_json()
    entry = {"text": written} if isinstance(written, str) else dict(reversed(written.items()))
    editing.save(editing.with_item(Document.read(location.path), (*location.place, "examples", label), entry))
    return Labelled(location.path, in_suite, True, problem)


def _same_answer(known: Example, new: Example) -> bool:
    expected = None if new.expected_output is None else known.expected_output
    known = replace(known, text=known.text.strip(), fails=new.fails, note=new.note, expected_output=expected)
    return known == replace(new, text=new.text.strip())


def _destination(target: str, task: str) -> tuple[Rubric, Location, bool]:
    if target in (ready := shipped_rubrics()):
        raise InputError(f"{target} is a shipped rubric. Copy {ready[target]} into your project, and name the copy.")
    source, *others = sources(target)
    if others:
        raise InputError(f"{target} holds several rubrics or suites: name the file of one.")
    if source.suite is None:
        return source.rubrics[0].rubric, Location(source.path, ()), False
    rubric = next((listed.rubric for listed in source.rubrics if task in listed.tasks), None)
    if rubric is None:
        raise InputError(f"{source.path} has no task {task!r}. Name the suite that the run was made from.")
    if task not in source.suite.examples_at:
        raise InputError(
            f"{source.path} is in lore-plugin's format, which has room for one good and one bad example a task. "
            "Write the task into a critlab suite, or its patterns into a rubric file with `dialect: javascript`."
        )
    return rubric, source.suite.examples_at[task], True
