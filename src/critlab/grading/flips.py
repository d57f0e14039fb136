"""The answers on which two cuts disagree."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from critlab.core.verdict import Verdict
from critlab.store.records import Attempt


@dataclass(frozen=True)
class Flip:
    """An answer on which two cuts disagree."""

    task: str
    arm: str
    trial: int
    repair: bool
    before: Verdict
    after: Verdict

    @property
    def why(self) -> str:
        if self.after.outcome == "n/a":
            return f"now n/a: {self.after.detail or self.after.reason}"
        if self.after.outcome == "fail":
            return f"now fails {_grounds(self.after)}"
        return f"no longer fails {_grounds(self.before)}" if self.before.outcome == "fail" else "can now be graded"


def _grounds(verdict: Verdict) -> str:
    return "; ".join(check.describe() for check in verdict.failed_checks) or f"({verdict.detail or verdict.reason})"


def flips(before: Iterable[Attempt], after: Iterable[Attempt]) -> list[Flip]:
    """The differing outcomes of two cuts of the same answers."""
    return [
        Flip(new.task, new.arm, new.trial, new.repair, old.verdict, new.verdict)
        for old, new in zip(before, after, strict=True)
        if old.verdict is not None and new.verdict is not None and old.verdict.outcome != new.verdict.outcome
    ]
