"""The part of a run's report that tells which of a suite's rules each arm followed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from critlab.reports.decisions.findings import with_sentence
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, passes
from critlab.results.summary import Summary
from critlab.stats.comparison import Comparison, Tally
from critlab.stats.intervals import rate_interval


def blocks(summary: Summary) -> Iterator[Block]:
    if not (rules := summary.findings.rules):
        return
    compared = [f"{each.arm} against {each.baseline}" for each in summary.comparisons]
    yield Heading("Rules followed")
    yield Table(
        ["rule", "tasks", *summary.arms, *(["result"] if len(compared) == 1 else compared)],
        [
            [rule.id, str(rule.tasks), *map(_followed, rule.arms.values()), *map(_result, rule.comparisons)]
            for rule in rules
        ],
    )
    yield Paragraph(
        "How many answers followed each rule, out of the graded ones that it applied to, with a 95% interval for these "
        "tasks. A result uses the tasks where the rule applied in both arms, and is corrected for the number of rules. "
        "A critic, a command or a rubric with no `when` applies only to the tasks that name its rule. A rule that "
        "applied to no answer is not listed.",
        "quiet",
    )


def as_json(summary: Summary) -> dict[str, Any]:
    rules = [
        {
            "id": rule.id,
            "tasks": rule.tasks,
            "arms": {
                arm: {"followed": tally.passed, "applied": tally.graded, "interval": _interval(tally)}
                for arm, tally in rule.arms.items()
            },
            "comparisons": [with_sentence(comparison) for comparison in rule.comparisons],
        }
        for rule in summary.findings.rules
    ]
    return {"rules": rules} if rules else {}


def _interval(tally: Tally) -> tuple[float, float] | None:
    return rate_interval(tally.passed, tally.graded) if tally.graded else None


def _followed(tally: Tally) -> str:
    ends = _interval(tally)
    return UNKNOWN if ends is None else f"{passes(tally)} ({100 * ends[0]:.0f}–{ends[1]:.0%})"


def _result(comparison: Comparison) -> str:
    return comparison.conclusion if comparison.tasks else UNKNOWN
