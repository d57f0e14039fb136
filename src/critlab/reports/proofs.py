"""What `critlab check --run-commands` found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from critlab.reports.document import Block, Paragraph, Quote
from critlab.suites.proving import Proof

Proofs = Sequence[tuple[str, str, Proof]]
"""Each with its suite's path and its task's id."""


def blocks(proofs: Proofs, *, has_commands: bool, asked: bool) -> Iterator[Block]:
    if has_commands != asked:
        unproved = "No task's command was run. If you trust the suite, add --run-commands to test them."
        yield Paragraph("\n" + (unproved if has_commands else "No task has a command to run."), "quiet")
    for _, task, proof in proofs:
        if proof.fault:
            yield Paragraph(f"{task}: {proof.fault}.", "bad")
            yield Quote(proof.evidence[-800:] or "It printed nothing.")
        elif proof.reference is None:
            yield Paragraph(
                f"{task}: fails before any edit. Add a `reference` solution to show that it can pass.", "warning"
            )
        else:
            yield Paragraph(f"{task}: fails before any edit, and passes with its reference solution.", "good")


def as_json(proofs: Proofs) -> list[dict[str, Any]]:
    return [
        {
            "suite": suite,
            "task": task,
            "fault": proof.fault,
            "untouched": proof.untouched.to_dict(),
            "reference": None if proof.reference is None else proof.reference.to_dict(),
        }
        for suite, task, proof in proofs
    ]
