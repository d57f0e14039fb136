"""Everything that is compared between arms, gathered in one pass over the first attempts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from critlab.analysis.metrics import METRICS, Measurements, Metric, MetricComparison, compare_metric
from critlab.analysis.rounds import History, Look
from critlab.analysis.rules import RuleCounts, RuleResult
from critlab.analysis.sheets import LabelSource
from critlab.analysis.slices import BY_CHECK, CheckCounts, Tags, by_tag, tag_names
from critlab.errors import InputError
from critlab.stats.comparison import Comparison, compare_arms, compare_slices
from critlab.stats.stopping import Looks
from critlab.stats.tallies import Grid, Tally
from critlab.stats.wording import p_value
from critlab.store.records import Attempt

# A tag with more values is a name for each task, not a kind of task.
_MOST_VALUES_WATCHED = 30


@dataclass(frozen=True)
class Questions:
    """What a report is asked beyond its usual figures."""

    by: Sequence[str] = ()
    metric: Metric | None = None
    labels: LabelSource | None = None


USUAL = Questions()


@dataclass(frozen=True)
class Slice:
    """The tasks with one value of a tag, or one check."""

    by: str
    value: str
    tasks: int
    arms: dict[str, Tally]
    comparisons: list[Comparison]
    metric_comparisons: list[MetricComparison]
    """Empty unless a metric was asked for."""


class Findings:
    """Add every first attempt, and then read. Each part is computed when it is first asked for."""

    def __init__(self, arms: Sequence[str], baseline: str, tags: Tags, looks: Looks) -> None:
        self.baseline, self.tags, self.looks = baseline, tags, looks
        self.grid: dict[str, dict[str, Tally]] = {arm: {} for arm in arms}
        self._measurements, self._checks, self._history = Measurements(arms), CheckCounts(), History()
        self._rules = RuleCounts(arms)

    def add(self, task: str, attempt: Attempt) -> None:
        outcome = None if attempt.verdict is None else attempt.verdict.outcome
        self.grid[attempt.arm].setdefault(task, Tally()).add(outcome)
        self._measurements.add(task, attempt)
        self._checks.add(task, attempt)
        self._rules.add(task, attempt)
        if self.looks.cap:
            self._history.add(task, attempt)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare_arms(self.grid, self.baseline, self.looks)

    @cached_property
    def metrics(self) -> dict[Metric, list[MetricComparison]]:
        grids = self._measurements.grids
        return {name: compare_metric({"": grids[name]}, name, self.baseline, self._level)[""] for name in METRICS}

    @cached_property
    def rounds(self) -> list[Look]:
        """Empty with no stopping rule."""
        return self._history.replay([*self.grid], self.baseline, self.looks)

    @cached_property
    def rules(self) -> list[RuleResult]:
        """Empty unless the suite has `rules`."""
        return self._rules.results(self.baseline, self.looks)

    def slices(self, by: Sequence[str], metric: Metric | None = None) -> list[Slice]:
        """All are corrected as one family. A tag called `check` comes before the checks."""
        grids = {(name, value): grid for name in by for value, grid in self._split(name).items()}
        compared = compare_slices(grids, self.baseline, self.looks)
        measured: dict[tuple[str, str], list[MetricComparison]] = {}
        if metric:
            if BY_CHECK in by and BY_CHECK not in tag_names(self.tags):
                raise InputError(f"A check only passes or fails, and has no {metric}: slice by a tag instead.")
            whole = self._measurements.grids[metric]
            amounts = {(tag, value): grid for tag in by for value, grid in by_tag(whole, self.tags, tag).items()}
            measured = compare_metric(amounts, metric, self.baseline, self._level)
        return [
            Slice(
                *key,
                len(set[str]().union(*grid.values())),
                {arm: Tally.total(tasks.values()) for arm, tasks in grid.items()},
                compared[key],
                measured.get(key, []),
            )
            for key, grid in grids.items()
        ]

    def look_warnings(self) -> Iterator[str]:
        tested = [each for each in self.comparisons if each.p_looks is not None]
        if tested and self.looks.raises:
            figures = "; ".join(f"{each.arm}, {p_value(each.p_looks or 0)}" for each in tested)
            advice = "Go by the corrected p, and next time use --until-settled (in Python, until=Settled())."
            yield (
                "More attempts were added after a result could be seen, which gives luck more chances to look like an "
                f"effect. Corrected for checking the result {tested[0].looks} times: {figures}. "
                + ("" if self.looks.cap else advice)
            ).strip()
        if tested and self.looks.cap and tested[0].looks > self.looks.cap:
            yield (
                f"The stopping rule planned for {self.looks.cap} rounds, and the run went on to {tested[0].looks}. "
                "Correcting for the extra rounds takes much stronger evidence than more --trials at the start would."
            )

    def hidden_losses(self) -> Iterator[str]:
        """A warning for each slice, of any tag, where an arm hurts though it doesn't overall."""
        unharmed = {each.arm for each in self.comparisons if each.conclusion != "hurts"}
        values = {tag: {each.get(tag) for each in self.tags.values()} for tag in tag_names(self.tags)}
        watched = [tag for tag in values if unharmed and 1 < len(values[tag]) <= _MOST_VALUES_WATCHED]
        for part in self.slices(watched):
            for c in part.comparisons:
                if c.conclusion == "hurts" and c.arm in unharmed:
                    yield (
                        f"{c.arm} hurts where {part.by} is {part.value}: from {c.baseline_rate:.0%} to "
                        f"{c.arm_rate:.0%} ({p_value(c.p_adjusted or 0)}, corrected for the slices of every tag). "
                        f"See `critlab report --by {part.by}`."
                    )

    @property
    def _level(self) -> float:
        return min((each.level for each in self.comparisons), default=self.looks.level(1))

    def _split(self, by: str) -> dict[str, Grid]:
        if by == BY_CHECK and by not in tag_names(self.tags):
            return self._checks.grids(self.grid)
        return {**by_tag(self.grid, self.tags, by)}
