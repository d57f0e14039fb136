"""The rule that accepts a configuration: no needle is wrong, the facts survive, and tokens are saved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from critlab.core.verdict import Verdict
from critlab.stats.intervals import rate_upper_bound
from critlab.stats.margins import gate_of
from critlab.stats.wording import span

Outcome = Literal["correct", "abstained", "silent_wrong", "no_answer"]
Status = Literal["accepted", "rejected", "undecided", "control"]


def outcome_of(verdict: Verdict | None) -> Outcome:
    if verdict is None or verdict.outcome == "n/a":
        return "no_answer"
    if verdict.outcome == "pass":
        return "correct"
    return "abstained" if verdict.reason == "abstained" else "silent_wrong"


@dataclass(frozen=True)
class Reads:
    """How the questions of one kind came out."""

    correct: int = 0
    abstained: int = 0
    silent_wrong: int = 0
    no_answer: int = 0
    not_asked: int = 0
    distractor: int = 0
    """The silent wrong reads that were the planted near miss."""
    predicted: int = 0
    """Those that differ only by confusable glyphs, as every near miss does."""

    @classmethod
    def count(cls, verdicts: Iterable[Verdict | None], planned: int) -> Reads:
        counts = Counter[str]()
        for verdict in verdicts:
            planned -= 1
            counts[outcome_of(verdict)] += 1
            counts.update({"distractor", "predicted"}.intersection(() if verdict is None else verdict.flags))
        return cls(**counts, not_asked=planned)

    @property
    def answered(self) -> int:
        return self.correct + self.abstained + self.silent_wrong

    @property
    def unanswered(self) -> int:
        return self.no_answer + self.not_asked

    @property
    def total(self) -> int:
        return self.answered + self.unanswered

    @property
    def accuracy(self) -> float | None:
        """The share of the answered questions that were read right. No answer is not a misread."""
        return self.correct / self.answered if self.answered else None

    @property
    def silent_wrong_bound(self) -> float | None:
        """The highest silent-wrong rate that this sample leaves plausible: exact, one-sided, 95%."""
        return rate_upper_bound(self.silent_wrong, self.answered) if self.answered else None


@dataclass(frozen=True)
class Decision:
    status: Status
    reason: str


@dataclass(frozen=True)
class GistChange:
    """The share of facts read from pages, less the share read from the text, and how far below zero it may be."""

    interval: tuple[float, float]
    margin: float

    def __str__(self) -> str:
        return f"{span(self.interval)} points, where a loss of {100 * self.margin:g} is allowed"


def gate(
    needles: Reads, gist: Reads, control_gist: Reads | None, saving: float | None, change: GistChange | None = None
) -> Decision:
    """One proven fault rejects, whatever is missing; with none, anything missing leaves it undecided.

    With no `change` to go by, a single lost fact is a fault. With one, only a loss that is shown to exceed its margin.
    """
    from_text = control_gist.correct if control_gist else 0
    facts = f"it read {gist.correct} of {gist.total} facts, against {from_text} from plain text"
    if change:
        facts, loss = f"{facts} ({change})", gate_of(change.interval, change.margin)
    else:
        loss = "worse" if gist.correct + gist.unanswered < from_text else "not_worse"

    faults: list[str] = []
    if needles.silent_wrong:
        faults.append(f"it got {needles.silent_wrong} of {needles.answered} needles wrong")
    if loss == "worse":
        faults.append(facts)
    if saving is not None and saving <= 0:
        faults.append("it saves no tokens")
    if faults:
        return Decision("rejected", "; ".join(faults))

    gaps: list[str] = []
    if unanswered := needles.unanswered + gist.unanswered:
        gaps.append(f"{unanswered} of {needles.total + gist.total} questions are unanswered")
    if not needles.total or not gist.total:
        gaps.append("it needs both needles and facts to ask for")
    if control_gist is None:
        gaps.append("no text control for its model")
    elif control_gist.unanswered:
        gaps.append("the text control left facts unanswered")
    if loss == "undecided":
        gaps.append(f"{facts}, so more facts are needed to tell")
    if saving is None:
        gaps.append("its cost is unknown")
    if gaps:
        return Decision("undecided", "; ".join(gaps))
    if needles.abstained:
        reason = f"no needle was wrong, but it abstained on {needles.abstained} of {needles.total} needles"
    else:
        reason = f"it read every needle{'' if change else ', lost no fact,'} and saves tokens"
    return Decision("accepted", f"{reason}; {facts}" if change else reason)
