"""An ablation's result. It is the report of its own run, and a part of the report of the run that holds it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from critlab.design.differences import differences
from critlab.reports.decisions.findings import tally_json
from critlab.reports.document import Block, Effect, Heading, Paragraph, Table, Tone
from critlab.reports.figures import UNKNOWN, counted, number, p_figure, passes, signed_points, spanned
from critlab.reports.marked_files import Mark, marked_files
from critlab.results.run import Run
from critlab.studies.ablation.folders import ablations_of
from critlab.studies.ablation.halves import DEALT
from critlab.studies.ablation.record import Design, is_only_an_ablation
from critlab.studies.ablation.results import Finding, Worth, findings

_ORDER: tuple[Worth, ...] = get_args(Worth)
_TONES: dict[Worth, Tone] = dict(zip(_ORDER, ("good", "bad", "warning", "plain", "quiet"), strict=True))
_SAID: dict[Worth, tuple[str, str]] = {
    "earns its place": ("earns its place", "earn their place"),
    "hurts": ("hurts", "hurt"),
    "no effect shown": ("shows no effect", "show no effect"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "untested": ("is untested", "are untested"),
}


def blocks(run: Run, cut: str | None) -> list[Block]:
    design, found = Design.of(run), findings(run, cut)
    return [
        Heading("Conclusion"),
        _totals(design, found),
        _title(design),
        *_details(run, design, found, _effects(design, found)),
    ]


def stored_with(run: Run) -> Iterator[Block]:
    """The ablations in a run's folder."""
    for each in _others(run):
        design, found = Design.of(each), findings(each)
        yield from (_title(design), _totals(design, found))
        if missing := each.missing():
            yield Paragraph(f"Incomplete: {missing:,} attempts are missing. Run `critlab ablate` again.", "warning")
        if changes := _changes(run, each, design):
            yield Paragraph(f"This ablation was not made with this run's set-up ({'; '.join(changes)}).", "warning")
        yield from _details(each, design, found)


def json_stored_with(run: Run) -> dict[str, Any]:
    return {"ablations": [as_json(each, None) for each in others]} if (others := _others(run)) else {}


def as_json(run: Run, cut: str | None) -> dict[str, Any]:
    design = Design.of(run)
    return {
        "run": run.label,
        "arm": design.arm,
        "model": run.arms[0].facets.get("model"),
        "unit": design.unit,
        "screen": design.screen,
        "margin": design.margin,
        "sections": [_finding_json(finding) for finding in findings(run, cut)],
    }


def _others(run: Run) -> list[Run]:
    return [each for each in ablations_of(run) if each is not run or not is_only_an_ablation(run)]


def _changes(run: Run, ablation: Run, design: Design) -> list[str]:
    """How the arm that was ablated differs from the run's own of that name."""
    ablated = {name: value for name, value in ablation.arms[0].facets.items() if name != DEALT}
    return [change for arm in run.arms if arm.name == design.arm for change in differences(arm.facets, ablated)]


def _ranked(found: Sequence[Finding]) -> list[Finding]:
    return sorted(found, key=lambda finding: _ORDER.index(finding.worth))


def _title(design: Design) -> Heading:
    return Heading(f"Which {design.unit}s matter{', by screening' * design.screen}?")


def _totals(design: Design, found: Sequence[Finding]) -> Paragraph:
    counts = Counter(finding.worth for finding in found)
    totals = [f"{counts[worth]} {_SAID[worth][counts[worth] > 1]}" for worth in _ORDER if counts[worth]]
    listed = " and ".join(filter(None, [", ".join(totals[:-1]), *totals[-1:]]))
    spare = sum(each.part.tokens or 0 for each in found if each.worth in ("hurts", "no effect shown"))
    saving = f" Those that hurt or show no effect take about {spare:,} tokens." * bool(spare)
    parts = counted(len(found), design.unit)
    is_unanimous = len(counts) == 1 < len(found)
    said = f"All {parts} {_SAID[found[0].worth][1]}" if is_unanimous else f"Of {parts}, {listed}"
    return Paragraph(f"{said}.{saving}", "strong")


def _effects(design: Design, found: Sequence[Finding]) -> list[Effect]:
    results, before_name = {"earns its place": "helps", "hurts": "hurts"}, "/" if design.unit == "rule" else "#"
    return [
        Effect(f.part.id.rpartition(before_name)[2], results.get(f.worth, "inconclusive"), f.effect, f.interval)
        for f in _ranked(found)
        if f.effect is not None
    ]


def _details(run: Run, design: Design, found: Sequence[Finding], effects: Sequence[Effect] = ()) -> Iterator[Block]:
    yield from marked_files(design.texts, (Mark(f.part, f.worth, _note(f), _TONES[f.worth]) for f in found))
    unit = design.unit
    columns = (unit, "tokens", "with", "without", "effect", "95% interval", "p", "verdict")
    yield Table(columns, [_row(finding) for finding in _ranked(found)], effects)
    notes = [
        f"With and without: passes out of graded answers. The effect is the points of pass rate that the {unit} adds "
        f"on its tasks. Its interval is for that {unit} alone, and p is corrected for all that were tested. Tokens "
        "are estimated.",
        f"Each attempt had a random half of the {unit}s, so an effect is what one adds beside half of the others. "
        "Before you delete any, check against the whole file with `critlab improve`." * design.screen,
        f"No effect shown means that the interval rules out {100 * design.margin:g} points either way, on these tasks. "
        f"They may not tempt the mistake, or another {unit} may say the same."
        * any(finding.worth == "no effect shown" for finding in found),
        "The guidance was put ahead of each request." * (run.arms[0].facets.get("delivery") == "inline"),
    ]
    yield from (Paragraph(note, "quiet") for note in notes if note)
    if looks := run.looks().raises:
        yield Paragraph(
            f"This ablation was made larger {counted(looks, 'time')} after its result could be seen. That makes a "
            "false verdict more likely than its p says.",
            "warning",
        )


def _note(finding: Finding) -> str:
    effect = f"{signed_points(finding.effect)} points ({spanned(finding.interval)}); " * (finding.effect is not None)
    return f"{finding.why}; {effect}{number(finding.part.tokens)} tokens"


def _row(finding: Finding) -> list[str]:
    on = " (figures are on all tasks)" * (finding.on == "all tasks" and finding.worth == "untested")
    return [
        finding.part.id,
        number(finding.part.tokens),
        passes(finding.with_it),
        passes(finding.without_it),
        signed_points(finding.effect),
        spanned(finding.interval),
        p_figure(finding.comparison.p_adjusted) if finding.comparison else UNKNOWN,
        f"{finding.worth}: {finding.why}{on}",
    ]


def _finding_json(finding: Finding) -> dict[str, Any]:
    part, comparison = finding.part, finding.comparison
    return {
        "id": part.id,
        "title": part.title,
        "lines": part.lines,
        "tokens": part.tokens,
        "tasks": list(part.tasks),
        "verdict": finding.worth,
        "why": finding.why,
        "on": finding.on,
        "with": finding.with_it and tally_json(finding.with_it),
        "without": finding.without_it and tally_json(finding.without_it),
        "effect": finding.effect,
        "interval": finding.interval,
        "p_these_tasks": comparison and comparison.p_these_tasks,
        "p_adjusted": comparison and comparison.p_adjusted,
    }
