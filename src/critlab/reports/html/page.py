"""Lays the report out as a page. What it says comes from the same blocks that the terminal prints."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from critlab.errors import InputError
from critlab.files.text import replace_file
from critlab.reports import mechanism, run as report
from critlab.reports.decisions import findings, versus
from critlab.reports.document import Block, Heading, MarkedFile, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted, number, passes, percent
from critlab.reports.html import charts
from critlab.reports.html.answers import Answers, Regrading
from critlab.reports.html.parts import Section, asset, template
from critlab.reports.sections import section_for
from critlab.results.drafts import Drafting, drafting
from critlab.results.mechanism import audit_run
from critlab.results.run import Run
from critlab.results.summary import Summary, describe_model
from critlab.results.versus import RunComparison
from critlab.stats.comparison import points

_MOST_FLIPS = 200
_SCRIPTS = ("elements.js", "grid.js", "viewer.js", "report.js")
_PACKAGE = "critlab.reports.html"


def write_html(path: Path, summary: Summary, cut: str | None = None) -> None:
    _write(path, to_html(summary, cut))


def write_comparison(path: Path, found: RunComparison) -> None:
    head, *sections = _sections(versus.blocks(found))
    page = template(_PACKAGE, "comparison.html.jinja").render(
        head=head,
        several=len(found.arms) > 1,
        shown=charts.against_base(found),
        sections=sections,
        kind=_kind,
        style=Markup(asset(_PACKAGE, "report.css")),
    )
    _write(path, page)


def _write(path: Path, page: str) -> None:
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise InputError(f"{path} exists and is not an HTML file: name the file to write, as in --html report.html.")
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, page.encode())


def to_html(summary: Summary, cut: str | None = None) -> str:
    """One self-contained page. `cut` is the one that the summary was made with."""
    head, conclusion, *sections = _sections(report.of_summary(summary, cut))
    runs = summary.runs  # Their arms have the names that the report gives them.
    general = list(report.warnings(summary))
    for section in sections:
        section.blocks = [block for block in section.blocks if block not in general]
    conclusion.blocks += general
    answers = Answers(summary, cut)
    [grid] = _sections(report.tasks(summary))
    grid.exhibit = "grid"
    sections = [grid, *(section for section in sections if section.title != grid.title)]
    sections.sort(key=lambda section: not any(isinstance(block, MarkedFile) for block in section.blocks))

    if own := section_for(runs[0]) if len(runs) == 1 else None:
        chart, sections = own.illustrate(runs[0], cut, sections)
        top = [chart]
    else:
        top = [charts.differences(summary)] if summary.comparisons else []
        if answers.has_drafts:
            arms = drafting(runs, cut)
            top.append(charts.scores_by_round(arms))
            conclusion.blocks += _approvals(arms)
            sections.insert(0, Section("Drafts", list(_drafts(arms, summary)), "drafts"))
        else:
            top.append(charts.rates(summary))

    for section in sections if summary.comparisons else ():
        if section.short_title == findings.SLICES:
            section.chart = charts.slices(summary)
        elif section.title == findings.ROUNDS:
            section.chart = charts.rounds(summary)

    limits = _sections(report.limits(runs))
    sections = [section for section in sections if section not in limits] + [*_audits(runs, cut)]
    after = next((at for at, section in enumerate(sections, 1) if section.title == report.CUTS), len(sections))
    sections[after:after] = _flips(answers.regradings, runs)
    sections += [*limits, *_sections(_provenance(summary))]
    script = "\n".join(asset(_PACKAGE, name) for name in _SCRIPTS)
    return template(_PACKAGE, "report.html.jinja").render(
        head=head,
        conclusion=conclusion,
        lone=summary.comparisons[0] if len(summary.comparisons) == 1 and not own else None,
        gist=_gist(summary) if len(summary.comparisons) > 1 and not own else None,
        legend=_legend(summary),
        charts=top,
        sections=sections,
        warnings=_warnings(conclusion, sections),
        limits=limits,
        answers=answers,
        points=points,
        kind=_kind,
        style=Markup(asset(_PACKAGE, "report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _sections(blocks: Iterable[Block]) -> list[Section]:
    sections: list[Section] = []
    for block in blocks:
        if isinstance(block, Heading):
            sections.append(Section(block.text))
        else:
            sections[-1].blocks.append(block)
    return sections


def _warnings(conclusion: Section, sections: Sequence[Section]) -> dict[Paragraph, int | None]:
    """Every warning on the page, for its first screen, with the number of the section that says more."""
    found: dict[Paragraph, int | None] = {
        warning: at for at, section in enumerate(sections, 1) for warning in section.warnings
    }
    return found | {warning: None for warning in conclusion.warnings if warning not in found}


def _gist(summary: Summary) -> str:
    """Several comparisons in one sentence."""
    shown = [f"{each.arm} {each.conclusion}" for each in summary.comparisons if each.conclusion != "inconclusive"]
    if not shown:
        return f"No arm is shown to pass more or less often than {summary.baseline}."
    rest = len(summary.comparisons) - len(shown)
    others = f"; for {counted(rest, 'other arm')} it is inconclusive" if rest else ""
    return f"Compared with {summary.baseline}, on these tasks, {', '.join(shown)}{others}."


def _legend(summary: Summary) -> dict[str, str]:
    """A few words on each arm, where its run's notes have them."""
    notes: list[Any] = [run.about.notes.get("arms") for run in summary.runs]
    described = [each for each in notes if hasattr(each, "items")]
    return {name: str(words) for each in described for name, words in each.items() if name in summary.arms}


def _approvals(arms: Mapping[str, Drafting]) -> Iterator[Block]:
    reviewed = {name: arm for name, arm in arms.items() if arm.failing_reviewed}
    if counts := [f"{arm.failing_approved} of {arm.failing_reviewed} in {name}" for name, arm in reviewed.items()]:
        yield Paragraph(f"Of the failing drafts that it reviewed, the critic approved {' and '.join(counts)}.")


def _drafts(arms: Mapping[str, Drafting], summary: Summary) -> Iterator[Block]:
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


def _flips(regradings: Sequence[Regrading], runs: Sequence[Run]) -> Iterator[Section]:
    for position, run in enumerate(runs):
        blocks = [block for each in regradings if each.run == position for block in _regrading(each)]
        if blocks:
            yield Section("Verdicts that changed" + f" (in {run.label})" * (len(runs) > 1), blocks, run=position)


def _regrading(found: Regrading) -> Iterator[Block]:
    [whole] = _sections(report.flips(found.flips, found.before, found.after))
    [listed] = _sections(report.flips(found.flips[:_MOST_FLIPS], found.before, found.after))
    yield Paragraph(f"{whole.title}.")
    yield from listed.blocks
    if (more := len(found.flips) - _MOST_FLIPS) > 0:
        yield Paragraph(f"And {more:,} more. Under Tasks, Show finds them all.", "quiet")


def _audits(runs: Sequence[Run], cut: str | None) -> Iterator[Section]:
    """A single run's report holds its own."""
    for position, run in enumerate(runs if len(runs) > 1 else ()):
        if audit := audit_run(run, cut):
            yield from (replace(section, run=position) for section in _sections(mechanism.blocks(audit, run.label)))


def _provenance(summary: Summary) -> Iterator[Block]:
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


def _kind(block: Block) -> str:
    return type(block).__name__
