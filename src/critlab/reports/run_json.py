"""A run's report, for programs. What can't be computed is null."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from critlab.analysis.findings import USUAL, Questions
from critlab.grading.flips import Flip
from critlab.reports import ablation, rules_followed
from critlab.reports.decisions import findings
from critlab.reports.decisions.findings import tally_json, with_sentence
from critlab.reports.sections import section_for
from critlab.results.mechanism import Mechanism, audit_run
from critlab.results.run import Run
from critlab.results.summary import ArmSummary, Summary, headlines, summarise


def as_json(
    runs: Sequence[Run], cut: str | None = None, baseline: str | None = None, questions: Questions = USUAL
) -> dict[str, Any]:
    return of_summary(summarise(runs, cut, baseline, questions), cut)


def of_summary(summary: Summary, cut: str | None) -> dict[str, Any]:
    runs = summary.runs
    audits = [audit_run(run, cut) for run in runs]
    arms = {name: _arm(arm, repaired=summary.has_repairs) for name, arm in summary.arms.items()}
    for name, arm in arms.items():
        if counts := [audit.arms[name] for audit in audits if audit and name in audit.arms]:
            arm["lucky_passes"] = sum(count.lucky_passes for count in counts)
    report = {
        "baseline": summary.baseline,
        "arms": arms,
        "comparisons": [with_sentence(comparison) for comparison in summary.comparisons],
        "tasks": {
            arm: {task: tally_json(tally) for task, tally in tasks.items()} for arm, tasks in summary.grid.items()
        },
        "grading": {
            "models": summary.graded_by,
            "cost": summary.grading.total,
            "cost_of_all_cuts": summary.all_grading.total,
        },
        **findings.as_json(summary),
        **rules_followed.as_json(summary),
        "missing": summary.missing,
        "warnings": summary.warnings,
    }
    each = [_run(run, cut, summary.baseline, audit) for run, audit in zip(runs, audits, strict=True)]
    return each[0] | report if len(runs) == 1 else {"runs": each} | report


def flip_json(flip: Flip) -> dict[str, Any]:
    place = {"task": flip.task, "arm": flip.arm, "trial": flip.trial, "repair": flip.repair}
    return place | {"before": flip.before.outcome, "after": flip.after.outcome, "why": flip.why}


def _run(run: Run, cut: str | None, baseline: str, audit: Mechanism | None) -> dict[str, Any]:
    facets = {arm.name: arm.facets for arm in run.arms}
    found = {
        "name": run.about.name,
        "created": run.about.created,
        "critlab_version": run.about.critlab_version,
        "cut": run.cut(cut).name,
        "cuts": [
            {
                "name": headline.cut.name,
                "hash": headline.cut.hash,
                "note": headline.cut.note,
                "arms": {arm: tally_json(tally) for arm, tally in headline.arms.items()},
                "comparisons": [with_sentence(comparison) for comparison in headline.comparisons],
            }
            for headline in headlines(run, baseline if baseline in facets else None)
        ],
        "facets": facets,
        "absent_tasks": list(run.about.absent_tasks),
        "absent_arms": list(run.about.absent_arms),
        "limits": list(run.about.limits),
        "notes": run.about.notes,
        "mechanism": audit and audit.to_dict(),
    }
    if section := section_for(run):
        found[run.about.notes["kind"]] = section.as_json(run, cut)
    return found | ablation.json_stored_with(run)


def _arm(arm: ArmSummary, *, repaired: bool) -> dict[str, Any]:
    return tally_json(arm.tally) | {
        "rate": arm.rate,
        "reasons": dict(sorted(arm.reasons.items())),
        "retried": arm.retried,
        "answered_by": [
            {"model": model, "effort": effort, "attempts": count} for (model, effort), count in arm.answered_by.items()
        ],
        "mean": {name: measure.mean for name, measure in arm.graded.measures().items()},
        "cost": arm.paid.cost.total,
        "grading_cost": arm.grading.total,
        "modelled": arm.modelled(),
        "observed": arm.observed() | {"repairs": tally_json(arm.repairs)} if repaired else None,
    }
