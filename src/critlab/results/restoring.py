"""Writes a whole run at once, from answers that already exist."""

from __future__ import annotations

import shutil
import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.grading import cuts
from critlab.grading.panel import Panel
from critlab.store.database import FILE_NAME
from critlab.store.records import About, ArmRecord, Attempt, Charge, Cut, Grade, Stop, TaskRecord, now
from critlab.store.store import Store
from critlab.version import VERSION

MANIFEST = "run.json"
"""The file that marks a folder as an export."""


class Recorded(NamedTuple):
    """An attempt, and the verdicts that came with it, by cut. The attempt's own `verdict` is not read."""

    attempt: Attempt
    verdicts: Mapping[str, Verdict]
    grades: Sequence[Grade] = ()


def stamped(about: About) -> About:
    """A new run's record, with its date, its id and this release. One that has a date keeps its identity."""
    known = about.id or ("" if about.created else uuid.uuid4().hex)
    return replace(about, created=about.created or now(), critlab_version=about.critlab_version or VERSION, id=known)


def restore_run(
    out: Path,
    about: About,
    tasks: Sequence[TaskRecord],
    arms: Sequence[ArmRecord],
    run_cuts: Sequence[Cut],
    attempts: Iterable[Recorded],
    *,
    plan: Iterable[tuple[str, str, int]] = (),
    panels: Mapping[str, Mapping[str, Panel]] | None = None,
    charges: Iterable[Charge] = (),
    stops: Iterable[Stop] = (),
) -> None:
    """Write a whole run, or nothing. `panels`, by cut and task, grade what comes with no verdict."""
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
            for attempt, verdicts, grades in attempts:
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
                for grade in grades:
                    store.add_grade(stored, grade)
                count += 1
            if not count:
                raise InputError("The source holds no answers, so there is nothing to import.")
            for charge in charges:
                store.add_charge(charge)
            for stop in stops:
                store.add_stop(stop)
            store.commit()  # A grader reads an answer's starting files over a connection of its own.
            for name, by_task in (panels or {}).items():
                if by_task and next(cuts.grade_for_free(store, name, by_task, call_judges=True), None):
                    raise InputError(
                        "An import spends nothing, so it can't ask a critic or another slow grader. Import without it, "
                        "and then use `critlab regrade --assess`."
                    )
        out.mkdir(exist_ok=True)
        shutil.move(Path(staging) / FILE_NAME, out / FILE_NAME)
