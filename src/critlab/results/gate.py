"""A floor under the pass rate, for CI."""

from __future__ import annotations

from critlab.core.verdict import Outcome
from critlab.results.summary import Summary


def hold_to(summary: Summary, floor: float) -> tuple[Outcome, str]:
    """Whether every arm but the baseline (or the only arm) reaches the floor, and why.

    The gate opens only if it would also open with every n/a a failure: crashes must not be a way through.
    """
    gated = {name: arm for name, arm in summary.arms.items() if name != summary.baseline} or summary.arms
    for name, arm in gated.items():
        if arm.rate is not None and arm.rate < floor:
            return "fail", f"Gate failed: {name} passes {arm.tally.passed}/{arm.tally.graded}, under {floor:.1%}."
    if summary.missing:
        return "n/a", f"Gate undecided: {summary.missing} planned attempts have not been made. Resume the run."
    for name, arm in gated.items():
        tally = arm.tally
        if not tally.graded or tally.passed / (tally.graded + tally.na) < floor:
            return "n/a", (
                f"Gate undecided: {name} passes {tally.passed}/{tally.graded}, and its {tally.na} n/a could take it "
                f"under {floor:.1%}. Run again with --retry-na."
            )
    return "pass", f"Gate passed: {', '.join(gated)} at {floor:.1%} or above."
