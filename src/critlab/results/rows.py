"""An attempt as one flat row, for data frames and spreadsheets."""

from __future__ import annotations

from critlab.store.records import Attempt

COLUMNS: dict[str, type] = {
    "task": str,
    "arm": str,
    "trial": int,
    "repair": bool,
    "outcome": str,
    "reason": str,
    "passed": bool,
    "score": float,
    "failed_checks": str,
    "model": str,
    "effort": str,
    "input_tokens": int,
    "output_tokens": int,
    "cache_read_tokens": int,
    "requests": int,
    "cost": float,
    "seconds": float,
    "error": str,
    "text": str,
}


def row_of(attempt: Attempt) -> tuple[str | float | None, ...]:
    """The values of `COLUMNS`, with None for whatever is unknown."""
    answer, verdict, usage = attempt.answer, attempt.verdict, attempt.answer.usage
    graded = (None,) * 5
    if verdict is not None:
        passed = None if verdict.outcome == "n/a" else verdict.outcome == "pass"
        failed = " ".join(check.id for check in verdict.failed_checks)
        graded = (verdict.outcome, verdict.reason, passed, verdict.score, failed)
    tokens = (
        (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.requests) if usage else (None,) * 4
    )
    place = (attempt.task, attempt.arm, attempt.trial, attempt.repair)
    values = (
        *place,
        *graded,
        answer.model,
        answer.effort,
        *tokens,
        answer.cost,
        answer.seconds,
        answer.error,
        answer.text,
    )
    # A lone surrogate survives in JSON, but neither Arrow nor a UTF-8 file takes one.
    return tuple(value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values)
