"""`critlab ablate`: find which sections or rules of the guidance matter."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.cli.suite_options import ChosenSuite, suite_options
from critlab.lab.options import fraction
from critlab.lab.output import print_json
from critlab.lab.running import RunSettings, out_option, trials_option, with_progress


@click.command()
@out_option
@trials_option
@click.option("--rules", is_flag=True, help="Test single bullets and paragraphs, and not whole sections.")
@click.option("--screen", is_flag=True, help="Test them all at once, with a random half in each attempt.")
@click.option("--section", "sections", multiple=True, metavar="ID", help="Test only this part. Can be repeated.")
@click.option("--all-tasks", is_flag=True, help="Measure each part on every task, and not only on those that name it.")
@click.option(
    "--margin",
    default="0.1",
    metavar="RATE",
    show_default=True,
    callback=fraction,
    help='The effect that has to be ruled out for "no effect shown".',
)
@click.option("--arm", metavar="NAME", help="The arm to ablate, if several have guidance.")
@suite_options
def command(
    chosen: ChosenSuite,
    out: Path | None,
    trials: int | None,
    rules: bool,
    screen: bool,
    sections: tuple[str, ...],
    all_tasks: bool,
    margin: float,
    arm: str | None,
    settings: RunSettings,
    as_json: bool,
) -> None:
    """Find which parts of SUITE's guidance matter, by running its tasks without them.

    Give --out the folder of the suite's run, before or after it: the two share their answers, and its report gains the
    result. The same command resumes. With --screen, the trials are a multiple of 4, by default up to 20.
    """
    from critlab.reports import ablation as report, run as run_report
    from critlab.reports.shortening import plans
    from critlab.reports.terminal import show
    from critlab.results.summary import summarise
    from critlab.studies.ablation.design import Ablation
    from critlab.studies.ablation.folders import folder_for

    suite, experiment = chosen.load(trials)
    ablation = Ablation.of(
        experiment, arm=arm, sections=sections, all_tasks=all_tasks, rules=rules, screen=screen, margin=margin
    )
    if screen and trials is None:
        ablation = ablation.with_enough_trials()
    # The suite's usual folder is left free for `critlab run`.
    apart, out = out is None and (rules or screen), out or suite.default_out
    folder = out / ablation.design.folder_name if apart else folder_for(ablation.design, out)
    ablation = ablation.beside(out, folder)
    plan = ablation.plan(folder, retry_na=settings.retry_na)
    if settings.dry_run and as_json:
        print_json(plans.ablation_json(ablation, plan))
    else:
        show(plans.of_ablation(ablation, plan, listed=settings.dry_run), stderr=not settings.dry_run)
    if settings.dry_run:
        return

    with with_progress(settings, folder) as options:
        run = ablation.experiment.run_sync(folder, **options)
    if as_json:
        rest = {"trials": ablation.experiment.trials, "warnings": summarise([run]).warnings, "limits": run.about.limits}
        print_json(report.as_json(run, None) | rest)
    else:
        show(run_report.blocks([run]))
    click.echo(f"\nStored in {run.path}. `critlab report` with --html marks your file with these verdicts.", err=True)
