"""`critlab regrade`: grade a run's stored answers again, as a new cut."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.errors import InputError
from critlab.lab.output import json_option, print_json
from critlab.lab.printing import print_flips
from critlab.lab.running import sandbox_options


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--name", required=True, metavar="CUT", help="A name for the new set of grades.")
@click.option("--suite", "suite_path", type=click.Path(path_type=Path), help="Take each task's rubric from this suite.")
@click.option("--rubric", metavar="RUBRIC", help="Grade every task with this rubric (a built-in name or a file).")
@click.option("--note", default="", help="Why you regraded, to keep with the new grades.")
@click.option(
    "--assess", is_flag=True, help="Also run the suite's test commands and model graders, which may cost money."
)
@click.option(
    "--max-cost", type=click.FloatRange(0), metavar="USD", help="With --assess: the most that those graders may spend."
)
@click.option("--retry-na", is_flag=True, help="With --assess: ask again where a grader gave no verdict.")
@sandbox_options
@json_option
def command(
    path: Path,
    name: str,
    suite_path: Path | None,
    rubric: str | None,
    note: str,
    assess: bool,
    max_cost: float | None,
    retry_na: bool,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Grade every stored answer of RUN again, and list the verdicts that change.

    The new grades are saved under a name, as a "cut", and the earlier ones are kept. No model is called unless you pass
    --assess. Without --suite or --rubric, the graders stored in the run are used.
    """
    import asyncio

    import critlab
    from critlab import Rubric, Run, Task
    from critlab.lab.running import resumable
    from critlab.reports import run_json
    from critlab.reports.progress import showing_progress
    from critlab.store.records import TaskRecord
    from critlab.suites.suite import Suite

    if suite_path and rubric:
        raise click.UsageError("Give --suite or --rubric, not both.")
    if (assess and not suite_path) or (not assess and (retry_na or max_cost is not None)):
        raise click.UsageError("--assess runs the graders of a --suite; --max-cost and --retry-na go with it.")
    run = Run.open(path)
    if run.export_copy:
        raise InputError(f"{path} is an export, which keeps no new cut. First: critlab import {path} --out RUN")
    before = run.cut().name
    tasks = Suite.load(suite_path, sandbox=sandbox, setup_network=setup_network).tasks if suite_path else []
    if rubric:
        judge, specs = Rubric.load(rubric), run.cut().judges

        def expected(task: TaskRecord) -> object:
            return specs.get(task.id, {}).get("expected_output", task.expected_output)

        tasks = [Task(task.id, task.prompt or task.id, judge, expected_output=expected(task)) for task in run.tasks]
    if assess:
        with showing_progress() as display, resumable(path):
            paying = critlab.assess(
                run, tasks, name=name, note=note, max_cost=max_cost, retry_na=retry_na, on_progress=display
            )
            flips = asyncio.run(paying)
    else:
        flips = run.regrade(tasks, name=name, note=note)
    if as_json:
        print_json({"flips": [run_json.flip_json(flip) for flip in flips], **run_json.as_json([run])})
    else:
        print_flips(run, flips, before, name)
