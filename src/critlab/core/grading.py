"""Grades one answer. Runs, capabilities and integrations all grade through here, and so give the same verdict."""

from __future__ import annotations

from critlab.core.answer import Answer
from critlab.core.verdict import Judge, Verdict


def ungradable(answer: Answer) -> Verdict | None:
    """The n/a verdict of an answer that failed, was cut off or is empty; None if it can be graded."""
    return Verdict("n/a", reason, detail=answer.error) if (reason := answer.na_reason) else None


def grade(judge: Judge, answer: Answer) -> Verdict:
    """The verdict on an answer. One that can't be graded never reaches the judge, and a judge's crash is n/a."""
    if (verdict := ungradable(answer)) is not None:
        return verdict
    try:
        return _as_verdict(judge.grade(answer.text))
    except Exception as error:
        return Verdict("n/a", "grader_error", detail=f"{type(error).__name__}: {error}")


def _as_verdict(value: object) -> Verdict:
    if not isinstance(value, Verdict):
        raise TypeError(f"grade() returned {type(value).__name__}, not a Verdict")
    return value
