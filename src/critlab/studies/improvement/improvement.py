"""Split the tasks, search on one part, freeze one candidate, and run it once on the other part."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from critlab import tracing
from critlab.design.arm import Arm
from critlab.design.differences import some
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment, RunOptions, narrowed, require_no_loop
from critlab.files.text import decode, replace_file
from critlab.results.run import Run
from critlab.stats.margins import check_margin, fewest_pairs
from critlab.store.database import holds_run
from critlab.studies.guided_arm import GuidedArm
from critlab.studies.improvement.patch import patch, patch_root
from critlab.studies.improvement.result import KIND, Candidate, ImprovementResult, result_of, reuse_warnings
from critlab.studies.improvement.reuse import Ledger, id_of
from critlab.studies.improvement.search import (
    FIRST_ATTEMPTS,
    ORIGINAL,
    SEARCH,
    SHORTER,
    Decision,
    Search,
    attempts_to_search,
)
from critlab.studies.improvement.split import Split
from critlab.studies.improvement.steps import Steps, attempts_in, spent_in
from critlab.studies.parts import Part

_NOT_A_RESULT = "This is a search: its figures chose the cuts, so they flatter them. The result is in the folder above."


@dataclass(frozen=True)
class ImprovementPlan:
    """What improving would do."""

    search: tuple[str, ...]
    """The ids of the tasks that the search sees."""
    held_out: tuple[str, ...]
    untested: dict[str, str]
    """By id, each rule that will stay untried, and why."""
    to_try: tuple[str, ...]
    """The ids of the other rules."""
    attempts: int
    """About how many are still to be made, if every rule is decided at its first look."""
    most_attempts: int
    """And if each at its last. Cuts that do harm only together take a few more."""
    stored: int
    """Those already paid for."""
    cost: float | None
    """A rough estimate for `attempts`, in dollars; None if a model has no known price."""
    most_cost: float | None
    warnings: list[str]
    problem: str | None = None
    """Why nothing could be proved, if so. Running is then refused."""


@dataclass(frozen=True)
class Improvement:
    """Finds the rules that an arm's guidance, or an agent's instructions, can do without, and proves the shorter text.

    ```python
    experiment = Experiment(tasks, [Arm("support", agent)], trials=3)  # Each task names its rule in `sections`.
    print(Improvement(experiment).run_sync("runs/shorter").sentence)
    ```
    """

    experiment: Experiment
    """Its `trials` are those of each held-out task."""
    _: KW_ONLY
    margin: float = 0.05
    """The fall in pass rate that the proof has to rule out: 0.05 is 5 points."""
    arm: str | None = None
    """Whose guidance to shorten, if several arms have some."""
    attempts_per_rule: int = 80
    """The most attempts that the search makes without any one rule."""
    history: str | PathLike[str] | None = None
    """Where a folder `.critlab` notes which tasks have been held out; left out, the folder that holds `out`."""
    on_decision: Callable[[Decision], None] | None = None
    """Called as the search decides each rule."""

    def __post_init__(self) -> None:
        check_margin(self.margin)
        if not self.margin:
            raise InputError("No number of tasks can prove a margin of 0: give one such as 0.05, for 5 points.")
        if self.attempts_per_rule < FIRST_ATTEMPTS:
            raise InputError(f"A rule takes at least {FIRST_ATTEMPTS} attempts; got {self.attempts_per_rule!r}.")

    def plan(self, out: str | PathLike[str], *, retry_na: bool = False) -> ImprovementPlan:
        """Make every check that `run` makes first, and count the work. Nothing is spent or written."""
        plan = self._plans[Path(out), retry_na] = self._plan(Path(out), retry_na)
        return plan

    async def run(self, out: str | PathLike[str], **options: Unpack[RunOptions]) -> ImprovementResult:
        """Search in `out/search`, prove in `out`, and write the patch there. Calling it again resumes.

        The options are those of `Experiment.run`, less `until`, `stop_arm` and `repair`. `max_cost` caps both parts.
        """
        if given := [name for name in ("until", "stop_arm", "repair") if options.get(name)]:
            raise InputError(f"A proof is one run of a fixed size, so an improvement takes no `{given[0]}`.")
        out, retry_na = Path(out), options.get("retry_na", False)
        plan = self._plans.pop((out, retry_na), None) or self._plan(out, retry_na)
        if plan.problem:
            raise InputError(plan.problem)
        self._ledger(out).make_room()
        split, steps = self._split(out), Steps(options, plan.attempts)
        attributes = {"name": self.experiment.name or out.name, "critlab.margin": self.margin}
        with tracing.Span("improve {name}", attributes).entered() if tracing.is_on() else nullcontext() as span:
            candidate = self._frozen(out) or await self._search(out, split, steps)
            result = await self._prove(out, split, candidate, steps) if candidate.cut else ImprovementResult(candidate)
            if span:
                span.set({"critlab.gate": result.gate, "critlab.saving": result.saving})
        return result

    def run_sync(self, out: str | PathLike[str], **options: Unpack[RunOptions]) -> ImprovementResult:
        """`run`, for code that is not async."""
        require_no_loop("improvement")
        return asyncio.run(self.run(out, **options))

    @cached_property
    def _guided(self) -> GuidedArm:
        return GuidedArm.of(self.experiment, self.arm, agents=True)

    @property
    def _ids(self) -> list[str]:
        return [task.id for task in self._guided.tasks]

    @cached_property
    def _plans(self) -> dict[tuple[Path, bool], ImprovementPlan]:
        """Those that were made and not yet run, whose checks `run` need not make again."""
        return {}

    def _ledger(self, out: Path) -> Ledger:
        return Ledger(out.resolve().parent if self.history is None else Path(self.history), out)

    def _plan(self, out: Path, retry_na: bool) -> ImprovementPlan:
        frozen, split = self._frozen(out), self._split(out)
        patch_root(self._guided)
        rules = self._rules(split)
        checked = self._original(self._ids).plan(out / SEARCH)
        alone = checked if checked.attempts else self._original(self._ids).plan()
        price = None if alone.cost is None else alone.cost / alone.attempts
        stored = attempts_in(out / SEARCH)
        if frozen:
            proof = self._proof(split, frozen).plan(out, retry_na=retry_na)
            attempts, stored, warnings = (proof.attempts,) * 2, stored + proof.stored, proof.warnings
            if added := [id for id in self._ids if id not in (*frozen.searched, *frozen.held_out)]:
                warnings = [*warnings, f"The proof was begun without {some(added)}, so it leaves them out."]
        else:
            searching = attempts_to_search(rules, split.search, self.attempts_per_rule) if rules else (0, 0)
            proving = 2 * self.experiment.trials * len(split.held_out)
            attempts, warnings = [max(0, count - stored) + proving for count in searching], checked.warnings
        untested = {r.id: why for r in self._guided.coverage.rules if (why := split.why_untried(r, self._guided))}
        held_out = self._tasks(split.held_out)
        least, most = (None if price is None and count else (price or 0.0) * count for count in attempts)
        return ImprovementPlan(
            split.search,
            split.held_out,
            untested,
            tuple(rule.id for rule in rules),
            attempts[0],
            attempts[1],
            stored,
            least,
            most,
            [
                *warnings,
                *self._guided.coverage.warnings,
                *reuse_warnings(frozen.earlier_uses if frozen else self._ledger(out).earlier_uses(held_out)),
            ],
            None if frozen else self._problem(split, has_rules=bool(rules)),
        )

    def _frozen(self, out: Path) -> Candidate | None:
        if not holds_run(out):
            return None
        if (run := Run.open(out)).about.notes.get("kind") != KIND:
            raise InputError(f"{out} holds another kind of run: give the improvement a folder of its own.")
        if (candidate := Candidate.of(run)).margin != self.margin:
            raise InputError(
                f"{out} was begun with a margin of {candidate.margin:g}, and one that is chosen after a look proves "
                "nothing. Resume it with that margin."
            )
        return candidate

    def _split(self, out: Path) -> Split:
        if frozen := self._frozen(out):
            # Tasks that were added after a look could dilute any fall, so they are left out.
            return Split(frozen.searched, tuple(id for id in self._ids if id in frozen.held_out))
        searched = [task.id for task in Run.open(out / SEARCH).tasks] if holds_run(out / SEARCH) else ()
        return Split.of(self._guided, searched)

    def _rules(self, split: Split) -> list[Part]:
        """Those that may go, each with the tasks that test it in the search."""
        covered = self._guided.coverage
        return [
            self._guided.part(rule, (task for task in covered.tests[rule.id] if task in split.search))
            for rule in covered.rules
            if not split.why_untried(rule, self._guided)
        ]

    def _problem(self, split: Split, *, has_rules: bool) -> str | None:
        if not has_rules:
            example = next((rule.id for rule in self._guided.coverage.rules), "CLAUDE.md#testing")
            return (
                "No rule can be tried: a rule needs two tasks that name it, one to search on and one to hold out. "
                f"Name a task's rule as in `sections: [{example}]`, or have `critlab init --draft` write the tasks."
            )
        pairs, trials, held = fewest_pairs(self.margin), self.experiment.trials, len(split.held_out)
        if held * trials >= pairs:
            return None
        tasks = math.ceil(pairs / trials)
        widest = next(points / 100 for points in range(1, 100) if fewest_pairs(points / 100) <= held * trials)
        return (
            f"Too few tasks: {held} held out, with {trials} trial{'s' * (trials > 1)} each, could not prove a margin "
            f"of {100 * self.margin:g} points even if every attempt passed. It takes at least {tasks} held-out tasks "
            f"({2 * tasks} in all), or {math.ceil(pairs / held)} trials of each (-n), or --margin {widest:g}. Those "
            "are the least that could do: if answers vary, it takes several times as many."
        )

    def _tasks(self, ids: Collection[str]) -> list[Task]:
        return [task for task in self.experiment.tasks if task.id in ids]

    def _original(self, ids: Collection[str], *beside: Arm, **changes: Any) -> Experiment:
        arms = [self._guided.without((), ORIGINAL), *beside]
        return narrowed(self.experiment, ids, arms=arms, baseline=ORIGINAL, **changes)

    def _proof(self, split: Split, candidate: Candidate) -> Experiment:
        shorter = self._guided.without([rule.id for rule in candidate.cut], SHORTER)
        return self._original(split.held_out, shorter, notes={**self.experiment.notes, **candidate.as_notes()})

    async def _search(self, out: Path, split: Split, steps: Steps) -> Candidate:
        guided, original = self._guided, self._original(split.search, limits=[_NOT_A_RESULT])
        search = Search(
            guided,
            original,
            self._rules(split),
            self.attempts_per_rule,
            lambda step: steps.run(step, out / SEARCH),
            self.on_decision or (lambda _: None),
        )
        made = {rule.id: decision for rule, decision in (await search.decide()).items()}
        decisions: list[Decision] = []
        for rule in guided.coverage.rules:
            part = guided.part(rule, guided.coverage.tests[rule.id])
            why = split.why_untried(rule, guided)
            decisions.append(Decision(part, "untested", why) if why else replace(made[rule.id], rule=part))
        before, after = (
            {file: decode(saved, file) for file, saved in guided.saved(cut).items()}
            for cut in ((), [each.rule.id for each in decisions if each.fate == "cut"])
        )
        earlier = tuple(self._ledger(out).earlier_uses(self._tasks(split.held_out)))
        return Candidate(
            tuple(decisions), before, after, self.margin, split.search, split.held_out, earlier, id_of(out)
        )

    async def _prove(self, out: Path, split: Split, candidate: Candidate, steps: Steps) -> ImprovementResult:
        if not holds_run(out):
            self._ledger(out).note_use(self._tasks(split.held_out))
        run = await steps.run(self._proof(split, candidate), out, spent_elsewhere=spent_in(out / SEARCH))
        result, names = result_of(run, candidate=candidate), {True: "shorter.patch", False: "unproved.patch"}
        (out / names[not result.proved]).unlink(missing_ok=True)
        replace_file(out / names[result.proved], patch(self._guided, [rule.id for rule in candidate.cut]))
        return replace(result, patch=out / names[result.proved], patch_root=patch_root(self._guided))
