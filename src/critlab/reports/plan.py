"""What a run is about to do, shown before anything is spent."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from critlab.experiments.experiment import Experiment, Plan
from critlab.reports.document import Block, Bullets, Paragraph
from critlab.reports.figures import counted, dollars


def blocks(experiment: Experiment, plan: Plan, *, repair: bool = False) -> Iterator[Block]:
    shape = (
        counted(len(experiment.tasks), "task"),
        counted(len(experiment.arms), "arm"),
        counted(experiment.trials, "trial"),
    )
    models = dict.fromkeys(str(model) for arm in experiment.arms if (model := arm.record().facets.get("model")))
    yield Paragraph(" × ".join(shape) + (f", on {', '.join(models)}." if models else "."), "strong")
    baseline = experiment.baseline or experiment.arms[0].name
    for arm, changes in plan.differences.items():
        if changes:
            yield Paragraph(f"The arm {arm} differs from the baseline, {baseline}, in:")
            yield Bullets(changes)
        else:
            yield Paragraph(f"critlab can see no difference between {arm} and {baseline}.", "warning")
    yield from new_warnings(experiment, plan.warnings)
    if plan.margin is not None:
        yield Paragraph(
            f"The run stops early once every arm is shown to be better than {baseline}, worse, or within "
            f"{100 * plan.margin:g} points of it, so the figures below are upper limits."
        )
    work = f"{counted(plan.attempts, 'attempt')} to make" + (f", {plan.stored:,} already stored" if plan.stored else "")
    if repair:
        work += (
            f"; {counted(plan.repairs, 'repair')} (a second try after a failure) to make, and one for each new failure"
        )
    if plan.grades:
        work += f"; {counted(plan.grades, 'grade')} to get from graders"
    cost = "unknown, as a model has no published price" if plan.cost is None else dollars(plan.cost)
    if plan.grading_cost:
        cost += f", {'of which' if plan.cost else 'and'} {dollars(plan.grading_cost)} for grading"
    yield Paragraph(f"{work}. Estimated cost: {cost}.")


def new_warnings(experiment: Experiment, warnings: Iterable[str]) -> Iterator[Block]:
    """Those about the suite's file were shown as it was read."""
    return (Paragraph(text, "warning") for text in warnings if text not in experiment.warnings)
