"""What an audit finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

Hole = Literal[
    "selftest_fails",  # An example is graded wrongly, or there is no good or no bad one.
    "unpinned_check",  # No example needs this check.
    "unpinned_alternative",  # No example needs one top-level alternative of a pattern.
    "refusal_passes",  # A flat refusal passes.
    "unrelated_passes",  # An off-topic answer passes.
    "echo_passes",  # The prompt, or part of it, passes.
    "prose_passes",  # Naming the fix in prose passes.
    "comment_passes",  # Naming the fix in a comment passes.
    "matches_empty",  # A pattern matches the empty string.
    "backtracks",  # A pattern has ambiguous nested repeats, or was too slow on 1,000 characters made to stress it.
    "unpinned_order",  # No example tests the order of an `in_order`.
]
"""A wrong answer can pass, or a part of the rubric is untested. These fail the audit."""

Advice = Literal[
    "echo_nearly_passes",  # The prompt meets most `must` checks, and either all checks but one or 70% of them.
    "prompt_gives_answer",  # The prompt matches a `must` pattern.
    "brittle",  # A good example fails with other quotes, spacing or line endings, or with a fence or a title added.
    "matches_inside_word",  # A word or a number also matches inside a longer one.
    "never_varies",  # Every answer of a run passes the check, or none does.
    "unused_waiver",  # A waiver matches no finding.
    "file_warning",  # The file may not say what was meant.
]
"""Whether it matters depends on the task, so a person decides."""

KINDS: tuple[str, ...] = (*get_args(Hole), *get_args(Advice))


@dataclass(frozen=True)
class Finding:
    rubric: str
    check: str | None
    """None when it is about the rubric as a whole."""
    kind: Hole | Advice
    message: str
    """What is wrong, and how to mend it."""
    example: str | None = None
    """The answer that shows it, or the example to add."""

    @property
    def severity(self) -> Literal["hole", "advice"]:
        return "hole" if self.kind in get_args(Hole) else "advice"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"severity": self.severity}


@dataclass(frozen=True)
class Audit:
    """The findings on one rubric. It is clean when there are none, and passes when none is a hole."""

    findings: tuple[Finding, ...]
    waived: tuple[tuple[Finding, str], ...] = ()
    """The findings that the rubric says are intended, each with its reason."""

    @property
    def passed(self) -> bool:
        return all(finding.severity == "advice" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.passed
