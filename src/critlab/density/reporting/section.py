"""The `ReportSection` of a density run. pyproject.toml registers this module."""

from __future__ import annotations

from typing import TYPE_CHECKING

from critlab.density.reporting.claims import quantities
from critlab.density.reporting.text import as_json, blocks

if TYPE_CHECKING:
    from critlab.reports.html.parts import Chart, Section
    from critlab.results.run import Run

__all__ = ["as_json", "blocks", "illustrate", "quantities"]


def illustrate(run: Run, cut: str | None, sections: list[Section]) -> tuple[Chart, list[Section]]:
    from critlab.density.reporting import pictures  # It imports matplotlib.

    return pictures.illustrate(run, cut, sections)
