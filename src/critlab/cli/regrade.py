"""`critlab regrade`: grade a run's stored answers again, as a new cut."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.errors import InputError
from critlab.lab.output import json_option, print_json
from critlab.lab.printing import print_flips


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--name", required=True, metavar="CUT", help="The new cut's name.")
@click.option("--suite", "suite_path", type=click.Path(path_type=Path), help="Take each task's rubric from this suite.")
@click.option("--rubric", metavar="RUBRIC", help="Grade every task with this one rubric, a name or a file.")
@click.option("--note", default="", help="Why this cut was made.")
@json_option
def command(path: Path, name: str, suite_path: Path | None, rubric: str | None, note: str, as_json: bool) -> None:
    """Grade every answer of RUN again, in every arm, and list the verdicts that flip.

    It calls no model and overwrites nothing. With no --suite or --rubric it uses the judges that the run stores.
    """
    from critlab import Rubric, Run, Task
    from critlab.reports import run_json
    from critlab.suites.suite import Suite

    if suite_path and rubric:
        raise click.UsageError("Give --suite or --rubric, not both.")
    run = Run.open(path)
    if run.export_copy:
        raise InputError(f"{path} is an export, which keeps no new cut. First: critlab import {path} --out RUN")
    before = run.cut().name
    tasks = Suite.load(suite_path).tasks if suite_path else []
    if rubric:
        judge = Rubric.load(rubric)
        tasks = [Task(task.id, task.prompt or task.id, judge) for task in run.tasks]
    flips = run.regrade(tasks, name=name, note=note)
    if as_json:
        print_json({"flips": [run_json.flip_json(flip) for flip in flips], **run_json.as_json([run])})
    else:
        print_flips(run, flips, before, name)
