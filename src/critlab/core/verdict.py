"""What a judge says of a text, and the protocol of a judge."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, Protocol, get_args, runtime_checkable

from critlab.errors import InputError

Outcome = Literal["pass", "fail", "n/a"]
FailReason = Literal["unmet", "abstained", "silent_wrong"]
NaReason = Literal["empty", "error", "timeout", "truncated", "filtered", "paused", "grader_error"]
Reason = FailReason | NaReason

NO_ASSERTION = "no_assertion"
"""The flag of an n/a from an evaluator that only measures, and so has no say among other graders."""
ALTERED = "altered"
"""The flag of a verdict on a stored answer from which a key had been erased."""

_REASONS: dict[str, tuple[str | None, ...]] = {"pass": (None,), "fail": get_args(FailReason), "n/a": get_args(NaReason)}


@dataclass(frozen=True, slots=True)
class CheckResult:
    """One criterion, applied to one text."""

    id: str
    passed: bool
    evidence: str | None = None
    """The text that decided the check, whether it passed or failed; None when an absence decided it."""
    line: int | None = None
    """The line of the graded text on which the evidence starts, counted from 1."""
    message: str = ""
    """On a failure, what is wrong or how to mend it."""

    def describe(self) -> str:
        """The id, the message and the evidence with its line, in one line."""
        text = f"{self.id}: {self.message}" if self.message else self.id
        if self.evidence is None:
            return text
        place = "" if self.line is None else f"line {self.line}: "
        return f"{text} ({place}{self.evidence!r})"


@dataclass(frozen=True, slots=True)
class Verdict:
    """A grade with its grounds. An n/a is never a pass and never a fail, so a verdict has no truth value."""

    outcome: Outcome
    reason: Reason | None = None
    """Why it failed or could not be graded; None on a pass."""
    score: float | None = None
    """From 0 to 1, and None on n/a. Left out, it is 1 for a pass and 0 for a fail."""
    checks: tuple[CheckResult, ...] = ()
    detail: str | None = None
    """What the checks don't tell: the error behind an n/a, or a critic's unreadable reply."""
    flags: tuple[str, ...] = ()
    """A judge's own marks, such as `distractor` on a silent wrong read."""
    cost: float | None = None
    """The US dollars that grading took; None if it was free, or if `model` has no known price."""
    model: str | None = None
    """The model that graded, if one did."""

    def __post_init__(self) -> None:
        if self.outcome not in _REASONS:
            raise InputError(f"A verdict's outcome is 'pass', 'fail' or 'n/a', not {self.outcome!r}.")
        if self.outcome == "fail" and self.reason is None:
            object.__setattr__(self, "reason", "unmet")
        if self.reason not in _REASONS[self.outcome]:
            allowed = ", ".join(map(repr, _REASONS[self.outcome]))
            raise InputError(f"The reason of a {self.outcome!r} verdict is one of {allowed}, not {self.reason!r}.")
        if self.score is None:
            if self.outcome != "n/a":
                object.__setattr__(self, "score", float(self.outcome == "pass"))
        elif self.outcome == "n/a" or not 0 <= self.score <= 1:
            raise InputError(f"A verdict's score is from 0 to 1, and None on n/a; got {self.score!r}.")

    def __bool__(self) -> NoReturn:
        raise TypeError("A verdict has no truth value, which would turn n/a into fail: test verdict.outcome == 'pass'.")

    @property
    def failed_checks(self) -> tuple[CheckResult, ...]:
        return tuple(check for check in self.checks if not check.passed)

    def feedback(self) -> str:
        """What to tell a model so that it can mend its answer; empty on a pass."""
        if self.outcome == "pass":
            return ""
        if self.outcome == "n/a":
            return f"The answer could not be graded ({self.reason})."
        return "\n".join(f"- {check.describe()}" for check in self.failed_checks) or self.detail or str(self.reason)

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON data."""
        return {
            "outcome": self.outcome,
            "reason": self.reason,
            "score": self.score,
            "checks": [
                {"id": c.id, "passed": c.passed, "evidence": c.evidence, "line": c.line, "message": c.message}
                for c in self.checks
            ],
            "detail": self.detail,
            "flags": list(self.flags),
            **({} if self.cost is None and self.model is None else {"cost": self.cost, "model": self.model}),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Verdict:
        checks = tuple(CheckResult(**check) for check in data.get("checks", ()))
        rest = (data.get("detail"), tuple(data.get("flags", ())), data.get("cost"), data.get("model"))
        return cls(data["outcome"], data.get("reason"), data.get("score"), checks, *rest)


@runtime_checkable
class Judge(Protocol):
    """Grades a text: pure, synchronous, and with no model.

    Any class with this method will do. A run notices when its fields or code change. If it also depends on a file or a
    service, give it a `version`, and change that whenever its verdicts would change.
    """

    def grade(self, text: str) -> Verdict: ...
