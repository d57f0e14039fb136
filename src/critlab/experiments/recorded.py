"""Makes a run from answers that were produced elsewhere."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from critlab.errors import InputError
from critlab.experiments import cuts
from critlab.experiments.database import FILE_NAME
from critlab.experiments.records import About, ArmRecord, Attempt, Cut, TaskRecord, now
from critlab.experiments.run import Run
from critlab.experiments.store import Store
from critlab.judges.verdict import Judge, Verdict
from critlab.version import VERSION

RECORDED_CUT = "recorded"
OUR_CUT = "critlab"


class Recorded(NamedTuple):
    """An attempt, and the verdicts that came with it, by cut. The attempt's own `verdict` is not read."""

    attempt: Attempt
    verdicts: Mapping[str, Verdict]


def stamped(about: About) -> About:
    return replace(about, created=about.created or now(), critlab_version=about.critlab_version or VERSION)


def write_run(
    out: Path,
    about: About,
    tasks: Sequence[TaskRecord],
    arms: Sequence[ArmRecord],
    attempts: Iterable[Attempt],
    *,
    recorded_by: str | None = None,
    judges: Mapping[str, Judge] | None = None,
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
    if judges:
        given.append(Cut(OUR_CUT, "Graded by critlab from the raw answers.", judges=cuts.specs_of(judges)))

    def with_verdicts(attempt: Attempt) -> Recorded:
        reason = attempt.answer.na_reason
        theirs = Verdict("n/a", reason, detail=attempt.answer.error) if reason else attempt.verdict
        return Recorded(attempt, {RECORDED_CUT: theirs} if theirs is not None and given[0].name == RECORDED_CUT else {})

    return restore_run(out, about, tasks, arms, given, map(with_verdicts, attempts), judges={OUR_CUT: judges or {}})


def restore_run(
    out: Path,
    about: About,
    tasks: Sequence[TaskRecord],
    arms: Sequence[ArmRecord],
    run_cuts: Sequence[Cut],
    attempts: Iterable[Recorded],
    *,
    plan: Iterable[tuple[str, str, int]] = (),
    judges: Mapping[str, Mapping[str, Judge]] | None = None,
) -> Run:
    """Write a whole run, or nothing. `judges`, by cut and task, grade what comes with no verdict."""
    if (out / FILE_NAME).exists() or out.is_file():
        raise InputError(f"{out} is taken, and an import never mixes with other answers: choose another folder.")
    task_ids, arm_names = {task.id for task in tasks}, {arm.name for arm in arms}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".importing-") as staging:
        with Store.writing(Path(staging)) as store:
            store.put_about(stamped(about))
            store.put_tasks(tasks)
            store.put_arms(arms)
            store.put_plan(plan)
            for cut in run_cuts:
                store.add_cut(cut)
            count = 0
            for attempt, verdicts in attempts:
                place = f"task {attempt.task!r}, arm {attempt.arm!r}, trial {attempt.trial}"
                if attempt.task not in task_ids or attempt.arm not in arm_names:
                    raise InputError(
                        f"An answer is for {place}, which the source doesn't define: add it, or remove it."
                    )
                if store.has(attempt.key):
                    raise InputError(f"Two answers are for {place}: give each trial its own number.")
                stored, _ = store.add_answer(attempt.key, attempt.answer, attempt.created)
                for name, verdict in verdicts.items():
                    store.add_verdict(name, stored, verdict)
                count += 1
            if not count:
                raise InputError("The source holds no answers, so there is nothing to import.")
            for name, by_task in (judges or {}).items():
                if by_task:
                    cuts.grade_ungraded(store, name, by_task)
        out.mkdir(exist_ok=True)
        shutil.move(Path(staging) / FILE_NAME, out / FILE_NAME)
    return Run.open(out)
