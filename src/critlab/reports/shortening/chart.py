"""The chart at the top of an ablation's or an improvement's page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from critlab.reports.document import Table

if TYPE_CHECKING:
    from critlab.reports.html.parts import Chart, Section


def of_effects(sections: Sequence[Section], title: str, against: str, margin: float | None = None) -> Chart:
    """Of the table that has some, which only the run's own part of the report gives."""
    from critlab.reports.html import charts  # It imports matplotlib.

    tables = (block for section in sections for block in section.blocks if isinstance(block, Table))
    effects = next((table.effects for table in tables if table.effects), ())
    return charts.effects(title, effects, against, margin)
