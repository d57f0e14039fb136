"""Prints a run's report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from critlab.lab.output import print_json, print_text

if TYPE_CHECKING:
    from critlab.analysis.metrics import Metric
    from critlab.analysis.sheets import LabelSource
    from critlab.grading.flips import Flip
    from critlab.results.run import Run
    from critlab.results.summary import Summary


def print_report(
    runs: Sequence[Run],
    cut: str | None = None,
    baseline: str | None = None,
    *,
    as_json: bool = False,
    markdown: bool = False,
    more_json: Mapping[str, Any] | None = None,
    by: Sequence[str] = (),
    metric: Metric | None = None,
    labels: LabelSource | None = None,
) -> None:
    """Print what `critlab report` prints. `more_json` adds keys of your own to the JSON."""
    from critlab.analysis.findings import Questions
    from critlab.results.summary import summarise

    summary = summarise(runs, cut, baseline, Questions((by,) if isinstance(by, str) else tuple(by), metric, labels))
    print_summary(summary, cut, as_json=as_json, markdown=markdown, more_json=more_json)


def print_summary(
    summary: Summary, cut: str | None, *, as_json: bool, markdown: bool, more_json: Mapping[str, Any] | None = None
) -> None:
    from critlab.reports import run, run_json
    from critlab.reports.markdown import to_markdown
    from critlab.reports.terminal import show

    if as_json:
        print_json(run_json.of_summary(summary, cut) | dict(more_json or {}))
    elif markdown:
        print_text(to_markdown(run.of_summary(summary, cut)))
    else:
        show(run.of_summary(summary, cut))


def print_flips(run: Run, flips: Sequence[Flip], before: str, after: str) -> None:
    """Print the verdicts that changed from one cut to another, and then every cut's result."""
    from critlab.reports import run as report
    from critlab.reports.terminal import show

    show([*report.flips(flips, before, after), *report.cuts(run)])
