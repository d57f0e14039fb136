"""`critlab report`: report one run or several."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.lab.options import fraction, html_option, junit_option, markdown_option
from critlab.lab.output import GATE_FAILED, INCOMPLETE, json_option
from critlab.lab.printing import print_report as print_report, print_summary  # Copied labs import it from here.

if TYPE_CHECKING:
    from critlab.analysis.metrics import Metric


@click.command()
@click.argument("paths", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--cut", metavar="NAME", help="The set of grades to show, if the run was regraded.  [default: the one last used]"
)
@click.option(
    "--baseline", metavar="ARM", help="The arm (variant) that the others are compared with.  [default: the run's own]"
)
@click.option("--current", is_flag=True, help="Leave out the tasks and arms that are no longer in the experiment.")
@click.option(
    "--by",
    multiple=True,
    metavar="TAG",
    help="Break the results down by a task tag, or by `check` for each rubric check. Can be repeated.",
)
@click.option(
    "--metric",
    type=click.Choice(["score", "cost", "tokens", "seconds"]),
    help="Put the comparison of this measure first, and include it in --by.",
)
@click.option(
    "--labels",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Correct the pass rates for the grader's mistakes, using your labels from `critlab label RUN --sample 50`.",
)
@json_option
@markdown_option
@html_option
@junit_option
@click.option(
    "--fail-under",
    metavar="RATE",
    callback=fraction,
    help="Exit with 1 if the only arm, or any but the baseline, has a lower pass rate than this. "
    "Exit with 3 if that depends on ungraded or missing attempts.",
)
def command(
    paths: tuple[Path, ...],
    cut: str | None,
    baseline: str | None,
    current: bool,
    by: tuple[str, ...],
    metric: Metric | None,
    labels: Path | None,
    as_json: bool,
    markdown: bool,
    html: Path | None,
    junit: Path | None,
    fail_under: float | None,
) -> None:
    """Show the results of RUN, which is a run's folder or an export. Several runs are combined in one report.

    The JUnit file has a suite for each arm. A task with a failed trial is a failure there, and otherwise one with an
    ungraded trial is an error.
    """
    from critlab.analysis.findings import Questions
    from critlab.reports.decisions.junit import of_report, write_junit
    from critlab.reports.document import Paragraph
    from critlab.reports.terminal import show
    from critlab.results.gate import hold_to
    from critlab.results.run import Run
    from critlab.results.summary import summarise

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    runs = [Run.open(path).current() if current else Run.open(path) for path in paths]
    summary = summarise(runs, cut, baseline, Questions(by, metric, labels))
    print_summary(summary, cut, as_json=as_json, markdown=markdown)
    if html:
        from critlab.reports.html.page import write_html

        write_html(html, summary, cut)
        show([Paragraph(f"Wrote {html}.", "quiet")], stderr=True)
    gate = None if fail_under is None else hold_to(summary, fail_under)
    if junit:
        write_junit(junit, of_report(summary, gate))
    if gate:
        outcome, reason = gate
        show([Paragraph(reason, "good" if outcome == "pass" else "bad")], stderr=True)
        if outcome != "pass":
            raise SystemExit(GATE_FAILED if outcome == "fail" else INCOMPLETE)
