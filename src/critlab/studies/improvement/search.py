"""Finds rules that can go, by trying to do without one after another. Nothing that it measures is a result."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from critlab.core.digests import digest
from critlab.experiments.experiment import Experiment, narrowed
from critlab.results.run import Run
from critlab.stats.margins import Matches, interval_on_these_tasks
from critlab.stats.tallies import Pair, at_worst, paired
from critlab.store.records import Attempt
from critlab.studies.guided_arm import GuidedArm
from critlab.studies.parts import Openings, Part

Fate = Literal["cut", "kept", "untested"]

ORIGINAL, SHORTER = "original", "shorter"
SEARCH = "search"
"""The folder of the search, inside that of the proof."""
FIRST_ATTEMPTS = 10
"""How many attempts a rule gets before the first look. It is the fewest that can rule out `_WORTH_KEEPING`."""

_WORTH_KEEPING = 0.15
"""The fall, on a rule's own tasks, that has to be ruled out. The proof has the last word, so 90% is sure enough."""
_SURE_ENOUGH = 0.2
_CLEAR_HARM = 0.01


@dataclass(frozen=True)
class Decision:
    """What the search made of one rule."""

    rule: Part
    fate: Fate
    why: str


def trials_at_each_look(tasks: int, most_attempts: int) -> list[int]:
    """The attempts double from one look to the next."""
    doublings = math.ceil(math.log2(most_attempts / FIRST_ATTEMPTS))
    sizes = (min(FIRST_ATTEMPTS * 2**step, most_attempts) for step in range(doublings + 1))
    return sorted({math.ceil(size / tasks) for size in sizes})


def attempts_to_search(rules: Sequence[Part], tasks: Sequence[str], most_attempts: int) -> tuple[int, int]:
    """If every rule is decided at its first look, and if each at its last; with one check of the cuts together."""
    looks = [trials_at_each_look(len(rule.tasks), most_attempts) for rule in rules]
    check = _trials_to_check(rules)

    def attempts(look: int) -> int:
        trials = [(rule, each[look]) for rule, each in zip(rules, looks, strict=True)]
        original = (max([check, *(count for rule, count in trials if task in rule.tasks)]) for task in tasks)
        return sum(original) + sum(len(rule.tasks) * count for rule, count in trials) + check * len(tasks)

    return attempts(0), attempts(-1)


def _trials_to_check(rules: Sequence[Part]) -> int:
    return math.ceil(FIRST_ATTEMPTS / min(len(rule.tasks) for rule in rules))


@dataclass
class Search:
    """Each step is a small run in one folder, and reads only the trials that it asked for.

    So resuming takes the same steps, and pays for none that was taken.
    """

    guided: GuidedArm
    original: Experiment
    """Of the whole guidance, on the tasks to search on."""
    rules: Sequence[Part]
    most_attempts: int
    run: Callable[[Experiment], Awaitable[Run]]
    on_decision: Callable[[Decision], None]
    _decisions: dict[Part, Decision] = field(default_factory=dict[Part, Decision])

    async def decide(self) -> Mapping[Part, Decision]:
        """Each rule is tried on top of the cuts so far, so of two that repeat each other the shorter stays."""
        for rule in sorted(self.rules, key=lambda rule: -(rule.tokens or 0)):
            self._note(await self._try_without(rule))
        while self._cut and (harmed := await self._harmed()):
            self._note(Decision(await self._culprit(harmed), "kept", "it is needed once other rules are gone"))
        return self._decisions

    @property
    def _cut(self) -> list[Part]:
        return [rule for rule, decision in self._decisions.items() if decision.fate == "cut"]

    def _note(self, decision: Decision) -> None:
        self._decisions[decision.rule] = decision
        self.on_decision(decision)

    async def _try_without(self, rule: Part) -> Decision:
        made, pairs = list[Attempt](), list[Pair]()
        for trials in trials_at_each_look(len(rule.tasks), self.most_attempts):
            made = await self._attempts([*self._cut, rule], rule.tasks, trials)
            low, high = _interval(pairs := pairs_of(rule, made))
            if high < 0:
                return Decision(rule, "kept", "its tasks seem to do worse without it")
            if low > 0:
                return Decision(rule, "cut", "its tasks seem to do better without it")
            if _interval(pairs, _SURE_ENOUGH)[0] > -_WORTH_KEEPING:
                return self._idle(rule, made)
        if Matches.of(at_worst(pairs)).difference > -_WORTH_KEEPING / 2:
            return self._idle(rule, made)
        has_na = any(tally.na for pair in pairs for tally in pair)
        return Decision(rule, "kept", "too many answers were n/a" if has_na else "its tasks may do worse without it")

    def _idle(self, rule: Part, made: Sequence[Attempt]) -> Decision:
        """Its tasks show no loss, which counts only if they could have shown one."""
        with_it, opened = [attempt for attempt in made if attempt.arm == ORIGINAL], Openings([rule.file])
        for attempt in with_it:
            opened.add(attempt)
        if not self.guided.is_agent and opened.never(rule):
            return Decision(rule, "kept", "no attempt opened its file")
        if not any(rule.outcome(attempt.verdict) == "pass" for attempt in with_it):
            return Decision(rule, "kept", "its tasks always fail, so they show nothing: check their grader")
        return Decision(rule, "cut", "its tasks do as well without it")

    async def _harmed(self) -> Part | None:
        """A rule whose tasks clearly do worse with all the cuts together. Any other such tasks stand in for one."""
        every, trials = tuple(task.id for task in self.original.tasks), _trials_to_check(self.rules)
        made = await self._attempts(self._cut, every, trials)
        others = (Part("", "", "", None, None, tasks) for tasks in (every, *((task,) for task in every)))
        return next(
            (each for each in (*self.rules, *others) if _interval(pairs_of(each, made), _CLEAR_HARM)[1] < 0), None
        )

    async def _culprit(self, harmed: Part) -> Part:
        """The first cut after which these tasks fell, by bisection."""
        cut, trials = self._cut, _trials_to_check(self.rules)

        async def fall(count: int) -> float:
            made = await self._attempts(cut[:count], harmed.tasks, trials)
            return -Matches.of(at_worst(pairs_of(harmed, made))).difference

        good, bad, whole_fall = 0, len(cut), await fall(len(cut))
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (good, middle) if await fall(middle) > whole_fall / 2 else (middle, bad)
        return cut[bad - 1]

    async def _attempts(self, cut: Sequence[Part], tasks: Collection[str], trials: int) -> list[Attempt]:
        """The first trials of these tasks, with the whole guidance and without these rules."""
        ids, whole = sorted(rule.id for rule in cut), self.original
        shorter = self.guided.without(ids, f"without {len(ids)} ({digest(ids)[:8]})")
        step = narrowed(whole, tasks, arms=[*whole.arms, shorter], trials=trials)
        run, arms = await self.run(step), {ORIGINAL: ORIGINAL, shorter.name: SHORTER}
        asked = (each for each in run.attempts() if each.task in tasks and each.arm in arms and each.trial <= trials)
        return [replace(attempt, arm=arms[attempt.arm]) for attempt in asked]


def pairs_of(rule: Part, attempts: Sequence[Attempt]) -> list[Pair]:
    """For each of a rule's tasks, how it went with the original guidance and with the shorter."""
    return list(paired({arm: rule.tallies(attempts, arm) for arm in (ORIGINAL, SHORTER)}, ORIGINAL, SHORTER).values())


def _interval(pairs: Sequence[Pair], level: float = 0.05) -> tuple[float, float]:
    return interval_on_these_tasks(pairs, level) or (-1.0, 1.0)
