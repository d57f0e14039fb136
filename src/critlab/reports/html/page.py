"""Lays the report out as a page. What it says comes from the same blocks that the terminal prints."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import jinja2
from markupsafe import Markup

from critlab.errors import InputError
from critlab.experiments.comparison import points
from critlab.experiments.mechanism import audit_run
from critlab.experiments.rounds import Drafting, drafting
from critlab.experiments.run import Run
from critlab.experiments.summary import Summary, describe_model, summarise
from critlab.reports import mechanism
from critlab.reports import run as report
from critlab.reports.document import Block, Heading, Paragraph, Table, printable
from critlab.reports.figures import UNKNOWN, counted, number, passes, percent
from critlab.reports.html import charts
from critlab.reports.html.answers import Answers

_MOST_FLIPS = 200
_MISREADS_HEADING = "Silent wrong reads"


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list[Block])
    exhibit: Literal["grid", "drafts", "misreads", "pages"] | None = None
    """What the template adds that no block can hold."""

    @property
    def short_title(self) -> str:
        return re.split("[:,] ", self.title)[0]

    @property
    def warns(self) -> bool:
        return any(isinstance(block, Paragraph) and block.tone == "warning" for block in self.blocks)


def write_html(path: Path, runs: Sequence[Run], cut: str | None = None, baseline: str | None = None) -> None:
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise InputError(f"{path} exists and is not an HTML file: name the file to write, as in --html report.html.")
    text = to_html(runs, cut, baseline)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def to_html(runs: Sequence[Run], cut: str | None = None, baseline: str | None = None) -> str:
    """One self-contained page."""
    head, conclusion, *sections = _sections(report.blocks(runs, cut, baseline))
    summary = summarise(runs, cut, baseline)
    runs = summary.runs  # Their arms have the names that the report gives them.
    # Wherever the report has them, a page shows them beside its conclusion.
    warnings = list(report.warnings(summary))
    for section in (conclusion, *sections):
        section.blocks = [block for block in section.blocks if block not in warnings]
    conclusion.blocks += warnings
    answers = Answers(summary, cut)
    [grid] = _sections(report.tasks(summary))
    grid.exhibit = "grid"
    sections = [grid, *(section for section in sections if section.title != grid.title)]

    density, top = None, []
    if len(runs) == 1 and runs[0].about.notes.get("kind") == "density":
        from critlab.reports.html.density import exhibits

        density = exhibits(runs[0], cut)
        sections = _with_pictures(
            sections, misreads=bool(density.misreads), pages=bool(density.pages or density.problems)
        )
    else:
        top = [charts.differences(summary)] if summary.comparisons else []
        if answers.has_drafts:
            arms = drafting(runs, cut)
            top.append(charts.scores_by_round(arms))
            conclusion.blocks += _approvals(arms)
            sections.insert(0, Section("Drafts", list(_drafts(arms, summary)), "drafts"))
        else:
            top.append(charts.rates(summary))

    limits = _sections(report.limits(runs))
    sections = [section for section in sections if section not in limits] + _sections(_audits(runs, cut))
    if flipped := list(_flips(runs)):
        every_cut = _sections(report.cuts(runs[0], baseline)) if len(runs) == 1 else []
        after = next((at for at, section in enumerate(sections, 1) if section in every_cut), len(sections))
        sections.insert(after, Section("What flipped", flipped))
    sections += [*limits, *_sections(_provenance(summary))]
    script = _asset("report.js")
    return _template().render(
        head=head,
        conclusion=conclusion,
        lone=summary.comparisons[0] if len(summary.comparisons) == 1 and not density else None,
        gist=_gist(summary) if len(summary.comparisons) > 1 and not density else None,
        legend=_legend(summary),
        charts=top,
        sections=sections,
        caveats=[section for section in sections if section in limits or section.warns],
        answers=answers,
        density=density,
        style=Markup(_asset("report.css")),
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


def _with_pictures(sections: Sequence[Section], *, misreads: bool, pages: bool) -> list[Section]:
    """In a density report the grid is of less interest than the reads, and every misread is shown, not a few."""
    grid, *rest = sections
    listed = next((section for section in rest if section.title == _MISREADS_HEADING), None)
    if listed and misreads:
        listed.blocks, listed.exhibit = [], "misreads"
    return [*rest, *([Section("The pages", exhibit="pages")] if pages else []), grid]


def _gist(summary: Summary) -> str:
    """Several comparisons in one sentence."""
    shown = [f"{each.arm} {each.conclusion}" for each in summary.comparisons if each.conclusion != "inconclusive"]
    if not shown:
        return f"No arm is shown to pass more or less often than {summary.baseline}."
    rest = len(summary.comparisons) - len(shown)
    others = f"; for {counted(rest, 'other arm')} it is inconclusive" if rest else ""
    return f"Against {summary.baseline}, on these tasks, {', '.join(shown)}{others}."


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
        ["arm", "drafts", "first draft passed", "answer passed", "mean score", "failing drafts approved"],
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
        "The last column: of the drafts that the task's judge fails and a critic reviewed, those that it approved.",
        "quiet",
    )


def _flips(runs: Sequence[Run]) -> Iterator[Block]:
    for run in runs:
        for before, after in pairwise(cut.name for cut in run.cuts):
            flipped = run.flips(before, after)
            heading, *_ = report.flips(flipped, before, after)
            _, *listing = report.flips(flipped[:_MOST_FLIPS], before, after)
            assert isinstance(heading, Heading)
            yield Paragraph(f"{heading.text}{_which(run, runs)}.")
            yield from listing
            if len(flipped) > _MOST_FLIPS:
                yield Paragraph(f"And {len(flipped) - _MOST_FLIPS:,} more; `critlab export` writes every cut.", "quiet")


def _audits(runs: Sequence[Run], cut: str | None) -> Iterator[Block]:
    """A single run's report holds its own."""
    for run in runs if len(runs) > 1 else ():
        if audit := audit_run(run, cut):
            for block in mechanism.blocks(audit):
                yield Heading(block.text + _which(run, runs)) if isinstance(block, Heading) else block


def _which(run: Run, runs: Sequence[Run]) -> str:
    return f" ({run.label})" if len(runs) > 1 else ""


def _provenance(summary: Summary) -> Iterator[Block]:
    yield Heading("Provenance")
    yield Table(
        ["run", "made", "critlab", "cut", "judges"],
        [
            [run.about.name, run.about.created[:10], run.about.critlab_version, cut.name, cut.hash[:8]]
            for run, cut in zip(summary.runs, summary.cuts, strict=True)
        ],
    )
    records = [arm for run in summary.runs for arm in run.arms]
    yield Table(
        ["arm", "answered by", "fingerprint"],
        [
            [
                name,
                ", ".join(f"{describe_model(*source)} ×{n:,}" for source, n in arm.answered_by.items()) or UNKNOWN,
                ", ".join(dict.fromkeys(each.fingerprint[:8] for each in records if each.name == name)) or UNKNOWN,
            ]
            for name, arm in summary.arms.items()
        ],
    )
    yield Paragraph("A hash changes with the judges, and a fingerprint with what decides an arm's answers.", "quiet")


def _asset(name: str) -> str:
    return resources.files("critlab.reports.html").joinpath(name).read_text(encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_shown
    )
    return environment.from_string(_asset("report.html.jinja"), {"points": points, "kind": _kind})


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _kind(block: Block) -> str:
    return type(block).__name__
