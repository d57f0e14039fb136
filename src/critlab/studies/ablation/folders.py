"""Where ablations are stored: each kind in a folder inside the suite's run, whose answers they share."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from critlab.experiments.experiment import Experiment
from critlab.results.run import Run
from critlab.store.database import holds_run, move
from critlab.studies.ablation.record import KIND, Design, is_ablation, is_only_an_ablation


def folder_for(design: Design, out: Path) -> Path:
    """`out` itself if it is free. In another run's own store, the arms would change that run's corrected figures."""
    own = out / design.folder_name
    if not holds_run(out):
        return own if holds_run(own) else out
    return out if is_ablation(run := Run.open(out)) and Design.of(run).folder_name == own.name else own


def ablations_of(run: Run) -> list[Run]:
    """The run itself if it is an ablation, and those that are stored in its folder."""
    return list(filter(is_ablation, (run, *map(Run.open, _inside(run.path)))))


def sharing(experiment: Experiment, out: Path, folder: Path) -> Experiment:
    """The experiment to be run in `folder`, so that it pays for nothing that the other runs in `out` have."""
    return replace(experiment, reuse_from=[each for each in (out, *_inside(out)) if each != folder])


def make_way(experiment: Experiment, out: Path) -> None:
    """Move an ablation that has `out` to itself down to where it would lie had the suite been run first."""
    if holds_run(out) and is_only_an_ablation(run := Run.open(out)):
        own = out / Design.of(run).folder_name
        if not holds_run(own):
            experiment.plan(out)  # A run that would be refused leaves the folder as it is.
            move(out, own)


def _inside(out: Path) -> list[Path]:
    return [folder for folder in sorted(out.glob(f"{KIND}*")) if holds_run(folder)]
