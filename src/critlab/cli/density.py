"""`critlab density`: price text as images, and test whether it is still read."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from click.core import ParameterSource

from critlab.density.corpus import DEFAULT_SECTIONS, DEFAULT_SEED, MAX_SECTIONS
from critlab.density.facts import DEFAULT_FACTS, MAX_FACTS
from critlab.errors import InputError
from critlab.lab.options import fraction
from critlab.lab.output import json_option, print_json
from critlab.lab.printing import print_report
from critlab.lab.running import RunSettings, out_option, run_options

if TYPE_CHECKING:
    from critlab.density.configurations import Configuration
    from critlab.density.drawing.png import Page
    from critlab.density.study import Study
    from critlab.design.arm import Arm
    from critlab.experiments.experiment import Experiment
    from critlab.results.run import Run

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_GATEWAY_CONFIGURATIONS = ("anthropic-std-5x8-aa",)
_LARGEST_TEXT = 2 << 20


@click.command()
@click.option(
    "--configs", multiple=True, metavar="LIST", help="Ids, patterns or files, comma-separated.  [default: all]"
)
@click.option("--layout", type=click.Choice(["lines", "packed"]), help="One line a row, or every row filled.")
@click.option("--costs", type=_FILE, help="Your own billing rules, which override the shipped ones.")
@click.option("--text", type=_FILE, help="Use this text instead of generated logs.")
@click.option("--seed", type=int, default=DEFAULT_SEED, show_default=True, help="The seed of the first text.")
@click.option(
    "--sections",
    type=click.IntRange(1, MAX_SECTIONS),
    default=DEFAULT_SECTIONS,
    show_default=True,
    help="How many needles (strings to be read exactly) to plant in each text.",
)
@click.option(
    "--facts",
    type=click.IntRange(DEFAULT_FACTS, MAX_FACTS),
    default=DEFAULT_FACTS,
    show_default=True,
    help="How many plain facts to plant in each text.",
)
@click.option(
    "--margin",
    callback=fraction,
    metavar="FRACTION",
    help="The share of facts that pages may lose, such as 0.1.  [default: one lost fact rejects them]",
)
@click.option(
    "-n", "--trials", type=click.IntRange(1, 1000), default=1, help="How many texts, each from the next seed."
)
@click.option(
    "--reader",
    type=click.Choice(["ocr", "hosted"]),
    help="A free local OCR model, or the paid hosted models.  [default: ocr; hosted with --via-omniroute]",
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.9,
    show_default=True,
    help="The OCR reader abstains when it is less sure than this of any character.",
)
@click.option("--via-omniroute", is_flag=True, help="Also send the text through the gateway at OMNIROUTE_URL (paid).")
@click.option("--fail-fast", is_flag=True, help="Stop a configuration at its first wrong needle.")
@out_option
@run_options
@click.option("--from-run", type=_FOLDER, metavar="RUN", help="Report, plot and export a saved run; ask nothing.")
@click.option("--save-pages", type=_FOLDER, metavar="DIR", help="Write the pages to DIR as PNG files.")
@click.option("--plot", type=_FILE, help="The plot, as .png, .svg or .pdf.  [default: frontier.png in the run]")
@click.option("--jsonl", type=_FILE, help="Every raw answer, one a line.  [default: reads.jsonl in the run]")
@json_option
def command(
    configs: tuple[str, ...],
    layout: Literal["lines", "packed"] | None,
    costs: Path | None,
    text: Path | None,
    seed: int,
    sections: int,
    facts: int,
    margin: float | None,
    trials: int,
    reader: str | None,
    min_confidence: float,
    via_omniroute: bool,
    fail_fast: bool,
    out: Path | None,
    settings: RunSettings,
    from_run: Path | None,
    save_pages: Path | None,
    plot: Path | None,
    jsonl: Path | None,
    as_json: bool,
) -> None:
    """Find out whether text is cheaper as images, and is still read exactly.

    With --dry-run it prints only the cost table, which needs no key and no network.
    """
    from critlab.density.reporting import cost_table as density_cost
    from critlab.density.study import Study
    from critlab.files.text import read_text
    from critlab.reports.terminal import show
    from critlab.results.run import Run

    if plot:
        from critlab.density.reporting.plot import format_of

        format_of(plot)
    if from_run:
        run = Run.open(from_run)
        _write_stored_pages(run, save_pages)
        return _finish(run, plot, jsonl, as_json=as_json)
    if via_omniroute and reader == "ocr":
        raise click.UsageError("--via-omniroute is compared with the hosted direct route: leave out --reader ocr.")

    names = [name.strip() for listed in configs for name in listed.split(",") if name.strip()]
    configurations = _configurations(names or (_GATEWAY_CONFIGURATIONS if via_omniroute else ["*"]), layout, costs)
    own_text = read_text(text, limit=_LARGEST_TEXT) if text else None
    study = Study(
        configurations, seed=seed, sections=sections, trials=trials, text=own_text, facts=facts, margin=margin
    )
    _write_pages(study, save_pages)
    if settings.dry_run:
        return print_json(density_cost.dry_run_json(study)) if as_json else show(density_cost.dry_run_blocks(study))

    paid = via_omniroute or reader == "hosted"
    experiment = study.experiment(_paid_arms(study, via_omniroute) if paid else study.ocr_arms(min_confidence))
    out = out or _default_folder(experiment)
    if fail_fast or not (paid or settings.scheduler):
        # With more in flight, a configuration would be paid for past its first misread; OCR fills the cores itself.
        settings = replace(settings, concurrency=settings.concurrency or 1)
    if not paid and click.get_current_context().get_parameter_source("timeout") is ParameterSource.DEFAULT:
        settings = replace(settings, timeout=math.inf)  # The first question waits for all its pages, however many.
    _say(density_cost.plan_sentence(experiment.plan(out, retry_na=settings.retry_na), out, paid=paid))
    run = settings.run(experiment, out, show_plan=False, stop_arm=study.disqualifies if fail_fast else None)
    return _finish(run, plot or out / "frontier.png", jsonl or out / "reads.jsonl", as_json=as_json)


def _default_folder(experiment: Experiment) -> Path:
    """It ignores the reader's revision, so that the same command still finds a run that an earlier release began."""
    from critlab.core.digests import digest
    from critlab.density.readers.ocr_reader import REVISION

    arms = [[arm.name, {k: v for k, v in arm.record().facets.items() if k != REVISION}] for arm in experiment.arms]
    return Path("runs", f"density-{digest((arms, experiment.tasks[0].data))[:8]}")


def _configurations(
    names: Sequence[str], layout: Literal["lines", "packed"] | None, costs: Path | None
) -> list[Configuration]:
    from critlab.density.choice import select
    from critlab.density.cost import CostTable

    chosen = select(names, CostTable.load(costs) if costs else CostTable.shipped())
    return [each.laid_out(layout) for each in chosen] if layout else chosen


def _paid_arms(study: Study, via_omniroute: bool) -> list[Arm]:
    gateway = study.gateway_arms() if via_omniroute else []
    direct, skipped = study.hosted_arms()
    _say(*skipped)
    if not direct and not gateway:
        raise InputError(
            "No provider has a key. Set one, or leave out --reader hosted to read with the local OCR model."
        )
    return [*direct, *gateway]


def _write_pages(study: Study, folder: Path | None) -> None:
    from critlab.density.readers.parcel import pages_of

    if folder:
        styled = [(each.id, each.style) for each in study.configurations if each.style]
        _save(folder, ((name, c.seed, pages_of(c.text, style)) for name, style in styled for c in study.corpora))


def _write_stored_pages(run: Run, folder: Path | None) -> None:
    from critlab.density.stored import pages, seeds

    if folder:
        _save(folder, ((arm.name, seed, pages(run, arm.name, seed)) for arm in run.arms for seed in seeds(run)))


def _save(folder: Path, drawn: Iterable[tuple[str, int, Sequence[Page]]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    count = 0
    for name, seed, pages in drawn:
        for number, page in enumerate(pages, 1):
            # A stored run's names may be anyone's, and must not lead out of the folder.
            (folder / re.sub(r"[^\w.-]", "_", f"{name}-{seed}-{number:02}.png")).write_bytes(page.png)
            count += 1
    _say(f"Pages: {count} in {folder}")


def _finish(run: Run, plot: Path | None, jsonl: Path | None, *, as_json: bool) -> None:
    from critlab.density.reporting.plot import save_plot
    from critlab.density.reporting.text import write_jsonl
    from critlab.density.stored import require_density

    require_density(run)
    print_report([run], as_json=as_json)
    if jsonl:
        write_jsonl(run, jsonl)
        _say(f"Answers: {jsonl}")
    if plot:
        save_plot(run, plot)
        _say(f"Plot: {plot}")


def _say(*lines: str) -> None:
    from critlab.reports.document import Paragraph
    from critlab.reports.terminal import show

    show(map(Paragraph, lines), stderr=True)
