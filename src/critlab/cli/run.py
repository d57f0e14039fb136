"""`critlab run`: run a suite, or resume it."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.output import json_option
from critlab.lab.printing import print_report
from critlab.lab.running import (
    RunSettings,
    effort_option,
    model_option,
    out_option,
    run_options,
    sandbox_options,
    trials_option,
)


@click.command()
@click.argument("suite_path", metavar="SUITE", type=click.Path(path_type=Path))
@out_option
@model_option
@effort_option
@trials_option
@click.option("--task", "task_ids", multiple=True, metavar="ID", help="Run only this task; may be repeated.")
@click.option("--repair", is_flag=True, help="Give each failed attempt one more, with its answer and the clue.")
@run_options
@sandbox_options
@json_option
def command(
    suite_path: Path,
    out: Path | None,
    model: str | None,
    effort: str | None,
    trials: int | None,
    task_ids: tuple[str, ...],
    repair: bool,
    settings: RunSettings,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Run SUITE, a folder with a suite.yaml or a lore-plugin tasks.json, and report it.

    Each answer is stored as it arrives, by default in runs/ under the suite's name. The same command resumes.
    """
    from critlab.suites.suite import Suite

    suite = Suite.load(suite_path, sandbox=sandbox, setup_network=setup_network)
    experiment = suite.experiment(model=model, effort=effort, trials=trials, tasks=task_ids)
    run = settings.run(experiment, out or suite.default_out, as_json=as_json, repair=repair)
    print_report([run], as_json=as_json)
    click.echo(f"\nStored in {run.path}.", err=True)
