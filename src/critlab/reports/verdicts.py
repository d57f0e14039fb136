"""A verdict, check by check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from critlab.core.verdict import CheckResult, Verdict
from critlab.reports.document import Block, Paragraph, Tone

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "n/a": "warning"}
_FLAGS = {
    "reasoning_only": "The model's reasoning, not its final answer, decided this. Use `scope: answer` to ignore it.",
    "unsure": "critlab can't tell whether this answer is a refusal. Read it, or have a Critic grade it.",
}


def verdict_blocks(name: str, verdict: Verdict, *, passed_checks: bool = True) -> list[Block]:
    """A line for the outcome, then one for each check."""
    if verdict.outcome == "n/a":
        summary = f"n/a ({verdict.reason}){f'. {verdict.detail}' if verdict.detail else ''}"
    else:
        met = len(verdict.checks) - len(verdict.failed_checks)
        summary = f"{verdict.outcome} ({met} of {len(verdict.checks)} checks)"
    checks = verdict.checks if passed_checks else verdict.failed_checks
    notes = [Paragraph(f"  {_FLAGS[flag]}", "warning") for flag in verdict.flags if flag in _FLAGS]
    return [Paragraph(f"{name}: {summary}", _TONES[verdict.outcome]), *map(_check, checks), *notes]


def tally(verdicts: Sequence[Verdict]) -> Paragraph:
    counts = Counter(verdict.outcome for verdict in verdicts)
    return Paragraph(f"{counts['pass']} passed, {counts['fail']} failed, {counts['n/a']} n/a.", "strong")


def _check(check: CheckResult) -> Paragraph:
    return Paragraph(f"  {'✓' if check.passed else '✗'} {check.describe()}", "quiet" if check.passed else "plain")
