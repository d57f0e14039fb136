"""Makes a run from answers that were produced elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from critlab.core.grading import ungradable
from critlab.grading.panel import GRADING_VERSION, panels_for, specs_of
from critlab.judges.adapter import AnyGrader
from critlab.results.export_reader import restore_export
from critlab.results.restoring import Recorded, restore_run
from critlab.results.run import Run
from critlab.store.records import About, ArmRecord, Attempt, Cut, TaskRecord

RECORDED_CUT = "recorded"
OUR_CUT = "critlab"


def write_run(
    out: Path,
    about: About,
    tasks: Sequence[TaskRecord],
    arms: Sequence[ArmRecord],
    attempts: Iterable[Attempt],
    *,
    recorded_by: str | None = None,
    judges: Mapping[str, AnyGrader] | None = None,
) -> Run:
    """Store another tool's answers as a new run.

    With `recorded_by` (that tool's name), the attempts' own verdicts become the cut `recorded`; an answer that can't
    be graded is n/a there, whatever the tool made of it. With `judges` (by task id), ours become the cut `critlab`.
    """
    given: list[Cut] = []
    if recorded_by or not judges:
        spec: dict[str, Any] = {"kind": "recorded", "name": recorded_by}
        note = f"The verdicts as {recorded_by} recorded them." if recorded_by else "The source holds no verdicts."
        given.append(Cut(RECORDED_CUT, note, judges={task.id: spec for task in tasks}))
    expected = {task.id: task.expected_output for task in tasks}
    panels = panels_for((task, judge, expected.get(task)) for task, judge in (judges or {}).items())
    if judges:
        given.append(Cut(OUR_CUT, "Graded by critlab from the raw answers.", "", specs_of(panels), GRADING_VERSION))

    def with_verdicts(attempt: Attempt) -> Recorded:
        if (theirs := ungradable(attempt.answer)) is None:
            theirs = attempt.verdict
        return Recorded(attempt, {RECORDED_CUT: theirs} if theirs is not None and given[0].name == RECORDED_CUT else {})

    restore_run(out, about, tasks, arms, given, map(with_verdicts, attempts), panels={OUR_CUT: panels})
    return Run.open(out)


def import_export(folder: Path, out: Path) -> Run:
    restore_export(folder, out)
    return Run.open(out)
