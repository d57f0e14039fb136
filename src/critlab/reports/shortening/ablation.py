"""The `ReportSection` of an ablation's run."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, get_args

from critlab.reports.ablation import as_json, blocks
from critlab.reports.shortening import chart
from critlab.results.run import Run
from critlab.studies.ablation.record import Design
from critlab.studies.ablation.results import Worth, findings

if TYPE_CHECKING:
    from critlab.reports.claims.scope import Quantity, Scope
    from critlab.reports.claims.values import Value
    from critlab.reports.html.parts import Chart, Section

__all__ = ["as_json", "blocks", "illustrate", "quantities"]


def illustrate(run: Run, cut: str | None, sections: list[Section]) -> tuple[Chart, list[Section]]:
    return chart.of_effects(sections, f"What each {Design.of(run).unit} adds", "doing without it"), sections


def quantities() -> dict[str, Quantity]:
    from critlab.reports.claims.scope import Quantity, known

    def count(worth: Worth | None, scope: Scope) -> Value:
        found = findings(scope.summary.runs[0], scope.figures.cut)
        return known(sum(worth in (None, finding.worth) for finding in found), "count")

    names = dict(zip(("parts", "earning", "hurting", "idle", "unsettled"), (None, *get_args(Worth)), strict=False))
    return {
        name: Quantity(f"ablation: the sections or rules{f' marked {worth}' * bool(worth)}", partial(count, worth))
        for name, worth in names.items()
    }
