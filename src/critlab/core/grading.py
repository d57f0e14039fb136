"""Grades one answer. Runs, capabilities and integrations all grade through here, and so give the same verdict."""

from __future__ import annotations

from critlab.core.answer import Answer
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict


def ungradable(answer: Answer) -> Verdict | None:
    """The n/a verdict of an answer that failed, was cut off or is empty; None if it can be graded."""
    return Verdict("n/a", reason, detail=answer.error) if (reason := answer.na_reason) else None


def grade(judge: Judge, submission: Submission) -> Verdict:
    """The verdict of a judge. An answer that can't be graded never reaches it, and its crash is n/a."""
    if (verdict := ungradable(submission.answer)) is not None:
        return verdict
    try:
        # A rubric reads the whole attempt, unless a subclass has its own way to grade a text.
        whole = getattr(judge, "grade_submission", None)
        if whole and _defined_by(judge, "grade") is _defined_by(judge, "grade_submission"):
            return as_verdict(whole(submission))
        text = submission.answer.text
        return as_verdict(judge.grade(text)) if text.strip() else Verdict("n/a", "empty")
    except Exception as error:
        return crashed(error)


def no_verdict(why: str) -> Verdict:
    """The n/a of a grader that could not say."""
    return Verdict("n/a", "grader_error", detail=why)


def crashed(error: BaseException) -> Verdict:
    return no_verdict(f"{type(error).__name__}: {error}")


def _defined_by(judge: object, method: str) -> type | None:
    return next((kind for kind in type(judge).__mro__ if method in vars(kind)), None)


def as_verdict(value: object) -> Verdict:
    if not isinstance(value, Verdict):
        raise TypeError(f"The grader returned {type(value).__name__}, not a Verdict")
    return value
