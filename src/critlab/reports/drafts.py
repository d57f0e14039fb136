"""Drafts, and what each arm made of them, in words that a lab can translate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from critlab.core.verdict import Verdict
from critlab.reports.document import Block, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, number, passes, percent
from critlab.results.drafts import Count, Drafting, drafting
from critlab.results.summary import Summary

Words = Mapping[str, str]

WORDS: Words = {
    "was_cut_off": "It was cut off at the token limit, so it can't be graded.",
    "ungraded": "Not graded: {reason}.",
    "approves": "The model approves.",
    "objects": "The model objects: {fixes}",
    "critic_error": "The critique could not be used, which is not an approval.",
    "means": "Means for each arm (n = {n})",
    "means_columns": "Arm | Score | Passed | Drafts | Cut off | Calls | Tokens | Seconds",
    "changes": "After the first draft (95% intervals)",
    "changes_rows": "Failing drafts mended | Passing drafts broken | Revisions that lost a check | "
    "Failing drafts approved | Passing drafts approved | Tokens added per attempt | "
    "Mended per 1,000 tokens | Broken per 1,000 tokens",
}


def marks(verdict: Verdict, words: Words) -> Paragraph:
    """A tick or a cross for each check."""
    if verdict.outcome == "n/a":
        phrase = "was_cut_off" if verdict.reason == "truncated" else "ungraded"
        return Paragraph(words[phrase].format(reason=verdict.reason), "warning")
    ticks = "  ".join(f"{'✓' if check.passed else '✗'} {check.id}" for check in verdict.checks)
    count = f"{len(verdict.checks) - len(verdict.failed_checks)}/{len(verdict.checks)}"
    return Paragraph(f"{count}  {ticks}", "good" if verdict.outcome == "pass" else "plain")


def opinion(critique: Verdict, words: Words) -> Paragraph:
    phrase = {"pass": "approves", "fail": "objects", "n/a": "critic_error"}[critique.outcome]
    return Paragraph(words[phrase].format(fixes=" ".join(check.message for check in critique.failed_checks)))


def means(arms: Mapping[str, Drafting], words: Words) -> Iterator[Block]:
    yield Heading(words["means"].format(n=max(arm.drafts.known for arm in arms.values())))
    yield Table(
        words["means_columns"].split(" | "),
        [
            [
                *(name, percent(arm.score.mean), passes(arm.answers), number(arm.drafts.mean, 1), _count(arm.cut_off)),
                *(number(arm.calls.mean, 1), number(_tokens(arm)), number(arm.spent.seconds.mean)),
            ]
            for name, arm in arms.items()
        ],
    )


def changes(arms: Mapping[str, Drafting], words: Words) -> Iterator[Block]:
    """What each arm did with its first drafts. An arm's column is left out if it has no loop."""
    if not (columns := {name: _changes(arm) for name, arm in arms.items() if arm.added_tokens.known}):
        return
    rows = zip(words["changes_rows"].split(" | "), *columns.values(), strict=False)
    yield Heading(words["changes"])
    yield Table(["", *columns], [row for row in rows if set(row[1:]) != {UNKNOWN}])


def after_a_shared_draft(summary: Summary) -> Iterator[Block]:
    """The section of `critlab report`."""
    if len(summary.runs) == 1 and summary.shares_drafts:
        arms, run = drafting(summary.runs, summary.cuts[0].name), summary.runs[0]
        yield from changes({arm.name: arms[arm.name] for arm in run.arms if "starts_from" in arm.facets}, WORDS)


def as_json(arm: Drafting) -> dict[str, Any]:
    counts = {name: getattr(arm, name) for name in ("cut_off", "mended", "broken", "regressed")}
    return {
        "score": None if arm.score.mean is None else round(arm.score.mean, 3),
        "passed": arm.answers.passed,
        "graded": arm.answers.graded,
        "na": arm.answers.na,
        "drafts": arm.drafts.mean or 0,
        "calls": arm.calls.mean or 0,
        "tokens": _tokens(arm) or 0,
        "seconds": arm.spent.seconds.mean or 0,
        "failing_reviewed": arm.failing_reviewed,
        "failing_approved": arm.failing_approved,
        "added_tokens": arm.added_tokens.mean,
        **{
            name: {"count": each.count, "total": each.total, "interval": each.interval} for name, each in counts.items()
        },
    }


def _changes(arm: Drafting) -> list[str]:
    rates = (arm.mended, arm.broken, arm.regressed, arm.approved_failing, arm.approved_passing)
    bought = (arm.per_1000_tokens(events) for events in (arm.mended, arm.broken))
    return [
        *(f"{_count(each)} ({_span(each.interval, 0, scale=100)}%)" if each.interval else UNKNOWN for each in rates),
        number(arm.added_tokens.mean),
        *(f"{_rounded(each[0], 1)} ({_span(each[1:], 1)})" if each else UNKNOWN for each in bought),
    ]


def _span(ends: tuple[float, float], decimals: int, scale: int = 1) -> str:
    return "–".join(_rounded(end * scale, decimals) for end in ends)


def _rounded(value: float, decimals: int) -> str:
    """With one more decimal where it would otherwise seem to reach 0 or 100."""
    shown = round(value, decimals)
    return number(value, decimals + (shown in (0, 100) and shown != value))


def _count(found: Count) -> str:
    return f"{found.count}/{found.total}" if found.total else UNKNOWN


def _tokens(arm: Drafting) -> float | None:
    read, written = arm.spent.input_tokens.mean, arm.spent.output_tokens.mean
    return None if read is None or written is None else read + written
