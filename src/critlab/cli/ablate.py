"""`critlab ablate`: find which sections of the guidance matter."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.output import json_option, print_json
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
@click.option("--section", "sections", multiple=True, metavar="ID", help="Test only this section; may be repeated.")
@click.option("--all-tasks", is_flag=True, help="Run every task without each section, to catch interactions.")
@click.option("--arm", metavar="NAME", help="The arm to ablate, if several have guidance.")
@run_options
@sandbox_options
@json_option
def command(
    suite_path: Path,
    out: Path | None,
    model: str | None,
    effort: str | None,
    trials: int | None,
    sections: tuple[str, ...],
    all_tasks: bool,
    arm: str | None,
    settings: RunSettings,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Take one section of SUITE's guidance out at a time, and run the tasks that concern it.

    Give --out the folder of the suite's run, and its answers are reused. The same command resumes.
    """
    from critlab.reports import ablation as report
    from critlab.reports.terminal import show
    from critlab.studies.ablation import Ablation
    from critlab.suites.suite import Suite

    suite = Suite.load(suite_path, sandbox=sandbox, setup_network=setup_network)
    out = out or suite.default_out
    experiment = suite.experiment(model=model, effort=effort, trials=trials)
    ablation = Ablation.of(experiment, arm=arm, sections=sections, all_tasks=all_tasks)
    plan = ablation.plan(out, retry_na=settings.retry_na)
    if settings.dry_run and as_json:
        print_json(report.plan_json(ablation, plan))
    else:
        show(report.plan_blocks(ablation, plan), stderr=not settings.dry_run)
    if settings.dry_run:
        return

    ablation.reuse(out)
    run = settings.run(ablation.experiment, ablation.folder(out), show_plan=False)
    results = ablation.results(run)
    if as_json:
        print_json(report.as_json(ablation, results, run))
    else:
        show(report.blocks(ablation, results, run))
    click.echo(f"\nStored in {run.path}.", err=True)
