"""The runs that documents cite, each opened once and graded again before any figure is taken from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from critlab.core.verdict import Verdict
from critlab.grading.cuts import instant_verdict
from critlab.grading.panel import GRADING_VERSION, stored_panels
from critlab.reports.claims.scope import Figures
from critlab.reports.document import AboutAttempt
from critlab.results.run import Run
from critlab.studies.agreement import Calibration
from critlab.studies.calibration_labels import read_labels


@dataclass(frozen=True)
class Regrading:
    """One cut of one run, graded again by its own stored judges."""

    run: str
    cut: str
    regraded: int
    trusted: int
    """Verdicts taken as stored, since their judge is another tool's or a Python object."""
    stale: list[str]
    """The verdicts that their judge no longer gives."""


@dataclass
class Sources:
    regradings: dict[tuple[str, str], Regrading] = field(default_factory=dict[tuple[str, str], Regrading])
    _runs: dict[Path, Run] = field(default_factory=dict[Path, Run])
    _figures: dict[tuple[object, ...], Figures] = field(default_factory=dict[tuple[object, ...], Figures])
    _calibrations: dict[Path, Calibration] = field(default_factory=dict[Path, Calibration])

    def figures(self, paths: Sequence[Path], cut: str | None, baseline: str | None) -> Figures:
        if (key := (*paths, cut, baseline)) not in self._figures:
            self._figures[key] = Figures([self._run(path) for path in paths], cut, baseline)
        return self._figures[key]

    def calibration(self, path: Path) -> Calibration:
        """The labels and verdicts in a file that `critlab calibrate --out` wrote."""
        if path not in self._calibrations:
            recorded = read_labels(path, verdicts="verdict").recorded
            assert recorded is not None
            self._calibrations[path] = recorded
        return self._calibrations[path]

    def regrade(self, figures: Figures) -> list[Regrading]:
        cited = {(run.label, run.cut(figures.cut).name): run for run in figures.runs}
        for key in cited.keys() - self.regradings.keys():
            self.regradings[key] = _regrade(cited[key], key[1])
        return [self.regradings[key] for key in cited]

    def _run(self, path: Path) -> Run:
        if (key := path.resolve()) not in self._runs:
            self._runs[key] = Run.open(path)
        return self._runs[key]


def _regrade(run: Run, cut: str) -> Regrading:
    panels, tasks, regraded, trusted = stored_panels(run.cut(cut)), {task.id: task for task in run.tasks}, 0, 0
    why = ". critlab's own grading has changed since: regrade the run" * (
        run.cut(cut).grading_version < GRADING_VERSION
    )
    stale: list[str] = []
    for attempt in run.attempts(cut):
        if attempt.verdict is None:
            continue
        panel = panels.get(attempt.task)
        if panel is None or not panel.is_instant or attempt.answer.is_altered:
            trusted += 1
            continue
        regraded += 1
        stored, fresh = _brief(attempt.verdict), _brief(instant_verdict(panel, tasks[attempt.task], attempt.answer))
        if stored != fresh:
            stale.append(str(AboutAttempt(attempt, f" is stored as {stored}, and its judge gives {fresh}{why}")))
    return Regrading(run.label, cut, regraded, trusted, stale)


def _brief(verdict: Verdict) -> str:
    grounds = [verdict.reason, None if verdict.score in (None, 0, 1) else f"score {verdict.score:.3f}"]
    return verdict.outcome + (f" ({', '.join(filter(None, grounds))})" if any(grounds) else "")
