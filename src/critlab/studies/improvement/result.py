"""The frozen candidate as its run stores it, and what the held-out tasks say of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from critlab.design.differences import some
from critlab.design.outline import estimate_tokens
from critlab.results.run import Run
from critlab.stats.margins import Gate, Matches, gate_of, interval_on_these_tasks, trials_to_decide
from critlab.stats.significance import ALPHA
from critlab.stats.stopping import unplanned_factor
from critlab.stats.tallies import Pair, Tally, as_graded, paired
from critlab.stats.wording import points, span
from critlab.store.records import tupled
from critlab.studies.improvement.search import ORIGINAL, SHORTER, Decision, pairs_of
from critlab.studies.parts import Part, without_answer

KIND = "improvement"
# Too few for a test, and as many as one task has by default.
_FEWEST_TO_REVERSE = 3


@dataclass(frozen=True)
class Candidate:
    """What the search chose. It is stored before any held-out task is run, and never changes after that."""

    decisions: tuple[Decision, ...]
    """One for each rule, in the guidance's order. A rule's `tasks` are all those that test it."""
    original: dict[str, str]
    shorter: dict[str, str]
    margin: float
    searched: tuple[str, ...]
    held_out: tuple[str, ...]
    earlier_uses: tuple[str, ...] = ()
    """The folders of the other improvements that had held out some of the same tasks."""
    id: str = ""
    """What the notes of held-out tasks call this improvement, wherever its folder is moved."""

    @classmethod
    def of(cls, run: Run) -> Candidate:
        stored = tupled(run.about.notes[KIND], "searched", "held_out", "earlier_uses")
        decisions = (Decision(**each | {"rule": Part.from_dict(each["rule"])}) for each in stored.pop("decisions"))
        return cls(tuple(decisions), **stored)

    def as_notes(self) -> dict[str, Any]:
        return {"kind": KIND, KIND: asdict(self)}

    @property
    def cut(self) -> list[Part]:
        return [decision.rule for decision in self.decisions if decision.fate == "cut"]


@dataclass(frozen=True)
class CutRule:
    """How one cut rule's own held-out tasks went. The proof is of the mean, and not of these."""

    id: str
    original: Tally
    shorter: Tally
    difference: float | None
    interval: tuple[float, float] | None
    """At 95% for this rule alone."""


@dataclass(frozen=True)
class ImprovementResult:
    """Whether a shorter guidance was proved no worse. Only its figures on the held-out tasks are a result.

    ```python
    if result.proved:
        print(result.sentence, result.shorter["instructions.md"])
    ```
    """

    _candidate: Candidate = field(repr=False)
    run: Run | None = None
    """That of the held-out tasks; None if no rule could go, so that they were not used."""
    gate: Gate = "undecided"
    held_out: int = 0
    """How many tasks the figures are from."""
    difference: float | None = None
    """The shorter guidance's pass rate less the original's."""
    interval: tuple[float, float] | None = None
    """At 95% on those tasks, allowing for any extra looks, with the n/a at their worst for each end."""
    trials_needed: int | None = None
    """About how many trials of each would decide an undecided gate."""
    warnings: tuple[str, ...] = ()
    _objection: str | None = field(default=None, repr=False)
    """Why a mean within the margin is no proof."""
    patch: Path | None = None
    """`shorter.patch` if it was proved, else `unproved.patch`."""
    patch_root: Path | None = None
    """The folder in which to apply it; None for an agent's instructions."""
    by_rule: tuple[CutRule, ...] = ()
    """For each cut rule, the `difference` and the `interval` on its own held-out tasks."""

    @property
    def proved(self) -> bool:
        return self.gate == "not_worse"

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """Each rule's `fate` (cut, kept or untested), and `why`."""
        return self._candidate.decisions

    @property
    def shorter(self) -> dict[str, str]:
        """The shorter text, by file. An agent's instructions are `instructions.md`."""
        return self._candidate.shorter

    @property
    def tokens(self) -> tuple[int, int]:
        """An estimate for the guidance, before and after."""
        before, after = (sum(map(estimate_tokens, each.values())) for each in (self._candidate.original, self.shorter))
        return before, after

    @property
    def saving(self) -> float:
        return 1 - self.tokens[1] / self.tokens[0]

    @property
    def sentence(self) -> str:
        if self.run is None:
            return "Nothing was proved: the search found no rule that can go. The held-out tasks were not used."
        saving = f"{math.floor(100 * self.saving + 1e-9) or 'under 1'}% fewer tokens"
        margin = f"{100 * self._candidate.margin:g} points"
        tasks = f"{self.held_out:,} held-out task{'s' * (self.held_out != 1)}"
        reused = ", which were used before" * bool(self._candidate.earlier_uses)
        if self.interval is None or self.difference is None or self.run.missing():
            return "Nothing was proved: the held-out tasks have not all been run and graded."
        reused += ", regraded after the result was seen" * (len(self.run.cuts) > 1)
        figures = f"{points(self.difference)} points, 95% interval {span(self.interval)}"
        if self.proved:
            return f"{saving[0].upper()}{saving[1:]}, and no worse than {margin} on {tasks}{reused} ({figures})."
        if self._objection:
            return f"Nothing was proved: the mean is within {margin} on {tasks} ({figures}), but {self._objection}."
        how = "is" if self.gate == "worse" else "could be"
        return f"Nothing was proved: with {saving}, it {how} more than {margin} worse on {tasks}{reused} ({figures})."


def result_of(run: Run, cut: str | None = None, candidate: Candidate | None = None) -> ImprovementResult:
    """`candidate` is the stored one, given by a caller who has it from before secrets were erased."""
    candidate = candidate or Candidate.of(run)
    # Tasks that were taken out of the suite still count, or dropping those that fell would prove anything.
    pairs, looks = paired(run.grid(cut), ORIGINAL, SHORTER), run.looks().raises + 1
    level = ALPHA if looks == 1 else ALPHA / unplanned_factor(looks)
    interval, graded = interval_on_these_tasks(pairs.values(), level), as_graded(pairs.values())
    gate = "undecided" if run.missing() or run.has_unfinished_cut else gate_of(interval, candidate.margin)
    made = list(map(without_answer, run.attempts(cut)))
    own = {rule.id: pairs_of(rule, made) for rule in candidate.cut}
    by_rule = tuple(_measured(id, own[id], level) for id in own)
    fallen, objection = [rule.id for rule in by_rule if _has_fallen(rule, own[rule.id], len(own))], None
    if gate == "not_worse" and fallen:
        gate, objection = "undecided", f"the tasks of {some(fallen)} did worse"
    elif gate == "not_worse" and fmean(s.baseline_passed / s.baseline_graded for s in graded) <= candidate.margin:
        gate, objection = "undecided", "the original fails nearly all of them, so they could not have shown a fall"
    next_level = ALPHA / unplanned_factor(looks + 1)
    return ImprovementResult(
        candidate,
        run,
        gate,
        len(pairs),
        Matches.of(graded).difference if graded else None,
        interval,
        trials_to_decide(pairs.values(), candidate.margin, next_level)
        if gate == "undecided" and not objection
        else None,
        (
            *reuse_warnings(candidate.earlier_uses),
            *(f"The held-out tasks of {id} did worse: keep that rule." for id in fallen),
            *(_doubts(by_rule, candidate.margin) if gate == "not_worse" else ()),
        ),
        objection,
        by_rule=by_rule,
    )


def reuse_warnings(earlier: Sequence[str]) -> list[str]:
    if not earlier:
        return []
    return [
        f"This is use {len(earlier) + 1} of these held-out tasks (before: {some(earlier)}). Each use is another "
        "chance to pass by luck, so the 95% no longer holds. Write new tasks for a clean proof."
    ]


def _measured(id: str, pairs: Sequence[Pair], level: float) -> CutRule:
    original, shorter = (Tally.total(pair[side] for pair in pairs) for side in (0, 1))
    difference = Matches.of(graded).difference if (graded := as_graded(pairs)) else None
    return CutRule(id, original, shorter, difference, interval_on_these_tasks(pairs, level))


def _has_fallen(rule: CutRule, pairs: Sequence[Pair], rules: int) -> bool:
    """Whether its own tasks clearly fell. Enough other tasks would hide that in the mean."""
    before, after, interval = rule.original, rule.shorter, interval_on_these_tasks(pairs, ALPHA / rules)
    is_reversed = before.passed == before.graded >= _FEWEST_TO_REVERSE <= after.failed and not after.passed
    return is_reversed or (interval is not None and interval[1] < 0)


def _doubts(by_rule: Sequence[CutRule], margin: float) -> Iterator[str]:
    if lower := [rule.id for rule in by_rule if (rule.difference or 0) < -margin]:
        yield (
            f"The held-out tasks of {some(lower)} fell by more than the margin. That may be chance, or a loss that "
            "the other tasks hide in the mean. Keep any such rule that you can't afford to lose."
        )
