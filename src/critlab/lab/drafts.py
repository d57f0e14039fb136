"""Runs or replays an experiment on drafting loops, and prints its drafts and what each arm made of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic_ai.models import Model

from critlab.core.digests import digest
from critlab.core.shared_drafts import STARTED_FROM
from critlab.core.verdict import Judge
from critlab.design.task import Task
from critlab.experiments.experiment import Experiment
from critlab.judges.adapter import adapt
from critlab.lab.printing import print_report
from critlab.lab.running import RunSettings
from critlab.lab.story import Story, Streaming
from critlab.reports import drafts
from critlab.reports.document import Block, Heading, Paragraph, Quote
from critlab.reports.drafts import Words
from critlab.reports.terminal import show
from critlab.results.drafts import drafting, drafts_of
from critlab.results.run import Run
from critlab.store.database import holds_run
from critlab.store.records import ArmRecord, TaskRecord

WORDS = {
    **drafts.WORDS,
    "title": "Drafts by {model}",
    "recorded": "A recording of a real run, made on {date}. No model is running now.",
    "stored": "These answers were already stored. Raise -n for more trials, or give a new --out to start afresh.",
    "earlier": "This run was begun by an earlier version of the lab, and goes on as it began: each arm writes its own "
    "first draft. Give a new --out for today's lab, in which they all start from the same one.",
    "where": "Stored in {path}. For the full report: critlab report {path}",
    "draft": "{arm}: draft {number}",
    "shared_draft": "{arm}: starts from the same draft",
    "trial": " (trial {trial})",
    "going_on": "The other arms now go on from this draft.",
    "cut_offs": "Cut off at the token limit: {drafts}.",
    "returns": "It returns draft {number}.",
}


class DraftPrinter:
    """Prints a lab on `Reflect` or `BestOf`: with one task every draft, with more a progress bar, and then tables.

    `labels` says in a few words what each arm does. `words` replaces the printer's own, by their keys in `WORDS`.
    """

    def __init__(self, labels: Mapping[str, str], words: Words | None = None, *, as_json: bool = False) -> None:
        self._labels, self._words, self._as_json = labels, {**WORDS, **(words or {})}, as_json
        self._model: Streaming | None = None
        self._footnotes: list[Block] = []

    def streaming(self, model: Model, settings: RunSettings) -> Model:
        """The model to give the arms, so that a local one's first draft is shown as it is written."""
        if model.system == "local" and settings.scheduler is None:
            self._model = Streaming(model)
        return self._model or model

    def run(
        self, experiment: Experiment, out: Path | None, settings: RunSettings, *, earlier: Experiment | None = None
    ) -> Run:
        """By default the folder is named after the set-up: the same command resumes, and a changed one starts anew.

        If `earlier` has a stored run in which each arm wrote its own first draft, that run is resumed instead.
        """
        self._footnotes = []
        if earlier:
            earlier = replace(earlier, arms=[replace(arm, starts_from=None) for arm in earlier.arms])
            if holds_run(folder := out or _folder(earlier)) and not _followers(Run.open(folder)):
                experiment, self._footnotes = earlier, [Paragraph(self._words["earlier"], "warning")]
        out = out or _folder(experiment)
        is_done = not experiment.plan(out, retry_na=settings.retry_na).attempts
        self._introduce(experiment.arms[0].record(), experiment.tasks)
        notes = [*[self._words["stored"]] * is_done, self._words["where"].format(path=out)]
        self._footnotes.append(Paragraph("\n" + "\n".join(notes), "quiet"))
        if len(experiment.tasks) > 1 or settings.dry_run:
            return settings.run(experiment, out, as_json=self._as_json, show_plan=False)
        return self._tell(experiment, out, settings)

    def replay(self, folder: Path) -> Run:
        """Show a finished run as the recording that it is."""
        run = Run.open(folder)
        label = self._words["recorded"].format(date=run.about.created[:10])
        self._footnotes = [Paragraph(label, "warning")]
        self._introduce(run.arms[0], run.tasks)
        if len(run.tasks) == 1 and not self._as_json:
            attempts = list(run.attempts())
            self._story(run.judges().get(run.tasks[0].id), max(each.trial for each in attempts)).tell(attempts)
        return run

    def results(self, run: Run, closing: Sequence[str] = ()) -> None:
        """The tables, and after them the lab's own closing words."""
        arms = drafting([run])
        if self._as_json:
            table = {name: drafts.as_json(arm) for name, arm in arms.items()}
            print_report([run], as_json=True, more_json={"table": table, "closing": list(closing)})
        else:
            revising = {
                name: arm for name, arm in arms.items() if arm.added_tokens.known_total or name in _followers(run)
            }
            legend = "; ".join(f"{arm}: {label}" for arm, label in self._labels.items())
            show([*drafts.means(arms, self._words), Paragraph(f"{legend}.", "quiet"), *self._mishaps(run)])
            show([*drafts.changes(revising, self._words), Paragraph("\n" + "\n".join(closing), "strong")])
        show(self._footnotes, stderr=True)

    def _tell(self, experiment: Experiment, out: Path, settings: RunSettings) -> Run:
        first, *others = adapt(experiment.tasks[0].judge, "A task")
        story = self._story(first.source if first.is_judge and not others else None, experiment.trials)
        story.tell(stored := list(Run.open(out).attempts()) if holds_run(out) else [])
        if self._model and not stored:
            self._model.story = story
        try:
            return settings.run(experiment, out, show_plan=False, show_progress=False, on_attempt=story.add)
        finally:
            story.catch_up()

    def _story(self, judge: Judge | None, trials: int) -> Story:
        return Story(self._labels, self._words, judge, numbers_trials=trials > 1, stderr=self._as_json)

    def _introduce(self, arm: ArmRecord, tasks: Sequence[Task | TaskRecord]) -> None:
        title = Heading(self._words["title"].format(model=arm.facets.get("model")), 1)
        show([title, *self._footnotes, *[Quote(tasks[0].prompt)] * (len(tasks) == 1)], stderr=self._as_json)

    def _mishaps(self, run: Run) -> Iterator[Block]:
        errors, cut_off = set[str](), list[str]()
        for each in run.attempts():
            errors |= {f"{each.arm}: {text}" for text in (each.answer.error, *each.answer.warnings) if text}
            own = list(enumerate(drafts_of(each, None), 1))[STARTED_FROM in each.answer.details :]
            names = (self._words["draft"].format(arm=each.arm, number=n) for n, draft in own if draft.is_cut_off)
            cut_off += [f"{each.task}, {name}" for name in names]
        if cut_off:
            yield Paragraph(self._words["cut_offs"].format(drafts="; ".join(cut_off)), "warning")
        yield from (Paragraph(error, "warning") for error in sorted(errors))


def _folder(experiment: Experiment) -> Path:
    set_up = [*(task.prompt for task in experiment.tasks), *(arm.record().facets for arm in experiment.arms)]
    return Path("runs", f"{experiment.name}-{digest(set_up)[:6]}")


def _followers(run: Run) -> list[str]:
    return [arm.name for arm in run.arms if "starts_from" in arm.facets]
