"""`critlab calibrate`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critlab.errors import InputError
from critlab.lab.output import INCOMPLETE, json_option, print_json

if TYPE_CHECKING:
    from critlab.studies.calibration import Calibration, Labelled
    from critlab.studies.calibration_labels import Labels


@dataclass(frozen=True)
class _Options:
    source: Path
    rubric: str | None
    detector: bool
    critic: bool
    verdicts: str | None
    sentinel: tuple[str, ...]
    model: str | None
    criterion: tuple[str, ...]
    criteria_from: str | None
    retries: int
    seed: int | None
    concurrency: int | None
    out: Path | None
    max_cost: float | None
    against: str | None
    cut: str | None
    text_column: str | None
    label_column: str | None
    pass_label: tuple[str, ...]
    fail_label: tuple[str, ...]
    sample: int | None


@click.command("calibrate")
@click.argument("source", metavar="LABELS|RUN", type=click.Path(path_type=Path))
@click.option("--rubric", metavar="RUBRIC", help="Measure this rubric (a built-in name or a file).")
@click.option("--detector", is_flag=True, help="Measure critlab's detector of answers that decline (abstentions).")
@click.option("--critic", is_flag=True, help="Measure a model as a grader. With no criteria, it asks: is this good?")
@click.option("--verdicts", metavar="COLUMN", help="Measure another grader, whose verdicts are in this column.")
@click.option("--sentinel", multiple=True, metavar="WORD", help="With --detector: a word that means no answer.")
@click.option("--model", metavar="MODEL", help="The critic's model.  [default: CRITLAB_MODEL, else local]")
@click.option("--criterion", multiple=True, metavar="TEXT", help="A requirement for the critic. Can be repeated.")
@click.option("--criteria-from", metavar="RUBRIC", help="Use this rubric's checks as the critic's requirements.")
@click.option(
    "--retries",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="How often to ask again if the critic's reply can't be read.",
)
@click.option("--seed", type=int, help="The critic's sampling seed.")
@click.option("--concurrency", type=click.IntRange(1), help="How many texts the critic grades at once.  [default: 8]")
@click.option("--out", type=click.Path(path_type=Path), help="Store the critic's verdicts here, to resume or reuse.")
@click.option("--max-cost", type=click.FloatRange(0), metavar="USD", help="The most that the critic may cost.")
@click.option("--against", metavar="RUBRIC", help="Use this rubric's verdicts as the labels.")
@click.option("--cut", metavar="NAME", help="The run's set of grades to use as labels.  [default: the one last used]")
@click.option("--text-column", metavar="NAME", help="The texts' column.  [default: text, answer, response or output]")
@click.option("--label-column", metavar="NAME", help="The labels' column.  [default: label]")
@click.option("--pass-label", multiple=True, metavar="WORD", help="Another label that means pass, or answered.")
@click.option("--fail-label", multiple=True, metavar="WORD", help="Another label that means fail, or abstained.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Use N random texts, the same ones each time.")
@click.option("--show", type=click.IntRange(0), default=5, show_default=True, help="How many disagreements to print.")
@json_option
def command(show: int, as_json: bool, **given: Any) -> None:
    """Measure how often a grader agrees with your labels. Choose it with --rubric, --critic, --detector or --verdicts.

    LABELS is a CSV or JSON lines file with a column of texts and a column of labels: pass or fail, answered or
    abstained. In a RUN, the stored verdicts are the labels.

    A label can also be good or bad, true or false, 1 or 0, or partial; rows with none are left out and counted. For the
    detector a bare 1 is ambiguous, so name the column `abstained` or `answered`. A critic is shown any `prompt` column,
    and any `id` or `note` is printed beside a disagreement. A critic's failed call gives exit code 3.

    \b
    critlab calibrate labels.csv --rubric briefing
    critlab calibrate labels.jsonl --detector
    critlab calibrate runs/first --critic --model local
    """
    from critlab.reports import calibration as report, terminal

    options = _Options(**given)
    _refuse_conflicts(options)
    labels, reference = _labels(options)
    calibration, grader = _calibration(options, labels)
    notes = list(labels.notes)
    if len(calibration.graded) < len(labels):
        notes.append(f"These are {len(calibration.graded):,} texts drawn from {len(labels):,}.")
    if as_json:
        print_json({"grader": grader, "reference": reference, **calibration.to_dict(), "notes": notes})
    else:
        abstention = options.detector
        terminal.show(
            report.blocks(
                calibration, grader=grader, reference=reference, notes=notes, show=show, abstention=abstention
            )
        )
    if options.critic and calibration.na.keys() & {"error", "timeout"}:
        advice = "Run the same command again to retry them." if options.out else "With --out, only they are retried."
        click.echo(f"Some calls to the critic failed. {advice}", err=True)
        raise SystemExit(INCOMPLETE)


def _refuse_conflicts(options: _Options) -> None:
    if sum(map(bool, (options.rubric, options.detector, options.critic, options.verdicts))) != 1:
        raise InputError(
            "Say what to calibrate, with one of --rubric RUBRIC, --detector, --critic and --verdicts COLUMN."
        )
    for names, allowed, needs in (
        (("model", "criterion", "criteria_from", "seed", "concurrency", "out", "max_cost"), options.critic, "--critic"),
        (("sentinel",), options.detector, "--detector"),
        (("cut",), _is_run(options.source), "a run"),
        (("verdicts", "text_column", "label_column"), not _is_run(options.source), "a file of labels"),
    ):
        for name in names:
            if not allowed and getattr(options, name) not in (None, ()):
                raise InputError(f"--{name.replace('_', '-')} applies only to {needs}.")
    if options.out and options.out.resolve() == options.source.resolve():
        raise InputError(f"--out would write into the labels, {options.source}. Choose another file.")


def _is_run(source: Path) -> bool:
    from critlab.store.database import FILE_NAME

    return source.is_dir() or source.name == FILE_NAME


def _labels(options: _Options) -> tuple[Labels, str]:
    from critlab.judges.rubrics.rubric import Rubric
    from critlab.results.run import Run
    from critlab.studies.calibration_labels import read_labels, run_labels

    against = Rubric.load(options.against) if options.against else None
    by_rubric = f"the rubric {against.name} on {options.source}" if against else ""
    if _is_run(options.source):
        run = Run.open(options.source)
        labels = run_labels(run, options.cut, against=against)
        return labels, by_rubric or f"the cut {run.cut(options.cut).name} of {options.source}"
    labels = read_labels(
        options.source,
        text=options.text_column,
        label=options.label_column,
        passing=options.pass_label,
        failing=options.fail_label,
        against=against,
        verdicts=options.verdicts,
        abstention=options.detector,
    )
    return labels, by_rubric or f"the labels in {options.source}"


def _calibration(options: _Options, labels: Labels) -> tuple[Calibration, str]:
    import random
    from functools import partial

    from critlab.judges.abstention.detector import SENTINELS, detect_abstention
    from critlab.judges.rubrics.rubric import Rubric
    from critlab.studies.calibration import Calibration, calibrate

    # The first N of one shuffle, so that a larger sample holds a smaller one and resumes it.
    drawn = sorted(random.Random(0).sample(range(len(labels)), len(labels))[: options.sample])
    cases = [labels.cases[index] for index in drawn]
    if labels.recorded:
        return Calibration(tuple(labels.recorded.graded[index] for index in drawn)), f"The column {options.verdicts}"
    if options.rubric:
        rubric = Rubric.load(options.rubric)
        return calibrate(rubric, cases), f"The rubric {rubric.name}"
    if options.detector:
        detector = partial(detect_abstention, sentinels=options.sentinel or SENTINELS)
        return calibrate(detector, cases), "The abstention detector"
    return _ask_critic(options, cases)


def _ask_critic(options: _Options, cases: list[Labelled]) -> tuple[Calibration, str]:
    import asyncio
    import os

    from pydantic_ai import ModelSettings

    from critlab.agents.critic import Critic
    from critlab.experiments.executor import DEFAULT_CONCURRENCY
    from critlab.judges.rubrics.rubric import Rubric
    from critlab.local.model import choose_model
    from critlab.reports.document import printable
    from critlab.reports.figures import counted
    from critlab.studies.calibration_critic import calibrate_critic, criteria_of

    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    criteria = criteria_of(Rubric.load(options.criteria_from)) if options.criteria_from else {}
    criteria |= {text: text for text in options.criterion}
    model = choose_model(options.model)
    settings = None if options.seed is None else ModelSettings(seed=options.seed)
    critic = Critic(model, criteria, model_settings=settings, retries=options.retries)
    click.echo(printable(f"Asking {model.model_name} about {counted(len(cases), 'text')}."), err=True)

    def progress(done: int, total: int) -> None:
        if done == total or done % max(1, total // 50) == 0:
            click.echo(f"Reviewed {done:,} of {total:,}.", err=True)

    concurrency = options.concurrency or DEFAULT_CONCURRENCY
    calibration = asyncio.run(
        calibrate_critic(
            critic, cases, out=options.out, concurrency=concurrency, on_progress=progress, max_cost=options.max_cost
        )
    )
    role = (
        f"critic of {len(criteria)} {'criterion' if len(criteria) == 1 else 'criteria'}" if criteria else "naive critic"
    )
    return calibration, f"{model.model_name} as {role}"
