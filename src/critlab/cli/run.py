"""`critlab run`: run a suite, or resume it."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from critlab.cli.suite_options import ChosenSuite, suite_options
from critlab.lab.options import fraction
from critlab.lab.printing import print_report
from critlab.lab.running import RunSettings, out_option, trials_option


@click.command()
@out_option
@trials_option
@click.option("--task", "task_ids", multiple=True, metavar="ID", help="Run only this task. Can be repeated.")
@click.option(
    "--repair", is_flag=True, help="Give each failed attempt a second try that sees its answer and the task's `clue`."
)
@click.option(
    "--until-settled", is_flag=True, help="Stop as soon as the result is clear. --trials is then the maximum."
)
@click.option(
    "--margin",
    metavar="FRACTION",
    callback=fraction,
    help="With --until-settled: a difference in pass rate that is too small to matter.  [default: 0.03]",
)
@suite_options
def command(
    chosen: ChosenSuite,
    out: Path | None,
    trials: int | None,
    task_ids: tuple[str, ...],
    repair: bool,
    until_settled: bool,
    margin: float | None,
    settings: RunSettings,
    as_json: bool,
) -> None:
    """Run every task of SUITE on every arm (the variants that it compares), and show the results.

    SUITE is a folder with a suite.yaml, or with a lore-plugin tasks.json. Each answer is stored as it arrives, by
    default in runs/ under the suite's name. If the run stops, repeat the command to resume it.
    """
    from critlab.stats.stopping import Settled
    from critlab.studies.ablation.folders import make_way, sharing

    if margin is not None and not until_settled:
        raise click.UsageError("--margin goes with --until-settled.")
    until = None if not until_settled else Settled() if margin is None else Settled(margin)
    suite, experiment = chosen.load(trials, task_ids)
    out = out or suite.default_out
    if not settings.dry_run:
        make_way(experiment, out)
    run = settings.run(sharing(experiment, out, out), out, as_json=as_json, repair=repair, until=until)
    print_report([run], as_json=as_json)
    click.echo(f"\nStored in {run.path}.", err=True)
    if sys.argv[1:2] == ["run"] and any(tally.na for tasks in run.grid().values() for tally in tasks.values()):
        again = [word for word in sys.argv[1:] if word != "--retry-na"]
        click.echo(f"To retry the n/a answers: {shlex.join(['critlab', *again, '--retry-na'])}", err=True)
