"""Lays the report out as a page. What it says comes from the same blocks that the terminal prints."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from critlab.errors import InputError
from critlab.files.text import replace_file
from critlab.reports import run as report
from critlab.reports.decisions import findings, versus
from critlab.reports.document import MarkedFile, Paragraph
from critlab.reports.html import additions, charts
from critlab.reports.html.answers import Answers
from critlab.reports.html.parts import Section, asset, split, template
from critlab.reports.sections import section_for
from critlab.results.drafts import drafting
from critlab.results.summary import Summary
from critlab.results.versus import RunComparison
from critlab.stats.comparison import points

_SCRIPTS = ("elements.js", "grid.js", "viewer.js", "report.js")
_PACKAGE = "critlab.reports.html"


def write_html(path: Path, summary: Summary, cut: str | None = None) -> None:
    _write(path, to_html(summary, cut))


def write_comparison(path: Path, found: RunComparison) -> None:
    head, *sections = split(versus.blocks(found))
    page = template(_PACKAGE, "comparison.html.jinja").render(
        head=head,
        names=[arm.arm for arm in found.arms],
        several=len(found.arms) > 1,
        shown=charts.against_base(found),
        sections=sections,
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
    head, conclusion, *sections = split(report.of_summary(summary, cut))
    runs = summary.runs  # Their arms have the names that the report gives them.
    general = list(report.warnings(summary))
    for section in sections:
        section.blocks = [block for block in section.blocks if block not in general]
    conclusion.blocks += general
    answers = Answers(summary, cut)
    [grid] = split(report.tasks(summary))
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
            conclusion.blocks += additions.approvals(arms)
            sections.insert(0, Section("Drafts", list(additions.drafts(arms, summary)), "drafts"))
        else:
            top.append(charts.rates(summary))

    for section in sections if summary.comparisons else ():
        if section.short_title == findings.SLICES:
            section.chart = charts.slices(summary)
        elif section.title == findings.ROUNDS:
            section.chart = charts.rounds(summary)

    limits = split(report.limits(runs))
    sections = [section for section in sections if section not in limits] + [*additions.audits(runs, cut)]
    after = next((at for at, section in enumerate(sections, 1) if section.title == report.CUTS), len(sections))
    sections[after:after] = additions.flips(answers.regradings, runs)
    sections += [*limits, *split(additions.provenance(summary))]
    script = "\n".join(asset(_PACKAGE, name) for name in _SCRIPTS)
    return template(_PACKAGE, "report.html.jinja").render(
        head=head,
        conclusion=conclusion,
        lone=summary.comparisons[0] if len(summary.comparisons) == 1 and not own else None,
        gist=additions.gist(summary) if len(summary.comparisons) > 1 and not own else None,
        legend=report.legend(summary),
        names=summary.arms,
        charts=top,
        sections=sections,
        warnings=_warnings(conclusion, sections),
        limits=limits,
        answers=answers,
        points=points,
        style=Markup(asset(_PACKAGE, "report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _warnings(conclusion: Section, sections: Sequence[Section]) -> dict[Paragraph, int | None]:
    """Every warning on the page, for its first screen, with the number of the section that says more."""
    found: dict[Paragraph, int | None] = {
        warning: at for at, section in enumerate(sections, 1) for warning in section.warnings
    }
    return found | {warning: None for warning in conclusion.warnings if warning not in found}
