"""Records in a store what is about to be run, and which cut takes its verdicts."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from critlab.experiments.resuming import Resumption, unseen_changes
from critlab.grading import cuts
from critlab.grading.panel import Panel, specs_of, stored_panels
from critlab.results.restoring import stamped
from critlab.store.records import About, TaskRecord
from critlab.store.store import Store


def register(
    store: Store,
    given: About,
    tasks: Sequence[TaskRecord],
    resumption: Resumption,
    panels: Mapping[str, Panel],
    left_for_later: Collection[str],
) -> tuple[About, dict[str, Panel]]:
    """Returns the run as it now stands, and the panels of its cut, those of the tasks that are not run now included."""
    earlier = store.about() or stamped(replace(given, name=store.folder.resolve().name))
    store.put_tasks(tasks)
    store.put_arms(resumption.arms)
    name, everyone, unseen = _settle_cut(store, panels)
    present_tasks, present_arms = {*panels, *left_for_later}, {arm.name for arm in resumption.arms}
    about = replace(
        earlier,
        name=given.name or earlier.name,
        baseline=given.baseline,
        limits=given.limits,
        notes={**earlier.notes, **given.notes},
        warnings=tuple(dict.fromkeys([*earlier.warnings, *resumption.warnings, *unseen])),
        stopped_arms=(),
        cut=name,
        absent_tasks=tuple(task.id for task in store.tasks() if task.id not in present_tasks),
        absent_arms=tuple(arm.name for arm in store.arms() if arm.name not in present_arms),
    )
    store.put_about(about)
    return about, everyone


def why_a_new_cut(store: Store, panels: Mapping[str, Panel]) -> str:
    last = cuts.current_cut(store.cuts(unfinished=True), store.about())
    if all(last.judges.get(task, panel.spec) == panel.spec for task, panel in panels.items()):
        return "This critlab grades some of the answers differently than the one that made the run."
    return "The judges had changed on resuming."


def complete_other_cuts(store: Store, current: str, panels: Mapping[str, Panel]) -> None:
    """Have every other cut grade the new answers, as far as that is free."""
    for cut in store.cuts():
        if cut.name != current:
            new = {task: panel for task, panel in panels.items() if task not in cut.judges}
            store.put_judges(cut.name, specs_of(new))
            for _ in cuts.grade_for_free(store, cut.name, stored_panels(cut) | new):
                pass


def _settle_cut(store: Store, panels: Mapping[str, Panel]) -> tuple[str, dict[str, Panel], list[str]]:
    if (cut := cuts.cut_to_extend(store, panels)) is None:
        name = cuts.next_cut_name(store)
        note = "" if name == cuts.FIRST_CUT else why_a_new_cut(store, panels)
        return name, cuts.begin_cut(store, panels, name, note), []
    last = cuts.current_cut(store.cuts(unfinished=True), store.about())
    others = {task: spec for task, spec in {**last.judges, **cut.judges}.items() if task not in panels}
    store.put_judges(cut.name, others | specs_of(panels))
    store.copy_verdicts(last.name, cut.name, others.keys() - cut.judges.keys())
    return cut.name, stored_panels(replace(cut, judges=others)) | dict(panels), unseen_changes(cut, panels)
