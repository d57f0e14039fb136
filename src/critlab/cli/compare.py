"""`critlab compare`: compare a new run with a base run."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.options import fraction, html_option, junit_option, markdown_option
from critlab.lab.output import GATE_FAILED, INCOMPLETE, json_option, print_json, print_text


@click.command()
@click.argument("base", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option(
    "--margin",
    metavar="FRACTION",
    callback=fraction,
    help="The drop in pass rate that you can accept, such as 0.03 for 3 points. It sets the exit code.",
)
@click.option("--arm", metavar="ARM", help="Compare only this arm (variant).  [default: every arm that both runs have]")
@click.option("--base-arm", metavar="ARM", help="The name of that arm in BASE, if it differs.")
@click.option("--shared-tasks", is_flag=True, help="Ignore tasks that NEW lacks, instead of counting them as ungraded.")
@json_option
@markdown_option
@html_option
@junit_option
def command(
    base: Path,
    new: Path,
    margin: float | None,
    arm: str | None,
    base_arm: str | None,
    shared_tasks: bool,
    as_json: bool,
    markdown: bool,
    html: Path | None,
    junit: Path | None,
) -> None:
    """Compare the run NEW with the run BASE, task by task. Each is a run's folder or an export.

    With --margin, the exit code is 0 if any drop in pass rate is shown to be smaller than the margin, 1 if the drop is
    shown to be larger, and 3 if the runs can't tell.

    The JUnit file has a case for the gate and one for each task. A task that dropped by 50 points or more is a failure
    there, unless the gate passed.
    """
    from critlab.reports.decisions import versus
    from critlab.reports.decisions.junit import of_comparison, write_junit
    from critlab.reports.markdown import to_markdown
    from critlab.reports.terminal import show
    from critlab.results.versus import compare

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    found = compare(base, new, margin=margin, arm=arm, base_arm=base_arm, shared_tasks=shared_tasks)
    if as_json:
        print_json(versus.as_json(found))
    elif markdown:
        print_text(to_markdown(versus.blocks(found)))
    else:
        show(versus.blocks(found))
    if junit:
        write_junit(junit, of_comparison(found))
    if html:
        from critlab.reports.html.page import write_comparison

        write_comparison(html, found)
    if found.gate in ("worse", "undecided"):
        raise SystemExit(GATE_FAILED if found.gate == "worse" else INCOMPLETE)
