"""The density question as an experiment: an arm for each configuration, a task for each seed and question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from critlab.density.configurations import Configuration, missing_controls
from critlab.density.corpus import DEFAULT_SECTIONS, DEFAULT_SEED, Corpus, build_corpus
from critlab.density.facts import DEFAULT_FACTS
from critlab.density.gate import outcome_of
from critlab.density.readers.ocr_reader import DEFAULT_MIN_CONFIDENCE, OcrReader
from critlab.density.stored import KIND, MARGIN
from critlab.design.arm import Arm
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment
from critlab.judges.exact_read import ExactRead
from critlab.stats.margins import check_margin, fewest_pairs
from critlab.store.records import Attempt

_RETIRED = {
    "gemini-2.5-flash": "gemini-2.5-flash is retired, and Google may refuse it. For another model, use gemini-3-* or a "
    "configuration of your own."
}


@dataclass(frozen=True)
class Study:
    """Configurations, and the corpora to try them on."""

    configurations: Sequence[Configuration]
    _: KW_ONLY
    seed: int = DEFAULT_SEED
    sections: int = DEFAULT_SECTIONS
    trials: int = 1
    """Each trial is a new corpus, from the next seed."""
    text: str | None = field(default=None, repr=False)
    """Plant the needles in this text, which is then stored with the run, instead of in generated logs."""
    facts: int = DEFAULT_FACTS
    """How many plain facts each corpus holds."""
    margin: float | None = None
    """The share of facts that pages may lose against the text, such as 0.1. With None, one lost fact rejects them."""

    def __post_init__(self) -> None:
        if not self.configurations or self.trials < 1:
            raise InputError("A study needs at least one configuration and one trial.")
        if self.margin is not None:
            self._check_reach(self.margin)

    def _check_reach(self, margin: float) -> None:
        check_margin(margin)
        if not margin:
            raise InputError("No number of facts can prove a margin of 0. With no margin, one lost fact rejects.")
        if (asked := self.facts * self.trials) < (needed := fewest_pairs(margin)):
            raise InputError(
                f"Even a perfect reader needs {needed} facts to be within a margin of {margin:g}, and this study asks "
                f"{asked}. Raise the number of facts or of trials, or widen the margin."
            )

    @cached_property
    def corpora(self) -> list[Corpus]:
        seeds = range(self.seed, self.seed + self.trials)
        return [build_corpus(seed, self.sections, text=self.text, facts=self.facts) for seed in seeds]

    def ocr_arms(self, min_confidence: float = DEFAULT_MIN_CONFIDENCE) -> list[Arm]:
        """An arm of the local reader for each configuration, and the text controls that they lack, which are free."""
        configurations = [*self.configurations, *missing_controls(self.configurations)]
        return [Arm(each.id, OcrReader(each, text=self.text, min_confidence=min_confidence)) for each in configurations]

    def hosted_arms(self) -> tuple[list[Arm], list[str]]:
        """A paid arm for each configuration whose provider has a key; a line on each missing key or retired model."""
        from critlab.density.readers.hosted_reader import HostedReader, missing_key

        arms: list[Arm] = []
        skipped: dict[tuple[str, str], list[str]] = {}
        for each in self.configurations:
            if key := missing_key(each):
                skipped.setdefault((each.rule.provider, key), []).append(each.id)
            else:
                arms.append(Arm(each.id, HostedReader(each, text=self.text)))
        lines = [f"Skipped {who}, as {key} is not set: {', '.join(ids)}." for (who, key), ids in skipped.items()]
        asked = {arm.record().facets["billed_as"] for arm in arms}
        return arms, lines + [advice for model, advice in _RETIRED.items() if model in asked]

    def gateway_arms(self) -> list[Arm]:
        """A paid arm through OmniRoute for each Anthropic model, compared with that model's first pages."""
        from critlab.density.readers.gateway_reader import GatewayReader

        direct: dict[str, Configuration] = {}
        for each in self.configurations:
            if each.style and each.rule.provider == "anthropic":
                direct.setdefault(each.describe()["billed_as"], each)
        if not direct:
            raise InputError(
                "OmniRoute renders only for Anthropic's models: choose pages such as anthropic-std-5x8-aa."
            )
        return [Arm(f"omniroute-{model}", GatewayReader(each, text=self.text)) for model, each in direct.items()]

    def experiment(self, arms: Sequence[Arm]) -> Experiment:
        tasks = [
            Task(question.id, question.prompt, ExactRead(question.expected, question.distractors), data=question.data)
            for corpus in self.corpora
            for question in corpus.questions
        ]
        notes = {"kind": KIND, MARGIN: self.margin} | ({} if self.text is None else {"text": self.text})
        control = next((arm.name for arm in arms if arm.record().facets.get("text_control")), None)
        return Experiment(tasks, arms, trials=1, name="density", baseline=control, notes=notes)

    def disqualifies(self, attempt: Attempt) -> bool:
        """For `stop_arm`: whether this was a needle read wrong from pages. A text control is never stopped."""
        is_control = any(each.id == attempt.arm and each.style is None for each in self.configurations)
        return attempt.task in self._needles and not is_control and outcome_of(attempt.verdict) == "silent_wrong"

    @cached_property
    def _needles(self) -> set[str]:
        return {each.id for corpus in self.corpora for each in corpus.questions if each.data["kind"] == "verbatim"}
