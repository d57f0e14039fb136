"""Cuts: named choices of graders. Which one a run adds to, and the grading of its answers that costs nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from critlab.core.answer import Answer
from critlab.core.grading import grade, ungradable
from critlab.core.verdict import Verdict
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.grading.panel import GRADING_VERSION, Member, Panel, Spec, flagged, specs_of, stored_panels
from critlab.judges.rubrics.rubric import Rubric
from critlab.store.records import About, Cut, Grade, TaskRecord
from critlab.store.store import Store, Ungraded

FIRST_CUT = "first"


def current_cut(cuts: Sequence[Cut], about: About | None) -> Cut:
    """The cut of the graders that were last run, or else the newest."""
    return next((cut for cut in cuts if about and cut.name == about.cut), cuts[-1])


def self_test(panels: Mapping[str, Panel]) -> list[str]:
    """Refuse a rubric that can't tell its own examples apart. Returns the ids of the tasks whose rubric has none."""
    untested: dict[str, None] = {}
    tested: set[Member] = set()
    for task, member in ((task, member) for task, panel in panels.items() for member in panel.members):
        if member in tested or not member.grader or not isinstance(rubric := member.grader.source, Rubric):
            continue
        if not (rubric.good or rubric.bad):
            untested[task] = None
            continue
        tested.add(member)
        if not (result := rubric.selftest()).passed:
            problems = "".join(f"\n- {problem}" for problem in result.problems)
            raise InputError(f"The rubric of task {task!r} fails its self-test; mend it or its examples:{problems}")
    return list(untested)


def cut_to_extend(store: Store, panels: Mapping[str, Panel]) -> Cut | None:
    """The cut that has these graders, and for the other tasks those that were last run; None if there is none."""
    if not (cuts := store.cuts(unfinished=True)):
        return None
    current = current_cut(cuts, store.about())
    wanted = {**current.judges, **specs_of(panels)}
    for cut in (current, *reversed(cuts)):
        same = all(_is_same(cut.judges[task], spec) for task, spec in wanted.items() if task in cut.judges)
        if same and (cut.grading_version == GRADING_VERSION or _still_holds(store, cut)):
            return cut
    return None


def begin_cut(store: Store, panels: Mapping[str, Panel], name: str, note: str) -> dict[str, Panel]:
    """Add a cut of these graders, and return all of its panels: the other tasks keep the graders last run."""
    cuts = store.cuts(unfinished=True)
    last = current_cut(cuts, store.about()) if cuts else Cut("")
    kept = {task: panel for task, panel in stored_panels(last).items() if task not in panels}
    store.add_cut(Cut(name, note, "", specs_of({**kept, **panels}), GRADING_VERSION), whole=not cuts)
    store.copy_verdicts(last.name, name, (task for task, panel in kept.items() if not panel.is_instant))
    return {**kept, **panels}


def next_cut_name(store: Store) -> str:
    taken = {cut.name for cut in store.cuts(unfinished=True)}
    if not taken:
        return FIRST_CUT
    return next(name for number in range(len(taken) + 1, 2 * len(taken) + 2) if (name := f"cut-{number}") not in taken)


def free_the_name(store: Store, name: str) -> None:
    if any(cut.name == name for cut in store.cuts()):
        raise InputError(f"{store.folder} has a cut {name!r}, and cuts are never overwritten: choose another name.")
    store.drop_unfinished_cut(name)


def make_current(store: Store, cut: str) -> None:
    about = store.about()
    assert about is not None
    store.put_about(replace(about, cut=cut))


def require_same_prompts(store: Store, tasks: Iterable[Task]) -> None:
    prompts = {task.id: task.prompt for task in store.tasks()}
    for task in tasks:
        if prompts[task.id] and task.prompt != prompts[task.id] and store.as_stored(task.prompt) != prompts[task.id]:
            raise InputError(
                f"The prompt of task {task.id!r} is not the one that was answered. Restore it to regrade, "
                "or run the new prompt into another folder."
            )


def grade_for_free(
    store: Store, cut: str, panels: Mapping[str, Panel], *, call_judges: bool = False
) -> Iterator[Ungraded]:
    """Give the cut every verdict that rubrics and stored grades can give, and yield the answers that need more.

    With `call_judges`, the user's synchronous judges are called too, afresh.
    """
    tasks = {task.id: task for task in store.tasks()}
    for each in store.ungraded(cut):
        if (panel := panels.get(each.key.task)) is None:
            continue
        if (verdict := ungradable(each.answer)) is None:
            task = tasks[each.key.task]
            found = [_free_verdict(store, panel, member, task, each, call_judges) for member in panel.members]
            if any(verdict is None for verdict in found):
                yield each
                continue
            verdict = panel.verdict([verdict for verdict in found if verdict is not None])
        store.add_verdict(cut, each.id, verdict)


def instant_verdict(panel: Panel, task: Task | TaskRecord, answer: Answer) -> Verdict:
    """The verdict of a panel of rubrics and exact reads."""
    submission = panel.submission(task, answer)
    verdicts = [grade(member.grader.source, submission) for member in panel.members if member.grader]
    return flagged(panel.verdict(verdicts), answer)


def _free_verdict(
    store: Store, panel: Panel, member: Member, task: TaskRecord, each: Ungraded, call_judges: bool
) -> Verdict | None:
    grader = member.grader
    if grader is None or not (grader.is_instant or (call_judges and grader.is_judge)):
        return store.grade(each.id, panel.key(member))
    verdict = flagged(grade(grader.source, panel.submission(task, each.answer)), each.answer)
    if not grader.is_instant:
        store.add_grade(each.id, Grade(panel.key(member), member.id, verdict))
    return verdict


def _is_same(stored: Spec, given: Spec) -> bool:
    """The first release kept no hash of a judge's code, so there the rest has to do."""
    return stored == given or ("code" not in stored and stored == {k: v for k, v in given.items() if k != "code"})


def _still_holds(store: Store, cut: Cut) -> bool:
    """Whether today's critlab gives the verdicts that an earlier one gave."""
    panels, tasks = stored_panels(cut), {task.id: task for task in store.tasks()}
    for attempt in store.attempts(cut.name):
        panel, stored = panels.get(attempt.task), attempt.verdict
        if panel and panel.is_instant and stored is not None and not attempt.answer.is_altered:
            fresh = instant_verdict(panel, tasks[attempt.task], attempt.answer)
            if (fresh.outcome, fresh.reason, fresh.score) != (stored.outcome, stored.reason, stored.score):
                return False
    return True
