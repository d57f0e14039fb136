"""Labelled examples, and whether a rubric tells them apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from critlab.core.verdict import Judge, Verdict
from critlab.judges.rubrics.checks import RubricError, unmet_expectation


@dataclass(frozen=True)
class Example:
    """An answer whose grade is known. A plain string will do where there is no more to say."""

    text: str
    _: KW_ONLY
    fails: Sequence[str] = ()
    """In a bad example, the ids of checks that it has to fail. It may fail others too."""
    note: str | None = None
    """What it shows, or where it came from."""

    def __post_init__(self) -> None:
        if unmet_expectation("text", self.text):
            raise RubricError(f"an example should be text or an Example, and is {self.text!r}.")
        object.__setattr__(self, "fails", (self.fails,) if isinstance(self.fails, str) else tuple(self.fails))

    def to_json(self) -> str | dict[str, Any]:
        """The example as a rubric file has it."""
        more = {key: value for key, value in (("fails", list(self.fails)), ("note", self.note)) if value}
        return {"text": self.text, **more} if more else self.text


@dataclass(frozen=True)
class SelfTest:
    """Whether a rubric passed its good examples and failed its bad ones."""

    problems: tuple[str, ...]
    """One sentence for each example that was graded wrongly, or for a kind of example that is missing."""

    @property
    def passed(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.passed


def selftest(judge: Judge, good: Sequence[Example], bad: Sequence[Example]) -> SelfTest:
    return SelfTest((*_problems(judge, "good", good), *_problems(judge, "bad", bad)))


def _problems(judge: Judge, label: str, examples: Sequence[Example]) -> Iterator[str]:
    if not examples:
        outcome = "pass" if label == "good" else "fail"
        yield f"There is no {label} example to show that an answer can {outcome}. Add one under examples.{label}."
    for number, example in enumerate(examples, 1):
        if problem := misgrading(example, label, judge.grade(example.text)):
            yield f"{label.capitalize()} example {number} ({excerpt(example.text)}) {problem}"


def misgrading(example: Example, label: str, verdict: Verdict) -> str | None:
    """How the verdict differs from the example's label, or None if they agree."""
    if verdict.outcome == "n/a":
        return f"could not be graded: {verdict.detail or verdict.reason}"
    if label == "good":
        return (
            f"fails {'; '.join(check.describe() for check in verdict.failed_checks)}" if verdict.failed_checks else None
        )
    if verdict.outcome == "pass":
        return "passes every check."
    failed = [check.id for check in verdict.failed_checks]
    missed = [name for name in example.fails if name not in failed]
    return f"should fail {', '.join(missed)}, and fails only {', '.join(failed)}." if missed else None


def excerpt(text: str, width: int = 50) -> str:
    """The start of a text, in quotes and on one line."""
    start = " ".join(text[: width * 4].split())
    return f"“{start if len(start) <= width else f'{start[: width - 1]}…'}”"
