"""One run against another, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from critlab.reports.decisions.findings import other_outcomes, says_more, tally_json, with_sentence
from critlab.reports.document import Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import passes, signed_points
from critlab.results.versus import BASE, ArmChange, RunComparison

_MOST_TASKS = 40


def blocks(found: RunComparison) -> Iterator[Block]:
    yield Heading(f"{found.new} against {found.base}", 1)
    yield from (Paragraph(arm.sentence, "strong") for arm in found.arms)
    yield from (Paragraph(text, "warning") for text in found.warnings)
    for arm in found.arms:
        yield from _tasks(arm, f", in {arm.arm}" if len(found.arms) > 1 else "")
    others = [(arm.arm, each) for arm in found.arms for each in arm.metrics.values() if says_more(each, arm.comparison)]
    yield from other_outcomes(others, BASE)
    if changes := [f"{arm.arm}: {text}" for arm in found.arms for text in arm.changes]:
        yield Heading(f"What differs from {found.base}")
        yield Bullets(changes)


def _tasks(arm: ArmChange, where: str) -> Iterator[Block]:
    c, broke = arm.comparison, set(arm.broke)
    fell = [each for each in arm.tasks if each.difference < 0]
    yield Heading(f"Tasks that got worse{where}")
    yield Paragraph(
        f"{len(broke):,} broke (the pass rate fell by 50 points or more), {len(fell) - len(broke):,} fell by less, "
        f"{c.same:,} stayed the same and {c.improved:,} improved."
    )
    if fell:
        yield Table(
            ["task", "base", "new", "points", ""],
            [
                [t.task, passes(t.base), passes(t.new), signed_points(t.difference), "broke" * (t.task in broke)]
                for t in fell[:_MOST_TASKS]
            ],
        )
        more = f"These are the {_MOST_TASKS} largest falls; --json lists them all. " * (len(fell) > _MOST_TASKS)
        yield Paragraph(f"{more}A single task can fall by chance, so read its answers before you act.", "quiet")


def as_json(found: RunComparison) -> dict[str, Any]:
    whole = ("base", "new", "margin", "gate", "difference", "interval", "broke", "sentence", "warnings")
    return {name: getattr(found, name) for name in whole} | {"arms": [*map(_arm, found.arms)]}


def _arm(arm: ArmChange) -> dict[str, Any]:
    plain = ("arm", "base_arm", "gate", "sentence", "interval", "trials_needed", "broke", "absent", "changes")
    return {name: getattr(arm, name) for name in plain} | {
        "comparison": with_sentence(arm.comparison),
        "metrics": {name: with_sentence(each) for name, each in arm.metrics.items()},
        "tasks": {each.task: {"base": tally_json(each.base), "new": tally_json(each.new)} for each in arm.tasks},
    }
