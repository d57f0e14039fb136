"""What a rule is, and how it shows its grounds."""

from __future__ import annotations

from collections.abc import Callable

from critlab.core.verdict import CheckResult
from critlab.judges.rubrics.checks import Check
from critlab.judges.text.reading import View

Rule = Callable[[View], CheckResult]

_MAX_EVIDENCE = 200


def located(check: Check, view: View, start: int, end: int, problem: str | None) -> CheckResult:
    """A result whose evidence is a stretch of the view. It fails if there is a problem."""
    found = view.text[start:end]
    evidence = found.strip()
    if evidence:
        start += found.index(evidence[0])
    evidence = evidence or found
    if len(evidence) > _MAX_EVIDENCE:
        evidence = f"{evidence[: _MAX_EVIDENCE - 1]}…"
    return CheckResult(check.id, problem is None, *view.cite(start, evidence), problem or "")


def advised(check: Check, finding: str) -> str:
    """For checks that measure something: the writer needs the measure as well as the advice."""
    return f"{finding} {check.feedback}" if check.feedback else finding
