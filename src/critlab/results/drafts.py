"""What the drafting loops of a run did, with every draft graded by the cut's judge."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.shared_drafts import STARTED_FROM, with_draft
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Outcome, Verdict
from critlab.results.run import Run
from critlab.results.summary import Measure, Spending
from critlab.stats.comparison import Tally
from critlab.stats.intervals import rate_interval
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
    writing_tokens: int = 0
    reviewing_tokens: int = 0

    @property
    def outcome(self) -> Outcome | None:
        return None if self.verdict is None else self.verdict.outcome

    @property
    def is_cut_off(self) -> bool:
        return self.verdict is not None and self.verdict.reason == "truncated"

    @property
    def checks_passed(self) -> set[str]:
        """Empty for a draft that can't be graded, such as one that was cut off."""
        return set() if self.verdict is None else {check.id for check in self.verdict.checks if check.passed}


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
                    each.usage.total_tokens - each.critic_usage.total_tokens,
                    each.critic_usage.total_tokens,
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
class Count:
    """So many of so many."""

    count: int = 0
    total: int = 0

    def add(self, counts: bool) -> None:
        self.count += counts
        self.total += 1

    @property
    def interval(self) -> tuple[float, float] | None:
        """The exact 95% interval of the rate, as if each were independent of the others."""
        return rate_interval(self.count, self.total) if self.total else None


@dataclass
class Drafting:
    """One arm's first attempts."""

    score: Measure = field(default_factory=Measure)
    """Of the answers that were returned."""
    answers: Tally = field(default_factory=Tally)
    drafts: Measure = field(default_factory=Measure)
    first_drafts: Tally = field(default_factory=Tally)
    spent: Spending = field(default_factory=Spending)
    """On n/a answers too, and with a first draft that another arm paid for."""
    calls: Measure = field(default_factory=Measure)
    cut_off: Count = field(default_factory=Count)
    """Of the drafts that this arm wrote."""
    approved_failing: Count = field(default_factory=Count)
    """Of the drafts that the judge fails, and on which a critic gave an opinion."""
    approved_passing: Count = field(default_factory=Count)
    mended: Count = field(default_factory=Count)
    """Of the first drafts that did not pass, those that ended in an answer that does."""
    broken: Count = field(default_factory=Count)
    """The reverse."""
    regressed: Count = field(default_factory=Count)
    """Of the later drafts, returned or not, those that fail a check that the first draft passed."""
    added_tokens: Measure = field(default_factory=Measure)
    """Read and written after the first draft, by the writer and the critic."""
    _in_hand: list[list[float | None]] = field(default_factory=list[list[float | None]])

    def add(self, attempt: Attempt, drafts: Sequence[Draft]) -> None:
        verdict, whole = attempt.verdict, with_draft(attempt.answer)
        outcome = None if verdict is None else verdict.outcome
        self.score.add(_score(verdict))
        self.answers.add(outcome)
        self.drafts.add(len(drafts) or 1)
        self.first_drafts.add(drafts[0].outcome if drafts else outcome)
        self.spent.add(whole)
        self.calls.add(whole.usage and whole.usage.requests)
        self._in_hand.append([_score(drafts[draft.best].verdict) for draft in drafts] or [_score(verdict)])
        written = [draft.is_cut_off for draft in drafts] or [whole.na_reason == "truncated"]
        for is_cut_off in written[STARTED_FROM in whole.details :]:
            self.cut_off.add(is_cut_off)
        if drafts:
            self._add_loop(drafts, passed=outcome == "pass")

    def _add_loop(self, drafts: Sequence[Draft], *, passed: bool) -> None:
        first = drafts[0]
        if first.outcome == "pass":
            self.broken.add(not passed)
        elif first.outcome == "fail" or first.is_cut_off:
            self.mended.add(passed)
        self.added_tokens.add(sum(d.writing_tokens + d.reviewing_tokens for d in drafts) - first.writing_tokens)
        for draft in drafts[1:]:
            self.regressed.add(not first.checks_passed <= draft.checks_passed)
        for draft in drafts:
            if draft.outcome in ("pass", "fail") and draft.critique is not None and draft.critique.outcome != "n/a":
                approvals = self.approved_passing if draft.outcome == "pass" else self.approved_failing
                approvals.add(draft.critique.outcome == "pass")

    @property
    def failing_reviewed(self) -> int:
        return self.approved_failing.total

    @property
    def failing_approved(self) -> int:
        return self.approved_failing.count

    def per_1000_tokens(self, events: Count) -> tuple[float, float, float] | None:
        """How many of them 1,000 added tokens bought, and the ends of its interval, with the tokens taken as given."""
        if not (tokens := self.added_tokens.total) or (ends := events.interval) is None:
            return None
        each = 1000 * events.total / tokens
        return each * events.count / events.total, each * ends[0], each * ends[1]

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
        arms[attempt.arm].add(attempt, drafts)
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
