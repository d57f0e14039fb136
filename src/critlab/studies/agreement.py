"""How far a grader's verdicts agree with labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.stats.intervals import rate_interval


@dataclass(frozen=True, slots=True)
class Labelled:
    """A text whose right grade is known. For the abstention detector, `pass` means that it answers."""

    text: str
    label: Literal["pass", "fail"]
    id: str = ""
    prompt: str | None = None
    """What the text answers. A critic is shown it."""
    why: str = ""
    """The grounds for the label, to read beside a disagreement."""

    def __post_init__(self) -> None:
        if self.label not in ("pass", "fail"):
            raise InputError(f"A label is 'pass' or 'fail', not {self.label!r}.")


@dataclass(frozen=True, slots=True)
class Graded:
    case: Labelled
    verdict: Verdict

    def to_dict(self) -> dict[str, Any]:
        case = self.case
        return {"id": case.id, "label": case.label, "why": case.why, "text": case.text} | {
            "verdict": self.verdict.to_dict()
        }


@dataclass(frozen=True)
class Calibration:
    """A grader's verdicts beside the labels. An n/a is counted apart, and is in none of the rates.

    A rate that has nothing to be computed from is None.
    """

    graded: tuple[Graded, ...]

    @cached_property
    def confusion(self) -> dict[str, dict[str, int]]:
        """The counts, by label and then by the grader's outcome."""
        counts = Counter((item.case.label, item.verdict.outcome) for item in self.graded)
        return {label: {said: counts[label, said] for said in ("pass", "fail", "n/a")} for label in ("pass", "fail")}

    @property
    def judged(self) -> int:
        return self._labelled("pass") + self._labelled("fail")

    @property
    def na(self) -> dict[str, int]:
        """The texts that got no verdict, by reason."""
        return dict(Counter(str(item.verdict.reason) for item in self.graded if item.verdict.outcome == "n/a"))

    @property
    def false_approvals(self) -> ErrorRate:
        """Of the texts labelled `fail`, those that the grader passed."""
        return ErrorRate(self.confusion["fail"]["pass"], self._labelled("fail"))

    @property
    def false_rejections(self) -> ErrorRate:
        """Of the texts labelled `pass`, those that the grader failed."""
        return ErrorRate(self.confusion["pass"]["fail"], self._labelled("pass"))

    @property
    def agreement(self) -> float | None:
        return _share(self.confusion["pass"]["pass"] + self.confusion["fail"]["fail"], self.judged)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 1 is full agreement, and 0 is what chance gives, as does passing everything."""
        by_chance = sum(self._labelled(outcome) * self._said(outcome) for outcome in ("pass", "fail"))
        agreed = self.confusion["pass"]["pass"] + self.confusion["fail"]["fail"]
        return _share(agreed * self.judged - by_chance, self.judged**2 - by_chance)

    @property
    def precision(self) -> float | None:
        """At catching what is labelled `fail`, as are `recall` and `f1`."""
        return _share(self.confusion["fail"]["fail"], self._said("fail"))

    @property
    def recall(self) -> float | None:
        return _share(self.confusion["fail"]["fail"], self._labelled("fail"))

    @property
    def f1(self) -> float | None:
        return _share(2 * self.confusion["fail"]["fail"], self._said("fail") + self._labelled("fail"))

    @property
    def disagreements(self) -> list[Graded]:
        """False approvals first."""
        wrong = [item for item in self.graded if item.verdict.outcome not in (item.case.label, "n/a")]
        return sorted(wrong, key=lambda item: item.case.label == "pass")

    @property
    def ungraded(self) -> list[Graded]:
        return [item for item in self.graded if item.verdict.outcome == "n/a"]

    def to_dict(self) -> dict[str, Any]:
        """The calibration as JSON data."""
        measures = ("judged", "na", "confusion", "agreement", "kappa", "precision", "recall", "f1")
        return {
            "texts": len(self.graded),
            **{name: getattr(self, name) for name in measures},
            "false_approvals": self.false_approvals.to_dict(),
            "false_rejections": self.false_rejections.to_dict(),
            "disagreements": [item.to_dict() for item in self.disagreements],
            "ungraded": [item.to_dict() for item in self.ungraded],
        }

    def _labelled(self, label: str) -> int:
        return self.confusion[label]["pass"] + self.confusion[label]["fail"]

    def _said(self, outcome: str) -> int:
        return self.confusion["pass"][outcome] + self.confusion["fail"][outcome]


@dataclass(frozen=True, slots=True)
class ErrorRate:
    count: int
    of: int

    @property
    def rate(self) -> float | None:
        return _share(self.count, self.of)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Exact, at 95%, for texts that are independent of each other."""
        return rate_interval(self.count, self.of) if self.of else None

    def to_dict(self) -> dict[str, Any]:
        return {"count": self.count, "of": self.of, "rate": self.rate, "interval": self.interval}


def require_cases(cases: Iterable[object]) -> list[Labelled]:
    given = [] if isinstance(cases, str) else list(cases)
    labelled = [case for case in given if isinstance(case, Labelled)]
    if not given or len(labelled) < len(given):
        raise InputError("Calibration needs at least one Labelled text, and nothing else. read_labels reads a file.")
    return labelled


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
