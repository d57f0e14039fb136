"""The result of checking claims, for people and for programs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from critlab.reports.claims.calibrations import AGREEMENTS
from critlab.reports.claims.check import Checked, Finding
from critlab.reports.claims.quantities import QUANTITIES
from critlab.reports.claims.sources import Regrading
from critlab.reports.document import Block, Paragraph, Table
from critlab.reports.figures import counted

Fixed = Mapping[Path, Sequence[Finding]]


def blocks(documents: Sequence[Checked], fixed: Fixed) -> Iterator[Block]:
    for document in documents:
        for each in fixed.get(document.path, ()):
            yield Paragraph(f"{document.path}:{each.line}: {each.claim}: fixed, {each.shown or '?'} → {each.right}.")
        for each in document.findings:
            yield Paragraph(f"{document.path}:{each.line}: {each.claim}: {each.message}", "bad")
        verdict = counted(len(document.findings), "finding") if document.findings else "all true"
        yield Paragraph(
            f"{document.path}: {counted(document.claims, 'claim')}, {verdict}.",
            "strong" if document.findings else "good",
        )
    for each in _regradings(documents):
        trusted = f"; {each.trusted:,} taken as stored, since the run doesn't hold their judge" * bool(each.trusted)
        yield Paragraph(
            f"{each.run}, cut {each.cut}: {counted(each.regraded, 'verdict')} graded again{trusted}.", "quiet"
        )
    if any(finding.edits for document in documents for finding in document.findings):
        yield Paragraph("--fix writes the right figures into the documents.", "quiet")


def as_json(documents: Sequence[Checked], fixed: Fixed) -> dict[str, Any]:
    return {
        "passed": not any(document.findings for document in documents),
        "claims": sum(document.claims for document in documents),
        "findings": [_finding(document.path, each) for document in documents for each in document.findings],
        "fixed": [_finding(path, each) for path, findings in fixed.items() for each in findings],
        "runs": [asdict(each) for each in _regradings(documents)],
    }


def quantities() -> Table:
    return Table(["quantity", "meaning"], [[name, each.meaning] for name, each in (QUANTITIES | AGREEMENTS).items()])


def _finding(path: Path, finding: Finding) -> dict[str, Any]:
    told = {name: value for name, value in vars(finding).items() if name != "edits"}
    return {"file": str(path), **told, "fixable": bool(finding.edits)}


def _regradings(documents: Sequence[Checked]) -> list[Regrading]:
    return list({(each.run, each.cut): each for document in documents for each in document.regradings}.values())
