"""Each configuration's result, the frontier and the pick: pure functions of a stored run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from critlab.density.gate import Decision, GistChange, Reads, gate
from critlab.density.spending import Spending
from critlab.density.stored import MARGIN, Read, reads
from critlab.results.run import Run
from critlab.stats.margins import check_margin, interval_on_these_tasks
from critlab.stats.tallies import Tally
from critlab.store.records import ArmRecord

_TALLIES = {
    "correct": Tally(1),
    "abstained": Tally(failed=1),
    "silent_wrong": Tally(failed=1),
    "no_answer": Tally(na=1),
}


@dataclass(frozen=True)
class Result:
    """How one configuration did."""

    arm: ArmRecord = field(repr=False)
    needles: Reads
    gist: Reads
    control_gist: Reads | None
    """The gist of the text control with the same model, reader and source."""
    spending: Spending | None
    """None where no answer says what was sent."""
    stopped: bool
    """Whether it was stopped at its first silent wrong read."""
    reads: Sequence[Read] = field(repr=False)
    gist_change: GistChange | None = None
    """None unless the run has a margin, and a text control to measure from."""

    @property
    def name(self) -> str:
        return self.arm.name

    @property
    def is_control(self) -> bool:
        return _is_control(self.arm)

    @property
    def partial(self) -> bool:
        """Whether its accuracy rests on only some of the needles."""
        return self.needles.unanswered > 0

    @property
    def misreads(self) -> list[Read]:
        """The silent wrong answers, to needles and to gist questions."""
        return [read for read in self.reads if read.outcome == "silent_wrong"]

    @property
    def decision(self) -> Decision:
        if self.is_control:
            return Decision("control", "the text itself")
        return gate(
            self.needles, self.gist, self.control_gist, self.spending and self.spending.saving, self.gist_change
        )


@dataclass(frozen=True)
class Frontier:
    """The results that may be compared: one provider, one reader, one source."""

    provider: str
    reader: str
    source: str | None
    """The file that an import took them from."""
    results: Sequence[Result]

    @property
    def title(self) -> str:
        return f"{self.provider} in {self.source}" if self.source else self.provider

    @property
    def unit(self) -> Literal["tokens", "dollars"]:
        """Dollars where the models' prices differ and are all known; otherwise tokens."""
        prices = {result.spending.dollars_per_million for result in self.results if result.spending}
        return "dollars" if len(prices) > 1 and None not in prices else "tokens"

    def point(self, result: Result) -> tuple[float, float] | None:
        """Cost and accuracy, if both are known."""
        if result.spending is None or result.needles.accuracy is None:
            return None
        cost = result.spending.dollars if self.unit == "dollars" else result.spending.tokens
        return cost or 0.0, result.needles.accuracy

    @property
    def pareto(self) -> list[Result]:
        """Cheapest first, those that no other beats on cost or accuracy without losing on the other."""
        placed = [(point, result) for result in self.results if not result.partial and (point := self.point(result))]
        placed.sort(key=lambda pair: pair[0])
        return [
            result
            for point, result in placed
            if not any(other != point and other[0] <= point[0] and other[1] >= point[1] for other, _ in placed)
        ]

    @property
    def pick(self) -> Result | None:
        """The cheapest accepted configuration that read every needle."""
        legible = [each for each in self.results if each.decision.status == "accepted" and each.needles.accuracy == 1]
        return min(legible, key=lambda result: self.point(result) or (), default=None)


def results(run: Run, cut: str | None = None) -> list[Result]:
    """A result for each arm of a density run, live or imported."""
    by_arm: dict[str, list[Read]] = {arm.name: [] for arm in run.arms}
    for read in reads(run, cut):
        by_arm[read.arm.name].append(read)
    planned = Counter((task.data.get("source"), task.data["kind"]) for task in run.tasks)

    def count(arm: ArmRecord, kind: str) -> Reads:
        verdicts = (read.attempt.verdict for read in by_arm[arm.name] if read.task.data["kind"] == kind)
        return Reads.count(verdicts, planned[arm.facets.get("source"), kind])

    def spending(arm: ArmRecord, control: ArmRecord | None) -> Spending | None:
        return Spending.of([read.attempt.answer for read in by_arm[arm.name]], control and spending(control, None))

    def facts(arm: ArmRecord) -> list[Tally]:
        """One for each fact of the run. A fact that has no answer yet is n/a."""
        outcomes = {read.task.id: read.outcome for read in by_arm[arm.name]}
        return [_TALLIES[outcomes.get(task.id, "no_answer")] for task in run.tasks if task.data["kind"] == "gist"]

    def gist_change(arm: ArmRecord, control: ArmRecord | None) -> GistChange | None:
        if control is None or control is arm or (margin := run.about.notes.get(MARGIN)) is None:
            return None
        check_margin(margin)
        interval = interval_on_these_tasks(list(zip(facts(control), facts(arm), strict=True)))
        return interval and GistChange(interval, margin)

    controls = {_peers(arm): arm for arm in reversed(run.arms) if _is_control(arm)}
    found: list[Result] = []
    for arm in run.arms:
        control = arm if _is_control(arm) else controls.get(_peers(arm))
        found.append(
            Result(
                arm,
                needles=count(arm, "verbatim"),
                gist=count(arm, "gist"),
                control_gist=control and count(control, "gist"),
                spending=spending(arm, control),
                stopped=arm.name in run.about.stopped_arms,
                reads=by_arm[arm.name],
                gist_change=gist_change(arm, control),
            )
        )
    return found


def frontiers(results: Sequence[Result]) -> list[Frontier]:
    """The frontier of each provider. A gateway's route is compared with the direct one instead."""
    groups: defaultdict[tuple[str, str, str | None], list[Result]] = defaultdict(list)
    for result in results:
        facets = result.arm.facets
        if facets.get("reader") != "gateway":
            groups[facets.get("provider", "unknown"), facets.get("reader", "custom"), facets.get("source")].append(
                result
            )
    return [Frontier(*key, members) for key, members in groups.items()]


def _is_control(arm: ArmRecord) -> bool:
    return bool(arm.facets.get("text_control"))


def _peers(arm: ArmRecord) -> tuple[object, ...]:
    """What an arm shares with its text control."""
    return arm.facets.get("billed_as"), arm.facets.get("reader") == "ocr", arm.facets.get("source")
