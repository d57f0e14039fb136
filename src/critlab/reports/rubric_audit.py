"""What `critlab check` found, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from critlab.design.guidance import Coverage
from critlab.judges.rubrics.audit.findings import Audit, Finding
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.rubrics.selftest import SelfTest
from critlab.reports.document import Block, Bullets, Heading, Paragraph, Quote, Table
from critlab.reports.figures import counted
from critlab.studies.rubric_audit import FieldRecord, NearMiss

_MAX_LISTED = 20
_MAX_EXAMPLE = 1_200


@dataclass(frozen=True)
class Checked:
    """One rubric, and whatever was tried on it."""

    source: str
    rubric: Rubric
    selftest: SelfTest
    audit: Audit | None = None
    record: FieldRecord | None = None

    @property
    def passed(self) -> bool:
        return self.selftest.passed and (self.audit is None or self.audit.passed)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return () if self.audit is None else self.audit.findings


def as_json(results: Sequence[Checked], coverages: dict[str, Coverage]) -> dict[str, Any]:
    return {
        "passed": all(result.passed for result in results),
        "rubrics": [
            {"name": r.rubric.name, "source": r.source, "passed": r.passed, "problems": list(r.selftest.problems)}
            for r in results
        ],
        "findings": [finding.to_dict() for result in results for finding in result.findings],
        "waived": [f.to_dict() | {"reason": why} for r in results if r.audit is not None for f, why in r.audit.waived],
        "near_misses": [
            {"rubric": name, "task": at.task, "arm": at.arm, "trial": at.trial, "repair": at.repair}
            | {"check": miss.check.id, "evidence": miss.check.evidence, "line": miss.check.line}
            for name, miss in _near_misses(results)
            for at in [miss.attempt]
        ],
        "uncovered_sections": {suite: [s.id for s in coverage.uncovered] for suite, coverage in coverages.items()},
    }


def blocks(results: Sequence[Checked], coverages: dict[str, Coverage], run: str | None) -> Iterator[Block]:
    for result in results:
        yield from _rubric(result)
    if run is not None:
        yield from _to_read(_near_misses(results), run)
    for suite, coverage in coverages.items():
        yield from _uncovered(suite, coverage)
        yield from (Paragraph(text, "warning") for text in coverage.warnings)
    if any(finding.severity == "hole" for result in results for finding in result.findings):
        yield Paragraph("A hole is a way for a wrong answer to pass, or a check that no example tests.", "quiet")
    failed = sum(not result.passed for result in results)
    outcome = f"{failed} failed" if failed else "all passed" if len(results) > 1 else "passed"
    yield Heading(f"{counted(len(results), 'rubric')} checked: {outcome}.")


def _rubric(result: Checked) -> Iterator[Block]:
    rubric, audit = result.rubric, result.audit
    examples = f"{len(rubric.good)} good and {counted(len(rubric.bad), 'bad example')}"
    parts = [f"self-test {'passed' if result.selftest else 'failed'} ({examples})"]
    if audit is not None:
        holes = sum(finding.severity == "hole" for finding in audit.findings)
        advice = len(audit.findings) - holes
        found = f"the audit found {counted(holes, 'hole')} and has {counted(advice, 'suggestion')}"
        parts.append(found if audit.findings else "audit clean")
    yield Paragraph(
        f"{'✓' if result.passed else '✗'} {rubric.name}: {'; '.join(parts)}", "good" if result.passed else "bad"
    )
    yield from (Paragraph(f"  {problem}") for problem in result.selftest.problems)
    for finding in result.findings:
        if finding.kind != "selftest_fails":
            yield Paragraph(f"  {finding.severity} {_title(finding)}: {finding.message}")
            if example := finding.example:
                yield Quote(example.rstrip()[:_MAX_EXAMPLE] + " […]" * (len(example.rstrip()) > _MAX_EXAMPLE))
    for finding, reason in audit.waived if audit is not None else ():
        yield Paragraph(f"  waived {_title(finding)}: {reason}", "quiet")


def _title(finding: Finding) -> str:
    return f"{finding.kind}:{finding.check}" if finding.check else finding.kind


def _near_misses(results: Sequence[Checked]) -> list[tuple[str, NearMiss]]:
    """Those of rubrics with many checks come first: they got the most right."""
    ranked = sorted(results, key=lambda result: -len(result.rubric.checks))
    return [(result.rubric.name, miss) for result in ranked if result.record for miss in result.record.near_misses]


def _to_read(misses: list[tuple[str, NearMiss]], run: str) -> Iterator[Block]:
    yield Heading(f"Near misses: {counted(len(misses), 'answer')} failed only one check")
    if not misses:
        return
    rows = [
        (at.task, at.arm, f"{at.trial}{' (repair)' * at.repair}", miss.check.id, miss.check.evidence or "(no match)")
        for _, miss in misses[:_MAX_LISTED]
        for at in [miss.attempt]
    ]
    yield Table(("Task", "Arm", "Trial", "Check", "Evidence"), rows)
    if len(misses) > len(rows):
        yield Paragraph(f"--json lists the other {len(misses) - len(rows):,}.", "quiet")
    yield Paragraph(
        f"Read one with `critlab label {run} TASK ARM TRIAL`. If the answer is right, add --good --to SUITE to keep it "
        "as an example."
    )


def _uncovered(suite: str, coverage: Coverage) -> Iterator[Block]:
    total, uncovered = counted(len(coverage.sections), "guidance section"), coverage.uncovered
    if not uncovered:
        yield Heading(f"{suite}: its tasks cover all of {total}")
    elif len(uncovered) == len(coverage.sections):
        yield Heading(f"{suite}: no task covers any of {total}")
        yield Paragraph("List the sections that a task tests under its `sections` key. These are the sections:")
        yield Bullets([section.id for section in uncovered[:_MAX_LISTED]] + ["…"] * (len(uncovered) > _MAX_LISTED))
    else:
        yield Heading(f"{suite}: no task covers {len(uncovered)} of {total}")
        yield Bullets([section.id for section in uncovered])
