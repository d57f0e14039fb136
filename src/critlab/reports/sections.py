"""Lets a kind of run bring its own part of the reports, so that this package need not import it.

A package registers a `ReportSection` as an entry point, under the name that its runs give in `notes["kind"]`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, Protocol

from critlab.studies.ablation.record import is_ablation, is_only_an_ablation

if TYPE_CHECKING:
    from critlab.reports.claims.scope import Quantity
    from critlab.reports.document import Block
    from critlab.reports.html.parts import Chart, Section
    from critlab.results.run import Run

_GROUP = "critlab.report_sections"


class ReportSection(Protocol):
    def blocks(self, run: Run, cut: str | None) -> list[Block]:
        """The conclusion and the results, in place of the usual ones."""
        ...

    def as_json(self, run: Run, cut: str | None) -> dict[str, Any]:
        """What `--json` adds, under the kind's name."""
        ...

    def illustrate(self, run: Run, cut: str | None, sections: list[Section]) -> tuple[Chart, list[Section]]:
        """The HTML page's main chart, and its sections with any pictures added."""
        ...

    def quantities(self) -> Mapping[str, Quantity]:
        """What a document can claim of such a run."""
        ...


def section_for(run: Run) -> ReportSection | None:
    if is_ablation(run) and not is_only_an_ablation(run):
        return None
    return next((each.load() for each in _registered() if each.name == run.about.notes.get("kind")), None)


def all_sections() -> list[ReportSection]:
    return [each.load() for each in _registered()]


@cache
def _registered() -> list[EntryPoint]:
    own = (EntryPoint(kind, f"critlab.reports.shortening.{kind}", _GROUP) for kind in ("ablation", "improvement"))
    return [*own, *entry_points(group=_GROUP)]
