"""`critlab report`: report one run or several."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.lab.output import GATE_FAILED, INCOMPLETE, json_option
from critlab.lab.printing import print_report

if TYPE_CHECKING:
    from critlab.results.run import Run


def _rate(ctx: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1.0
    if not 0 <= rate <= 1:
        raise click.BadParameter(f"give a fraction such as 0.9, or a percentage such as 90%; got {text!r}.")
    return rate


@click.command()
@click.argument("paths", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--cut", help="The grading to report.  [default: that of the graders last run]")
@click.option("--baseline", metavar="ARM", help="The arm to compare with.  [default: the run's own]")
@click.option("--current", is_flag=True, help="Leave out the tasks and arms that are no longer in the experiment.")
@json_option
@click.option("--markdown", is_flag=True, help="Print the report as Markdown.")
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report, with every answer, as one page that opens offline.",
)
@click.option(
    "--fail-under",
    metavar="RATE",
    callback=_rate,
    help="Exit 1 if an arm other than the baseline passes less often; 3 if n/a or missing attempts leave that open.",
)
def command(
    paths: tuple[Path, ...],
    cut: str | None,
    baseline: str | None,
    current: bool,
    as_json: bool,
    markdown: bool,
    html: Path | None,
    fail_under: float | None,
) -> None:
    """Report each RUN, a run's folder or an export of one. Several are reported together."""
    from critlab.results.run import Run

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    runs = [Run.open(path).current() if current else Run.open(path) for path in paths]
    print_report(runs, cut, baseline, as_json=as_json, markdown=markdown)
    if html:
        _write_page(html, runs, cut, baseline)
    if fail_under is not None:
        _gate(runs, cut, baseline, fail_under)


def _write_page(path: Path, runs: Sequence[Run], cut: str | None, baseline: str | None) -> None:
    from critlab.reports.document import Paragraph
    from critlab.reports.html.page import write_html
    from critlab.reports.terminal import show

    write_html(path, runs, cut, baseline)
    show([Paragraph(f"Wrote {path}.", "quiet")], stderr=True)


def _gate(runs: Sequence[Run], cut: str | None, baseline: str | None, floor: float) -> None:
    from critlab.reports.document import Paragraph
    from critlab.reports.terminal import show
    from critlab.results.gate import hold_to
    from critlab.results.summary import summarise

    outcome, reason = hold_to(summarise(runs, cut, baseline), floor)
    show([Paragraph(reason, "good" if outcome == "pass" else "bad")], stderr=True)
    if outcome != "pass":
        raise SystemExit(GATE_FAILED if outcome == "fail" else INCOMPLETE)
