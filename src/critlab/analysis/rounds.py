"""A run's looks at its result, and what each round of a stopping rule showed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from critlab.stats.comparison import Comparison, compare_arms
from critlab.stats.stopping import Looks
from critlab.stats.tallies import Tally
from critlab.store.records import Attempt, Stop

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Look:
    """The result after one whole round."""

    round: int
    comparisons: list[Comparison]


def looks_of(stops: Sequence[Stop]) -> Looks:
    raises = sum(stop.kind == "raised" for stop in stops)
    rule = next((stop for stop in stops if stop.kind == "rule"), None)
    return Looks(rule.trials, rule.margin, raises) if rule else Looks(raises=raises)


def pooled_looks(each: Sequence[Looks]) -> Looks:
    """No rule covers several runs together, so every look that any of them could take counts as unplanned."""
    return each[0] if len(each) == 1 else Looks(raises=sum(looks.raises + (looks.cap or 1) - 1 for looks in each))


class History:
    """First attempts' outcomes by trial, to replay the rounds from."""

    def __init__(self) -> None:
        self._trials = defaultdict[int, list[tuple[str, str, str | None]]](list)

    def add(self, task: str, attempt: Attempt) -> None:
        outcome = None if attempt.verdict is None else attempt.verdict.outcome
        self._trials[attempt.trial].append((attempt.arm, task, outcome))

    def replay(self, arms: Sequence[str], baseline: str, looks: Looks) -> list[Look]:
        """Each whole round; of very many, some evenly spaced ones and the last."""
        grid: dict[str, dict[str, Tally]] = {arm: {} for arm in arms}
        last, found = max(self._trials, default=0) - looks.mid_round, list[Look]()
        for trial in range(1, last + 1):
            for arm, task, outcome in self._trials[trial]:
                grid[arm].setdefault(task, Tally()).add(outcome)
            if (last - trial) % math.ceil(last / _MOST_SHOWN) == 0:
                found.append(Look(trial, compare_arms(grid, baseline, Looks(looks.cap, looks.margin, looks.raises))))
        return found
