"""How often each arm followed each of a suite's rules, in the answers that the rule's check bore on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from critlab.stats.comparison import Comparison, compare_slices
from critlab.stats.stopping import Looks
from critlab.stats.tallies import Tally
from critlab.store.records import Attempt

_OF_A_RULE = re.compile(r" \(rule (.+)\)\Z", re.DOTALL)


def check_id(check: str, rule: str) -> str:
    """What a rule's check is called in a verdict, so that a stored run needs no suite to tell whose it is."""
    return f"{check} (rule {rule})"


def as_written(check: str) -> str:
    """A check's id as its suite has it."""
    return _OF_A_RULE.sub("", check)


def rule_of(check: str) -> str | None:
    return found[1] if (found := _OF_A_RULE.search(check)) else None


@dataclass(frozen=True)
class RuleResult:
    id: str
    tasks: int
    """On how many tasks it bore."""
    arms: dict[str, Tally]
    comparisons: list[Comparison]
    """On the tasks where it bore in both arms, corrected for the number of rules."""


class RuleCounts:
    """Gathered from first attempts. An answer follows a rule if it meets all of the rule's checks."""

    def __init__(self, arms: Sequence[str]) -> None:
        self._arms = arms
        self._grids: dict[str, dict[str, dict[str, Tally]]] = {}

    def add(self, task: str, attempt: Attempt) -> None:
        followed: dict[str, bool] = {}
        for check in attempt.verdict.checks if attempt.verdict is not None else ():
            if rule := rule_of(check.id):
                followed[rule] = followed.get(rule, True) and check.passed
        for rule, is_followed in followed.items():
            grid = self._grids.setdefault(rule, {arm: {} for arm in self._arms})
            grid[attempt.arm].setdefault(task, Tally()).add("pass" if is_followed else "fail")

    def results(self, baseline: str, looks: Looks) -> list[RuleResult]:
        compared = compare_slices(self._grids, baseline, looks)
        return [
            RuleResult(
                rule,
                len(set[str]().union(*grid.values())),
                {arm: Tally.total(tasks.values()) for arm, tasks in grid.items()},
                compared[rule],
            )
            for rule, grid in sorted(self._grids.items())
        ]
