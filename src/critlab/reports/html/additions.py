"""What the page says that the terminal's report has no room for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from critlab.reports import mechanism, run as report
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted, number, passes, percent
from critlab.reports.html.answers import Regrading
from critlab.reports.html.parts import Section, split
from critlab.results.drafts import Drafting
from critlab.results.mechanism import audit_run
from critlab.results.run import Run
from critlab.results.summary import Summary, describe_model

_MOST_FLIPS = 200


def gist(summary: Summary) -> str:
    """Several comparisons in one sentence."""
    shown = [f"{each.arm} {each.conclusion}" for each in summary.comparisons if each.conclusion != "inconclusive"]
    if not shown:
        return f"No arm is shown to pass more or less often than {summary.baseline}."
    rest = len(summary.comparisons) - len(shown)
    others = f"; for {counted(rest, 'other arm')} it is inconclusive" if rest else ""
    return f"Compared with {summary.baseline}, on these tasks, {', '.join(shown)}{others}."


def approvals(arms: Mapping[str, Drafting]) -> Iterator[Block]:
    reviewed = {name: arm for name, arm in arms.items() if arm.failing_reviewed}
    if counts := [f"{arm.failing_approved} of {arm.failing_reviewed} in {name}" for name, arm in reviewed.items()]:
        yield Paragraph(f"Of the failing drafts that it reviewed, the critic approved {' and '.join(counts)}.")


def drafts(arms: Mapping[str, Drafting], summary: Summary) -> Iterator[Block]:
    yield Table(
        ["arm", "mean drafts", "first draft passed", "final answer passed", "mean score", "failing drafts approved"],
        [
            [
                name,
                number(arm.drafts.mean, 1),
                passes(arm.first_drafts),
                passes(summary.arms[name].tally),
                percent(arm.score.mean),
                f"{arm.failing_approved}/{arm.failing_reviewed}" if arm.failing_reviewed else UNKNOWN,
            ]
            for name, arm in arms.items()
        ],
    )
    yield Paragraph(
        "The agent may write several drafts, and returns the best. A critic is a model that reviews them. The last "
        "column counts how often it approved a draft that the task's grader fails.",
        "quiet",
    )


def flips(regradings: Sequence[Regrading], runs: Sequence[Run]) -> Iterator[Section]:
    for position, run in enumerate(runs):
        blocks = [block for each in regradings if each.run == position for block in _regrading(each)]
        if blocks:
            yield Section("Verdicts that changed" + f" (in {run.label})" * (len(runs) > 1), blocks, run=position)


def _regrading(found: Regrading) -> Iterator[Block]:
    [whole] = split(report.flips(found.flips, found.before, found.after))
    [listed] = split(report.flips(found.flips[:_MOST_FLIPS], found.before, found.after))
    yield Paragraph(f"{whole.title}.")
    yield from listed.blocks
    if (more := len(found.flips) - _MOST_FLIPS) > 0:
        yield Paragraph(f"And {more:,} more. Under Tasks, Show finds them all.", "quiet")


def audits(runs: Sequence[Run], cut: str | None) -> Iterator[Section]:
    """A single run's report holds its own."""
    for position, run in enumerate(runs if len(runs) > 1 else ()):
        if audit := audit_run(run, cut):
            yield from (replace(section, run=position) for section in split(mechanism.blocks(audit, run.label)))


def provenance(summary: Summary) -> Iterator[Block]:
    yield Heading("Where this came from")
    yield Table(
        ["run", "date", "critlab version", "grading", "graders' hash"],
        [
            [run.about.name, run.about.created[:10], run.about.critlab_version, cut.name, cut.hash[:8]]
            for run, cut in zip(summary.runs, summary.cuts, strict=True)
        ],
    )
    records = [arm for run in summary.runs for arm in run.arms]
    yield Table(
        ["arm", "answered by", "settings' hash"],
        [
            [
                name,
                ", ".join(f"{describe_model(*source)} ×{n:,}" for source, n in arm.answered_by.items()) or UNKNOWN,
                ", ".join(dict.fromkeys(each.fingerprint[:8] for each in records if each.name == name)) or UNKNOWN,
            ]
            for name, arm in summary.arms.items()
        ],
    )
    yield Paragraph("Runs with the same hash had the same graders, or the same settings for that arm.", "quiet")
