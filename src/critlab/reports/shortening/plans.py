"""What an ablation or an improvement will cost, and what it can't show, said before anything is spent."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from critlab.design.differences import some
from critlab.experiments.experiment import Plan
from critlab.reports.document import Block, Paragraph, Table
from critlab.reports.figures import counted, dollars, estimate
from critlab.reports.plan import new_warnings
from critlab.stats.margins import fewest_pairs, pairs_to_prove
from critlab.studies.ablation.design import Ablation
from critlab.studies.ablation.results import hopeless, trials_needed
from critlab.studies.improvement.improvement import Improvement, ImprovementPlan


def of_ablation(ablation: Ablation, plan: Plan, *, listed: bool = False) -> Iterator[Block]:
    experiment, design = ablation.experiment, ablation.design
    tasks, trials, tested = len(experiment.tasks), experiment.trials, design.tested
    model, parts = ablation.full.record().facets.get("model"), counted(len(design.parts), design.unit)
    how = (
        f"Screening {parts} of the arm {design.arm}, a random half in each attempt"
        if design.screen
        else f"Taking {len(tested)} of {parts} out of the arm {design.arm}, one at a time"
    )
    yield Paragraph(f"{how}: {counted(tasks, 'task')}, {counted(trials, 'trial')} each, on {model}.", "strong")
    cost = estimate(plan.cost)
    yield Paragraph(f"{counted(plan.attempts, 'attempt')} to make{_paid(plan.stored)}. Estimated cost: {cost}.")
    yield from new_warnings(experiment, plan.warnings)
    if lost := hopeless(design, tasks, trials):
        yield Paragraph(
            f"{counted(trials, 'trial')} could never show an effect for {len(lost)} of the "
            f"{counted(len(tested), design.unit)} tested, whatever the answers. Use -n "
            f"{max(trials_needed(part, design, tasks) for part in lost)} at the least, add tasks, or test fewer with "
            "--section.",
            "warning",
        )
    pairs = fewest_pairs(design.margin) if design.margin else 0
    if short := [part for part in tested if 0 < len(part.tasks) * trials / (1 + design.screen) < pairs]:
        yield Paragraph(
            f"To show that a {design.unit} has no effect takes at least {pairs} attempts with it and {pairs} without, "
            f"and this plan has fewer for {counted(len(short), design.unit)}. It can still show that one matters. To "
            "find what can go, `critlab improve` needs fewer attempts.",
            "quiet",
        )
    if listed:
        rows = [(part.id, f"{part.tokens:,}", f"{len(part.tasks):,}") for part in design.parts]
        yield Table((design.unit, "tokens", "tasks"), rows)


def ablation_json(ablation: Ablation, plan: Plan) -> dict[str, Any]:
    design, tasks = ablation.design, len(ablation.experiment.tasks)
    tested, lost = set(design.tested), set(hopeless(design, tasks, ablation.experiment.trials))
    sections = [
        {
            "id": part.id,
            "lines": part.lines,
            "tokens": part.tokens,
            "tasks": list(part.tasks),
            "could_show_an_effect": part in tested - lost,
            "trials_needed": trials_needed(part, design, tasks) if part in tested else None,
        }
        for part in design.parts
    ]
    return asdict(plan) | {"sections": sections}


def of_improvement(improvement: Improvement, plan: ImprovementPlan) -> Iterator[Block]:
    trials, rules = improvement.experiment.trials, counted(len(plan.to_try) + len(plan.untested), "rule")
    yield Paragraph(
        f"Trying to do without {len(plan.to_try)} of {rules}, on {counted(len(plan.search), 'task')}. The proof "
        f"is on {counted(len(plan.held_out), 'held-out task')}, with {counted(trials, 'trial')} each.",
        "strong",
    )
    for why, count in Counter(plan.untested.values()).most_common():
        ids = [id for id, own in plan.untested.items() if own == why]
        yield Paragraph(f"A rule stays if {why}. That keeps {counted(count, 'rule')}: {some(ids)}.", "quiet")
    if plan.problem:
        return
    varies = plan.most_attempts > plan.attempts
    more = f", and up to {plan.most_attempts:,} if the answers vary a lot" * varies
    cost = estimate(plan.cost)
    cost += f" to {dollars(plan.most_cost)}" if varies and plan.cost else ""
    yield Paragraph(
        f"{'About ' * varies}{counted(plan.attempts, 'attempt')} to make{more}{_paid(plan.stored)}. "
        f"Estimated cost: {cost}."
    )
    yield from new_warnings(improvement.experiment, plan.warnings)
    if plan.attempts and (needed := math.ceil(pairs_to_prove(improvement.margin, 0.9) / len(plan.held_out))) > trials:
        yield Paragraph(
            f"So few held-out attempts can prove the margin only if nearly all of them agree. If each task passes nine "
            f"times in ten, it takes about -n {needed}.",
            "warning",
        )


def _paid(stored: int) -> str:
    return f", {stored:,} already paid for" if stored else ""
