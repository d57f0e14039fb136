"""Whether a rubric tells its examples apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from critlab.core.verdict import Verdict
from critlab.judges.rubrics.examples import Example

Grade = Callable[[Example], Verdict]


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


def selftest(grade: Grade, good: Sequence[Example], bad: Sequence[Example]) -> SelfTest:
    return SelfTest((*_problems(grade, "good", good), *_problems(grade, "bad", bad)))


def _problems(grade: Grade, label: str, examples: Sequence[Example]) -> Iterator[str]:
    if not examples:
        outcome = "pass" if label == "good" else "fail"
        yield f"There is no {label} example to show that an answer can {outcome}. Add one under examples.{label}."
    for number, example in enumerate(examples, 1):
        if problem := misgrading(example, label, grade(example)):
            shown = excerpt(str(replace(example, fails=(), note=None)))
            yield f"{label.capitalize()} example {number} ({shown}) {problem}"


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
