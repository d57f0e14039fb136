"""What an audit finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

Hole = Literal[
    "selftest_fails",
    "unpinned_check",
    "unpinned_alternative",
    "refusal_passes",
    "unrelated_passes",
    "echo_passes",
    "prose_passes",
    "comment_passes",
    "matches_empty",
    "backtracks",
    "unpinned_order",
]
"""A wrong answer can pass, or a part of the rubric is untested. These fail the audit."""

Advice = Literal[
    "echo_nearly_passes",
    "prompt_gives_answer",
    "brittle",
    "matches_inside_word",
    "never_varies",
    "unused_waiver",
    "file_warning",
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
