"""`critlab report`: report one run or several."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.lab.options import fraction, html_option, junit_option, markdown_option
from critlab.lab.output import GATE_FAILED, INCOMPLETE, json_option
from critlab.lab.printing import print_report

if TYPE_CHECKING:
    from critlab.analysis.metrics import Metric


@click.command()
@click.argument("paths", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--cut", help="The grading to report.  [default: that of the graders last run]")
@click.option("--baseline", metavar="ARM", help="The arm to compare with.  [default: the run's own]")
@click.option("--current", is_flag=True, help="Leave out the tasks and arms that are no longer in the experiment.")
@click.option("--by", multiple=True, metavar="TAG", help="Slice by a tag of the tasks, or by `check`; may be repeated.")
@click.option(
    "--metric",
    type=click.Choice(["score", "cost", "tokens", "seconds"]),
    help="Lead with this outcome, and slice it too.",
)
@click.option(
    "--labels",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Correct the rates for the grader's errors, by a sheet from `critlab label RUN --sample 50`.",
)
@json_option
@markdown_option
@html_option
@junit_option
@click.option(
    "--fail-under",
    metavar="RATE",
    callback=fraction,
    help="Exit 1 if an arm other than the baseline passes less often; 3 if n/a or missing attempts leave that open.",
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
    """Report each RUN, a run's folder or an export of one. Several are reported together."""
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
    print_report(runs, cut, baseline, as_json=as_json, markdown=markdown, by=by, metric=metric, labels=labels)
    if html:
        from critlab.reports.html.page import write_html

        write_html(html, runs, cut, baseline, Questions(by, metric, labels))
        show([Paragraph(f"Wrote {html}.", "quiet")], stderr=True)
    if not junit and fail_under is None:
        return
    summary = summarise(runs, cut, baseline)
    gate = None if fail_under is None else hold_to(summary, fail_under)
    if junit:
        write_junit(junit, of_report(summary, gate))
    if gate:
        outcome, reason = gate
        show([Paragraph(reason, "good" if outcome == "pass" else "bad")], stderr=True)
        if outcome != "pass":
            raise SystemExit(GATE_FAILED if outcome == "fail" else INCOMPLETE)
