"""`critlab improve`: find a shorter guidance file, and prove it on held-out tasks."""

from __future__ import annotations

import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.cli.suite_options import ChosenSuite, suite_options
from critlab.lab.options import fraction
from critlab.lab.output import GATE_FAILED, INCOMPLETE, print_json
from critlab.lab.running import RunSettings, with_progress

if TYPE_CHECKING:
    from critlab.studies.improvement.result import ImprovementResult
    from critlab.studies.improvement.search import Decision


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the patch and the answers. Give it again to resume.  [default: runs/NAME-shorter]",
)
@click.option(
    "--margin",
    default="0.05",
    metavar="RATE",
    show_default=True,
    callback=fraction,
    help="The fall in pass rate that the proof must rule out.",
)
@click.option("-n", "--trials", type=click.IntRange(1), help="Attempts at each held-out task, with each version.")
@click.option(
    "--attempts-per-rule",
    type=click.IntRange(10),
    default=80,
    show_default=True,
    help="The most attempts that the search makes without any one rule.",
)
@click.option("--arm", metavar="NAME", help="Whose guidance to shorten, if several arms have some.")
@suite_options
def command(
    chosen: ChosenSuite,
    out: Path | None,
    margin: float,
    trials: int | None,
    attempts_per_rule: int,
    arm: str | None,
    settings: RunSettings,
    as_json: bool,
) -> None:
    """Find the rules that SUITE's guidance can do without, and write a patch that takes them out.

    Half of the tasks choose the rules, and the other half test the shorter file once. Your file is never edited.
    Exits with 0 if it is proved no worse, 1 if it is worse or no rule can go, and 3 if that is undecided.
    """
    from critlab.errors import InputError
    from critlab.reports import run as run_report
    from critlab.reports.document import Paragraph
    from critlab.reports.shortening import improvement as report, plans
    from critlab.reports.terminal import show
    from critlab.studies.improvement.improvement import Improvement

    def tell(decision: Decision) -> None:
        show([Paragraph(f"{decision.fate} {decision.rule.id}: {decision.why}", "quiet")], stderr=True)

    suite, experiment = chosen.load(trials)
    out = out or Path(f"{suite.default_out}-shorter")
    improvement = Improvement(
        experiment,
        margin=margin,
        arm=arm,
        attempts_per_rule=attempts_per_rule,
        history=suite.path.parent,
        on_decision=tell,
    )
    plan = improvement.plan(out, retry_na=settings.retry_na)
    if settings.dry_run and as_json:
        print_json(asdict(plan))
    else:
        show(plans.of_improvement(improvement, plan), stderr=not settings.dry_run)
    if plan.problem:
        raise InputError(plan.problem)
    if settings.dry_run:
        return

    with with_progress(settings, out) as options:
        result = improvement.run_sync(out, **options)
    if as_json:
        print_json(report.result_json(result) | {"run": str(out), "patch": result.patch and str(result.patch)})
    else:
        show(run_report.blocks([result.run]) if result.run else [*report.conclusion(result), *report.decisions(result)])
    show([Paragraph(f"\n{_next_step(result, out)}")], stderr=True)
    if not result.proved:
        raise SystemExit(INCOMPLETE if result.run and result.gate == "undecided" else GATE_FAILED)


def _next_step(result: ImprovementResult, out: Path) -> str:
    if result.patch is None:
        return f"The search's answers are in {out}."
    if not result.proved:
        return f"What was tried is in {result.patch}."
    if result.patch_root in (None, Path.cwd().resolve()):
        return f"To use it: git apply {shlex.quote(os.path.relpath(result.patch))}"
    return f"To use it: {shlex.join(['git', '-C', str(result.patch_root), 'apply', str(result.patch.resolve())])}"
