"""What `critlab init --draft` is about to do, and what came of it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from critlab.experiments.planning import Plan
from critlab.reports.document import Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import counted, dollars, estimate, number
from critlab.suites.drafting.drafter import opening
from critlab.suites.drafting.job import DraftedSuite, Drafting
from critlab.suites.drafting.writing import is_live

_SHOWN_CHARACTERS = 60


def rules_found(job: Drafting) -> Iterator[Block]:
    rows = [[rule.id, opening(rule, _SHOWN_CHARACTERS), number(rule.tokens)] for rule in job.rules]
    yield Table(["rule", "begins", "tokens"], rows)


def plan_blocks(job: Drafting, plan: Plan) -> Iterator[Block]:
    brief = job.drafter.brief
    yield Paragraph(
        f"{job.drafter.model} will draft a check and {counted(brief.tasks, 'task')} for each of "
        f"{counted(len(job.rules), 'rule')}, for an agent that {'edits the files' if brief.edit else 'only replies'}.",
        "strong",
    )
    stored = f", {plan.stored:,} already stored" if plan.stored else ""
    work = f"{counted(plan.attempts, 'rule')} to draft{stored}, in up to {brief.max_drafts} tries each"
    yield Paragraph(f"{work}. Estimated cost: {estimate(plan.cost)}.")


def plan_json(job: Drafting, plan: Plan) -> dict[str, Any]:
    rules = [{"id": rule.id, "text": rule.text, "tokens": rule.tokens} for rule in job.rules]
    work = {"attempts": plan.attempts, "stored": plan.stored, "cost": plan.cost}
    return {"model": job.drafter.model, "edit": job.drafter.brief.edit, **work, "rules": rules}


def result_blocks(job: Drafting, suite: DraftedSuite) -> Iterator[Block]:
    usable = [(each.rule, each.usable) for each in suite.rules if each.usable]
    live = [found for _, found in usable if is_live(found)]
    tasks = counted(sum(len(found.tasks) for found in live), "model-written task")
    wrote = f"Wrote {suite.path}, with {tasks} for {len(live)} of {counted(len(suite.rules), 'rule')}."
    headline = wrote if suite.path else "No rule got a task that can run, so no suite was written."
    cost = "an unknown amount" if suite.cost is None else dollars(suite.cost)
    yield Paragraph(f"{headline} Drafting cost {cost}.", "strong")
    if usable:
        rows = [
            [rule.id, f.draft.check, str(len(f.tasks)), "yes" if f.rubric and f.rubric.when else "no"]
            for rule, f in usable
        ]
        yield Table(["rule", "check", "tasks", "on other tasks too"], rows)
    if not all(found.rubric and found.rubric.when for _, found in usable):
        yield Paragraph(
            'A check marked "no" grades only its own rule\'s tasks. To have it grade another task too, add the rule to '
            "that task's `sections` in the suite.",
            "quiet",
        )
    if untested := [f"{each.rule.id}: {why}" for each in suite.rules if (why := each.why_untested)]:
        yield Heading("Rules that no task tests")
        yield Bullets(untested)
        yield Paragraph("To test one, write a task that names it in `sections`, or draft with a stronger --model.")
    if commands := suite.path and len(usable) - len(live):
        yield Paragraph(f"\n{counted(commands, 'drafted command')} left commented out, for you to read.", "warning")
    if any(each.error for each in suite.rules):
        yield Paragraph("\nTo ask again where the model gave no reply, add --retry-na to the same command.", "warning")
    if lone := suite.path and sum(len(found.tasks) < 2 for found in live):
        yield Paragraph(f"\n{counted(lone, 'rule')} got one task, and `critlab improve` cuts none with under two.")
    if short := suite.path and sum(2 <= len(found.tasks) < job.drafter.brief.tasks for found in live):
        yield Paragraph(
            f"\n{counted(short, 'rule')} got fewer than the {job.drafter.brief.tasks} tasks asked for: the model wrote "
            "too few, or they repeated each other or gave the rule away. Write more, or try a stronger --model."
        )
    if suite.path:
        folder = shlex.quote(str(job.folder.path))
        yield Paragraph(
            f"\nNext: read the suite and mend it, then run `critlab run {folder} --model MODEL --dry-run` to test the "
            "whole file, or `critlab ablate` with --rules to test each rule."
        )


def result_json(job: Drafting, suite: DraftedSuite) -> dict[str, Any]:
    rules = [
        {
            "id": each.rule.id,
            "check": each.usable and each.usable.draft.check,
            "tasks": len(each.usable.tasks) if each.usable else 0,
            "why_untested": each.why_untested,
        }
        for each in suite.rules
    ]
    about = {"model": job.drafter.model, "edit": job.drafter.brief.edit, "cost": suite.cost}
    return {"path": suite.path and str(suite.path), **about, "rules": rules}
