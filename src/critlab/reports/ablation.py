"""An ablation's plan and its result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from critlab.experiments.experiment import Plan
from critlab.reports import run as run_report
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted, dollars, number, passes
from critlab.results.run import Run
from critlab.results.summary import summarise
from critlab.stats.comparison import Tally, p_value, points
from critlab.studies.ablation import Ablation, SectionResult

_ORDER = ("earns its place", "hurts", "no effect shown", "inconclusive", "untested")


def plan_blocks(ablation: Ablation, plan: Plan) -> Iterator[Block]:
    """What the ablation will cost, and what it can't show."""
    experiment, tested = ablation.experiment, ablation.tested
    model = ablation.full.record().facets.get("model")
    yield Paragraph(
        f"Taking {len(tested)} of {counted(len(ablation.removals), 'section')} out of {ablation.full.name}, one at a "
        f"time: {counted(len(experiment.tasks), 'task')}, {counted(experiment.trials, 'trial')} each, on {model}.",
        "strong",
    )
    reused = f", {plan.stored:,} already paid for" if plan.stored else ""
    cost = "unknown, as the model has no published price" if plan.cost is None else dollars(plan.cost)
    yield Paragraph(f"{counted(plan.attempts, 'attempt')} to make{reused}. Estimated cost: {cost}.")
    yield from (Paragraph(text, "warning") for text in plan.warnings)
    if hopeless := ablation.hopeless():
        yield Paragraph(
            f"{counted(experiment.trials, 'trial')} could never show an effect for {len(hopeless)} of the "
            f"{counted(len(tested), 'section')} tested, whatever the answers. Use -n "
            f"{max(map(ablation.trials_needed, hopeless))} at the least, add tasks, or test fewer with --section.",
            "warning",
        )


def plan_json(ablation: Ablation, plan: Plan) -> dict[str, Any]:
    hopeless = {removal.section.id for removal in ablation.hopeless()}
    sections = [
        {
            "id": removal.section.id,
            "tokens": removal.section.tokens,
            "tasks": list(removal.tasks),
            "could_show_an_effect": bool(removal.tasks) and removal.section.id not in hopeless,
            "trials_needed": ablation.trials_needed(removal) if removal.tasks else None,
        }
        for removal in ablation.removals
    ]
    return asdict(plan) | {"sections": sections}


def blocks(ablation: Ablation, results: Sequence[SectionResult], run: Run) -> Iterator[Block]:
    facets = ablation.full.record().facets
    yield Heading(f"{run.about.name}: which sections matter?", level=1)
    yield Paragraph(f"Arm {ablation.full.name}, on {facets.get('model')}.", "quiet")
    ranked = sorted(results, key=lambda result: _ORDER.index(result.worth))
    yield Table(("section", "tokens", "with", "without", "effect", "p", "verdict"), [_row(result) for result in ranked])
    groups = {worth: [result for result in results if result.worth == worth] for worth in _ORDER}
    totals = [
        f"{worth}: {len(group)} ({sum(result.removal.section.tokens for result in group):,} tokens)"
        for worth, group in groups.items()
        if group
    ]
    yield Paragraph("\n" + "; ".join(totals).capitalize() + ".", "strong")
    yield Paragraph(
        "With and without are passes over graded answers. The effect is in points of pass rate, on these tasks; p is "
        f"corrected for the {counted(len(ablation.tested), 'section')} tested. Tokens are estimated.",
        "quiet",
    )
    if groups["no effect shown"]:
        yield Paragraph(
            "No effect shown is not proof of none: the tasks may not tempt the mistake, or another section may repeat "
            "the rule.",
            "quiet",
        )
    if facets.get("delivery") == "inline":
        yield Paragraph("The guidance was given inline, ahead of each request.", "quiet")
    yield from run_report.warnings(summarise([run]))
    yield from run_report.limits([run])


def as_json(ablation: Ablation, results: Sequence[SectionResult], run: Run) -> dict[str, Any]:
    return {
        "run": str(run.path),
        "arm": ablation.full.name,
        "model": ablation.full.record().facets.get("model"),
        "trials": ablation.experiment.trials,
        "sections": [_section_json(result) for result in results],
        "warnings": summarise([run]).warnings,
        "limits": list(run.about.limits),
    }


def _row(result: SectionResult) -> list[str]:
    section, p = result.removal.section, result.comparison.p_adjusted if result.comparison else None
    return [
        section.id,
        number(section.tokens),
        passes(result.with_it),
        passes(result.without_it),
        UNKNOWN if result.effect is None else points(result.effect),
        UNKNOWN if p is None else p_value(p).removeprefix("p ").removeprefix("= "),
        f"{result.worth}: {result.why}",
    ]


def _section_json(result: SectionResult) -> dict[str, Any]:
    section, comparison = result.removal.section, result.comparison
    return {
        "id": section.id,
        "title": section.title,
        "tokens": section.tokens,
        "tasks": list(result.removal.tasks),
        "verdict": result.worth,
        "why": result.why,
        "with": _tally_json(result.with_it),
        "without": _tally_json(result.without_it),
        "effect": result.effect,
        "p_these_tasks": comparison and comparison.p_these_tasks,
        "p_adjusted": comparison and comparison.p_adjusted,
    }


def _tally_json(tally: Tally | None) -> dict[str, int] | None:
    return None if tally is None else {"passed": tally.passed, "graded": tally.graded, "na": tally.na}
