"""What the drafting loops of a run did, with every draft graded by the cut's judge."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict
from critlab.results.run import Run
from critlab.results.summary import Measure
from critlab.stats.comparison import Tally
from critlab.store.records import Attempt

if TYPE_CHECKING:
    from critlab.agents.record import Round


@dataclass(frozen=True)
class Draft:
    text: str
    verdict: Verdict | None
    """The cut's, also where the loop never saw that judge; the loop's own if the cut did not store it."""
    critique: Verdict | None
    best: int
    """The index of the draft that the loop would have returned, had it stopped after this one."""


def drafts_of(attempt: Attempt, judge: Judge | None, expected: object = None) -> list[Draft]:
    """Empty for an answer that came from no drafting loop."""
    match attempt.answer.details.get("reflection"):
        case {"rounds": [_, *_], "stopped_by": _}:
            from critlab.agents.record import Reflection, best_round

            rounds = Reflection.from_dict(attempt.answer.details["reflection"]).rounds
            return [
                Draft(
                    each.draft,
                    _graded(each, judge, attempt.answer, expected),
                    each.critique,
                    best_round(rounds[:made]).number - 1,
                )
                for made, each in enumerate(rounds, 1)
            ]
        case _:
            return []


def _graded(made: Round, judge: Judge | None, final: Answer, expected: object) -> Verdict | None:
    # Only the loop knows that a draft was cut off or filtered.
    if judge is None or (made.verdict is not None and made.verdict.outcome == "n/a"):
        return made.verdict
    output = None
    with suppress(ValueError):
        output = None if final.output is None else json.loads(made.draft)
    answer = Answer(made.draft, output=output, tool_events=final.tool_events)
    return grade(judge, Submission(answer=answer, expected_output=expected))


@dataclass
class Drafting:
    """One arm's first attempts."""

    score: Measure = field(default_factory=Measure)
    """Of the answers that were returned."""
    drafts: Measure = field(default_factory=Measure)
    first_drafts: Tally = field(default_factory=Tally)
    failing_reviewed: int = 0
    """Drafts that the judge fails, and on which a critic gave an opinion."""
    failing_approved: int = 0
    _in_hand: list[list[float | None]] = field(default_factory=list[list[float | None]])

    def add(self, verdict: Verdict | None, drafts: Sequence[Draft]) -> None:
        self.score.add(_score(verdict))
        self.drafts.add(len(drafts) or 1)
        first = drafts[0].verdict if drafts else verdict
        self.first_drafts.add(None if first is None else first.outcome)
        self._in_hand.append([_score(drafts[draft.best].verdict) for draft in drafts] or [_score(verdict)])
        for draft in drafts:
            if draft.verdict is not None and draft.verdict.outcome == "fail" and draft.critique is not None:
                self.failing_reviewed += draft.critique.outcome != "n/a"
                self.failing_approved += draft.critique.outcome == "pass"

    @property
    def rounds(self) -> int:
        return max(map(len, self._in_hand), default=0)

    def score_after(self, round_number: int) -> Measure:
        """Of the best draft so far. A loop that has stopped keeps its last, or only the hard cases would be left."""
        measure = Measure()
        for scores in self._in_hand:
            measure.add(scores[min(round_number, len(scores)) - 1])
        return measure


def drafting(runs: Sequence[Run], cut: str | None = None) -> dict[str, Drafting]:
    """By arm. An answer that came from no loop counts as one draft."""
    arms = {arm.name: Drafting() for run in runs for arm in run.arms}
    for attempt, drafts in _with_drafts(runs, cut):
        arms[attempt.arm].add(attempt.verdict, drafts)
    return arms


def _with_drafts(runs: Sequence[Run], cut: str | None) -> Iterator[tuple[Attempt, list[Draft]]]:
    for run in runs:
        judges, specs = run.judges(cut), run.cut(cut).judges
        for attempt in run.attempts(cut):
            if not attempt.repair:
                expected = specs.get(attempt.task, {}).get("expected_output")
                yield attempt, drafts_of(attempt, judges.get(attempt.task), expected)


def _score(verdict: Verdict | None) -> float | None:
    return None if verdict is None else verdict.score
