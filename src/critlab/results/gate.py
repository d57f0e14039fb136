"""A floor under the pass rate, for CI."""

from __future__ import annotations

from critlab.core.verdict import Outcome
from critlab.results.summary import Summary


def hold_to(summary: Summary, floor: float) -> tuple[Outcome, str]:
    """Whether every arm but the baseline (or the only arm) reaches the floor, and why.

    The gate opens only if it would also open with every n/a a failure: crashes must not be a way through.
    """
    if any(run.has_unfinished_cut for run in summary.runs):
        return "n/a", "Gate undecided: the graders that were last run have not seen every answer. Resume the run."
    gated = {name: arm for name, arm in summary.arms.items() if name != summary.baseline} or summary.arms
    for name, arm in gated.items():
        if arm.rate is not None and arm.rate < floor:
            return "fail", f"Gate failed: {name} passes {arm.tally.passed}/{arm.tally.graded}, under {floor:.1%}."
    if summary.missing:
        return "n/a", f"Gate undecided: {summary.missing} planned attempts have not been made. Resume the run."
    for name, arm in gated.items():
        if lacking := _lacking(summary, name):
            return "n/a", (
                f"Gate undecided: {name} was imported without {len(lacking):,} of the tasks that other arms have, "
                f"such as {min(lacking)}. Import its answers to those too."
            )
        tally = arm.tally
        if not tally.graded or tally.passed / (tally.graded + tally.na) < floor:
            return "n/a", (
                f"Gate undecided: {name} passes {tally.passed}/{tally.graded}, and its {tally.na} n/a could take it "
                f"under {floor:.1%}. Run again with --retry-na."
            )
    return "pass", f"Gate passed: {', '.join(gated)} at {floor:.1%} or above."


def _lacking(summary: Summary, name: str) -> set[str]:
    """The tasks that an imported arm has no answer to. An import holds no plan to say that this was meant."""
    imports = (run for run in summary.runs if str(run.about.notes.get("source")).startswith("Imported from"))
    if not any(arm.name == name for run in imports for arm in run.arms):
        return set()
    return {task for tasks in summary.grid.values() for task in tasks} - summary.grid[name].keys()
