"""Every figure that a report shows, computed from stored verdicts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field

from critlab.analysis.findings import USUAL, Findings, Questions, Slice
from critlab.analysis.rates import Rate, rates, unconfirmed
from critlab.analysis.rounds import pooled_looks
from critlab.analysis.sheets import read_labels
from critlab.core.answer import Answer
from critlab.core.shared_drafts import with_draft
from critlab.core.verdict import ALTERED
from critlab.design.differences import some
from critlab.errors import InputError
from critlab.results.pooling import pooling_warnings, side_by_side, task_labels
from critlab.results.run import Run
from critlab.stats.comparison import Comparison, Grid, Tally, compare_arms
from critlab.store.records import Attempt, Cut
from critlab.store.store import Store

UNGRADED = "ungraded"
"""The reason under which an answer is counted when a cut has no verdict on it."""


_FLAGS = {
    ALTERED: "graded after a key was erased from the answer. The original text might get a different verdict.",
    "reasoning_only": "the model's reasoning, not its final answer, decided a check. `scope: answer` ignores it.",
    "no_sandbox": "graded by a command that ran with no sandbox.",
    "unsure": "critlab could not tell whether the answer is a refusal.",
}


@dataclass(slots=True)
class Measure:
    """A sum that knows how many of its terms were missing."""

    known_total: float = 0.0
    known: int = 0
    unknown: int = 0

    def add(self, value: float | None) -> None:
        if value is None:
            self.unknown += 1
        else:
            self.known_total += value
            self.known += 1

    @property
    def mean(self) -> float | None:
        return self.known_total / self.known if self.known else None

    @property
    def total(self) -> float | None:
        """None unless every term is known: a part is not the total."""
        return self.known_total if self.known and not self.unknown else None


@dataclass(slots=True)
class Spending:
    """What some attempts took."""

    attempts: int = 0
    seconds: Measure = field(default_factory=Measure)
    input_tokens: Measure = field(default_factory=Measure)
    output_tokens: Measure = field(default_factory=Measure)
    cost: Measure = field(default_factory=Measure)

    def add(self, answer: Answer) -> None:
        self.attempts += 1
        self.seconds.add(answer.seconds)
        self.input_tokens.add(answer.usage.input_tokens if answer.usage else None)
        self.output_tokens.add(answer.usage.output_tokens if answer.usage else None)
        self.cost.add(answer.cost)

    def measures(self) -> dict[str, Measure]:
        return {
            "seconds": self.seconds,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cost": self.cost,
        }


@dataclass
class ArmSummary:
    tally: Tally = field(default_factory=Tally)
    """First attempts."""
    reasons: Counter[str] = field(default_factory=Counter[str])
    """Why first attempts failed or were n/a."""
    na_reasons: Counter[str] = field(default_factory=Counter[str])
    graded: Spending = field(default_factory=Spending)
    """The graded first attempts. A quick error would flatter a mean that included it."""
    repairs: Tally = field(default_factory=Tally)
    """The repairs of the first attempts that this cut fails."""
    with_repairs: Spending = field(default_factory=Spending)
    """The graded first attempts and those repairs."""
    paid: Spending = field(default_factory=Spending)
    """Everything, retried n/a attempts included."""
    grading: Measure = field(default_factory=Measure)
    """The cost of this cut's paid grades."""
    graded_by: Counter[str] = field(default_factory=Counter[str])
    """By model."""
    flags: Counter[str] = field(default_factory=Counter[str])
    retried: int = 0
    answered_by: Counter[tuple[str, str | None]] = field(default_factory=Counter[tuple[str, str | None]])
    """By model and effort."""
    warnings: Counter[str] = field(default_factory=Counter[str])
    _last_failed: tuple[str, int] | None = None

    @property
    def rate(self) -> float | None:
        return self.tally.passed / self.tally.graded if self.tally.graded else None

    def modelled(self) -> dict[str, float | None]:
        """What one success would take if each retry were a fresh draw at this arm's pass rate."""
        means = {"attempts": 1.0} | {name: measure.mean for name, measure in self.graded.measures().items()}
        return {name: mean / self.rate if self.rate and mean is not None else None for name, mean in means.items()}

    def observed(self) -> dict[str, float | None]:
        """What first attempts and one repair of each failure really took."""
        totals = {name: measure.total for name, measure in self.with_repairs.measures().items()}
        return {"goals": self.tally.passed + self.repairs.passed, "attempts": self.with_repairs.attempts, **totals}

    def add(self, attempt: Attempt) -> None:
        """Take attempts in the store's order, in which a repair follows its first attempt."""
        answer, verdict = attempt.answer, attempt.verdict
        outcome = None if verdict is None else verdict.outcome
        self.paid.add(answer)
        if attempt.superseded:
            self.retried += 1
            return
        self.warnings.update(answer.warnings)
        if verdict is not None:
            self.flags.update(verdict.flags)
            if verdict.model or verdict.cost is not None:
                self.grading.add(verdict.cost)
                self.graded_by.update([verdict.model] if verdict.model else [])
        if answer.model:
            self.answered_by[answer.model, answer.effort] += 1
        if attempt.repair:
            if self._last_failed == (attempt.task, attempt.trial):
                self.repairs.add(outcome)
                self.with_repairs.add(answer)
            return
        self._last_failed = (attempt.task, attempt.trial) if outcome == "fail" else None
        self.tally.add(outcome)
        reason = UNGRADED if verdict is None else verdict.reason
        if reason:
            self.reasons[reason] += 1
        if outcome in ("pass", "fail"):
            self.graded.add(whole := with_draft(answer))
            self.with_repairs.add(whole)
        elif reason:
            self.na_reasons[reason] += 1


@dataclass(frozen=True)
class Headline:
    """One cut's result in brief."""

    cut: Cut
    arms: dict[str, Tally]
    comparisons: list[Comparison]


@dataclass(frozen=True)
class Summary:
    """One run under one cut, or several runs taken together."""

    runs: Sequence[Run]
    cuts: Sequence[Cut]
    """The cut that each run is read under."""
    baseline: str
    arms: dict[str, ArmSummary]
    findings: Findings
    missing: int
    """Planned attempts that have not been made."""
    warnings: list[str]
    all_grading: Measure = field(default_factory=Measure)
    """The cost of every paid grade in the runs, for any cut."""
    questions: Questions = USUAL
    slices: Sequence[Slice] = ()
    rates: Mapping[str, Rate] = field(default_factory=dict[str, Rate])
    """By arm, where labels were given."""

    @property
    def grid(self) -> Grid:
        return self.findings.grid

    @property
    def comparisons(self) -> list[Comparison]:
        return self.findings.comparisons

    @property
    def grading(self) -> Measure:
        """The cost of the paid grades that these cuts use."""
        parts = [astuple(arm.grading) for arm in self.arms.values()]
        return Measure(*map(sum, zip(*parts, strict=True)))

    @property
    def graded_by(self) -> list[str]:
        return list(dict.fromkeys(model for arm in self.arms.values() for model in arm.graded_by))

    @property
    def shares_drafts(self) -> bool:
        return any("starts_from" in arm.facets for run in self.runs for arm in run.arms)

    @property
    def has_repairs(self) -> bool:
        return any(arm.repairs.graded or arm.repairs.na for arm in self.arms.values())


def summarise(
    runs: Sequence[Run], cut: str | None = None, baseline: str | None = None, questions: Questions = USUAL
) -> Summary:
    """Arms of one name are pooled across runs, and a task with one id and prompt is one task."""
    runs = side_by_side(runs)
    arms = {arm.name: ArmSummary() for run in runs for arm in run.arms}
    baseline, names = baseline or runs[0].about.baseline, list(zip(runs, task_labels(runs), strict=True))
    tags = {labels[task.id]: task.tags for run, labels in names for task in run.tasks if task.tags}
    findings = Findings([*arms], baseline, tags, pooled_looks([run.looks() for run in runs]))
    for run, labels in names:
        for attempt in run.attempts(cut, superseded=True):
            arms[attempt.arm].add(attempt)
            if not attempt.repair and not attempt.superseded:
                findings.add(labels[attempt.task], attempt)
    all_grading = _add_charges(runs, arms)
    slices = findings.slices(list(dict.fromkeys(questions.by)), questions.metric) if questions.by else ()
    corrected = _corrected(runs, cut, baseline, questions)
    missing = sum(run.missing() for run in runs)
    warnings = [
        *_run_warnings(runs, missing),
        *pooling_warnings(runs, cut),
        *findings.look_warnings(),
        *(() if slices else findings.hidden_losses()),
        *dict.fromkeys(text for rate in corrected.values() for text in rate.warnings),
        *unconfirmed(findings.comparisons, corrected),
        *(text for item in arms.items() for text in _arm_warnings(*item)),
    ]
    cuts = [run.cut(cut) for run in runs]
    return Summary(runs, cuts, baseline, arms, findings, missing, warnings, all_grading, questions, slices, corrected)


def headlines(run: Run, baseline: str | None = None) -> list[Headline]:
    """Every cut's result, so that none can be picked for its figure while another is hidden."""
    found: list[Headline] = []
    for cut in run.cuts:
        grid = run.grid(cut.name)
        totals = {arm: Tally.total(tasks.values()) for arm, tasks in grid.items()}
        found.append(Headline(cut, totals, compare_arms(grid, baseline or run.about.baseline, run.looks())))
    return found


def _corrected(runs: Sequence[Run], cut: str | None, baseline: str, questions: Questions) -> dict[str, Rate]:
    if questions.labels is None:
        return {}
    if len(runs) > 1:
        raise InputError("Labels are a sample of one run's answers: report that run alone.")
    labels = read_labels(questions.labels, lambda: runs[0].attempts(cut))
    return rates(runs[0].attempts(cut), [arm.name for arm in runs[0].arms], baseline, labels)


def _add_charges(runs: Sequence[Run], arms: Mapping[str, ArmSummary]) -> Measure:
    """Add to each arm what its broken-off attempts cost, and return the cost of all grading."""
    grading = Measure()
    for run in runs:
        with Store.reading(run.path) as store:
            for _, cost, model, _ in store.grading_costs():
                if model or cost is not None:
                    grading.add(cost)
            for payer, is_grader, cost in store.charges():
                if is_grader:
                    grading.add(cost)
                elif payer in arms:
                    arms[payer].paid.cost.add(cost)
    return grading


def _left_the_experiment(run: Run) -> Iterable[str]:
    about = run.about
    for noun, names in (("task", about.absent_tasks), ("arm", about.absent_arms)):
        if names:
            fate = "left out here" if run.only_current else "still counted; `critlab report --current` leaves them out"
            which = f"the {noun}{'s' * (len(names) > 1)} {some(names)}"
            yield f"No longer in the experiment: {which}. The answers are {fate}."


def _run_warnings(runs: Sequence[Run], missing: int) -> Iterable[str]:
    if missing:
        yield f"Incomplete: {missing:,} planned attempts have not been made. Run the same command again to resume."
    for run in runs:
        if run.has_unfinished_cut:
            yield (
                f"The latest grading, {run.about.cut}, is unfinished and is not shown, so these figures come from "
                "other graders. Run the same command again to finish it."
            )
        yield from _left_the_experiment(run)
        yield from run.about.warnings
        yield from (f"Arm {arm} was stopped early, so its figures are partial." for arm in run.about.stopped_arms)


def _arm_warnings(name: str, arm: ArmSummary) -> Iterable[str]:
    if len(arm.answered_by) > 1:
        sources = ", ".join(f"{describe_model(*source)} ×{count}" for source, count in arm.answered_by.items())
        yield f"Arm {name} was answered by more than one model or reasoning effort: {sources}."
    if count := arm.na_reasons[UNGRADED]:
        yield f"Arm {name}, {count:,} of its answers: not graded yet. Resume the run, or use `critlab regrade`."
    for flag, meaning in _FLAGS.items():
        if count := arm.flags[flag]:
            yield f"Arm {name}, {count:,} of its verdicts: {meaning}"
    yield from (f"Arm {name}, {count:,} of its attempts: {text}" for text, count in arm.warnings.most_common(5))


def describe_model(model: str, effort: str | None) -> str:
    return f"{model} (effort {effort})" if effort else model
