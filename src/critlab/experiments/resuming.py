"""Checks that a saved run has the same tasks and arms as the experiment that is about to add to it.

When a release revises a shipped rubric, an arm that began with the earlier one keeps it, with a warning.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from critlab.core.digests import digest
from critlab.design.arm import Arm
from critlab.design.differences import differences
from critlab.errors import InputError
from critlab.grading.panel import Panel
from critlab.store.records import ArmRecord, Cut, TaskRecord
from critlab.store.store import Store

# All that a release may change in a shipped rubric.
_REVISABLE = frozenset({"scope", "examples", "blind_spots", "description", "version", "waive"})


@dataclass
class Resumption:
    """What resuming has to know of the changes that it allows."""

    arms: list[ArmRecord]
    """The records to store."""
    warnings: list[str] = field(default_factory=list[str])
    recorded_rubrics: dict[str, dict[str, Any]] = field(default_factory=dict[str, dict[str, Any]])
    """By arm and name, each shipped rubric as it was when the arm began."""


def check_unchanged(
    store: Store, tasks: Sequence[TaskRecord], arms: Sequence[ArmRecord], left_for_later: Collection[str] = ()
) -> Resumption:
    """Refuse to mix answers to different questions, or to count one question twice."""
    answered = list(store.answered())
    answered_arms = {arm for _, arm, _ in answered}
    stored = {arm.name: arm for arm in store.arms() if arm.name in answered_arms}
    found, changes = Resumption([]), list(_changed_tasks(store, tasks, answered))
    for new in arms:
        if (old := stored.get(new.name)) is None:
            found.arms.append(new)
            continue
        earlier = found.recorded_rubrics[new.name] = {}
        facets = _with_earlier_rubrics(old.facets, store.as_stored(new.facets), earlier)
        listed = differences(old.facets, facets)
        if not listed and old.setup is not None:
            listed = differences(old.setup, store.as_stored(new.setup or {}))
        changes += [f"arm {new.name!r}, {change}" for change in listed]
        found.arms.append(replace(new, facets=old.facets) if earlier else new)
        found.warnings += _arm_warnings(old, new, earlier)
    if changes:
        listed = "".join(f"\n- {change}" for change in changes[:20])
        raise InputError(
            f"{store.folder} holds answers from a different set-up, and new ones must not mix with them:{listed}\n"
            "Choose another run folder, give what changed a new name, or undo the change."
        )
    _refuse_renames(store, tasks, {task for task, _, _ in answered}, left_for_later)
    return found


def as_begun(arms: Sequence[Arm], store: Store) -> tuple[list[Arm], list[str]]:
    """The arms, each as the first release set it up if that is how its stored answers were made; and warnings."""
    answered = {arm for _, arm, _ in store.answered()}
    stored = {arm.name: arm.facets for arm in store.arms() if arm.name in answered}
    found, warnings = list(arms), list[str]()
    for index, arm in enumerate(arms):
        earlier = getattr(arm.subject, "as_first_released", None)
        if (
            earlier
            and arm.name in stored
            and (now := differences(stored[arm.name], store.as_stored(arm.record().facets)))
        ):
            with suppress(InputError):
                then = replace(arm, subject=earlier())
                if store.as_stored(then.record().facets) == stored[arm.name]:
                    found[index] = then
                    fault = getattr(arm.subject, "first_release_fault", "the guidance may not differ or not arrive")
                    warnings.append(
                        f"Arm {arm.name!r} keeps the set-up that an earlier critlab gave it, in which {fault}. "
                        f"In a new run folder, it would change ({'; '.join(now)})."
                    )
    return found, warnings


def unseen_changes(cut: Cut, panels: Mapping[str, Panel]) -> list[str]:
    """Warnings for the graders whose earlier verdicts are kept, though a change to them might not have been noticed."""
    warnings: dict[str, None] = {}
    for task, panel in panels.items():
        for member in panel.members if task in cut.judges and not panel.is_instant else ():
            if (grader := member.grader) is None or member.spec.get("version") or not grader.watched:
                continue
            if cut.judges[task] != panel.spec:
                why = "an earlier critlab kept no record of its code"
            elif unseen := grader.fingerprint.unseen:
                why = f"it uses {unseen[0]}"
            else:
                continue
            warnings[
                f"critlab can't tell whether the grader {grader.name} changed between invocations, since {why}, and "
                "verdicts from each are counted. If it changed, give it a new `version`."
            ] = None
    return list(warnings)


def _arm_warnings(old: ArmRecord, new: ArmRecord, earlier: Collection[str]) -> Iterator[str]:
    code_changed = old.code and new.code and old.code != new.code
    if code_changed or (old.state and new.state and old.state != new.state):
        what = "The code" if code_changed else "The deps, or a value or function used by the code,"
        yield (
            f"{what} of arm {new.name!r} changed between invocations, and answers from both are counted. "
            "Give the arm a `version` to have such a change refused."
        )
    for name in earlier:
        yield f"Arm {new.name!r} keeps the rubric {name} as it began with it. The shipped one has changed since."


def _with_earlier_rubrics(old: Any, new: Any, earlier: dict[str, Any]) -> Any:
    """`new`, with each shipped rubric that a release has revised put back as `old` has it, and noted in `earlier`."""
    if old == new or old.__class__ is not new.__class__:
        return new
    if isinstance(new, list) and len(old) == len(items := cast("list[Any]", new)):
        return [_with_earlier_rubrics(then, now, earlier) for then, now in zip(old, items, strict=True)]
    if not isinstance(new, dict):
        return cast(Any, new)
    fields = cast("dict[str, Any]", new)
    if "checks" in fields and _without_revisable(old) == _without_revisable(fields) and _is_as_shipped(fields):
        earlier[fields["name"]] = old
        return old
    return {key: _with_earlier_rubrics(old.get(key), value, earlier) for key, value in fields.items()}


def _without_revisable(rubric: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in rubric.items() if key not in _REVISABLE}
    return kept | {"checks": [_without_revisable(check) for check in rubric.get("checks", ())]}


def _is_as_shipped(rubric: Mapping[str, Any]) -> bool:
    """Whether its options are those of the shipped rubric of its name, which a user's own change of scope is not."""
    from critlab.judges.rubrics.rubric import Rubric
    from critlab.judges.rubrics.rubric_file import shipped_rubrics

    if rubric.get("name") not in shipped_rubrics():
        return False
    shipped = Rubric.load(rubric["name"]).to_dict()
    return rubric.get("scope") == shipped.get("scope") and all(check in rubric["checks"] for check in shipped["checks"])


def asked(task: TaskRecord, *, repaired: bool = False) -> dict[str, Any]:
    """What a subject sees of a task."""
    return {
        "prompt": task.prompt,
        "data": task.data,
        "message_history": list(task.history),
        "clue": repaired and task.clue,
        "starting from": task.workspace,
    }


def _changed_tasks(store: Store, tasks: Sequence[TaskRecord], answered: list[tuple[str, str, bool]]) -> Iterator[str]:
    begun, repaired = {task for task, _, _ in answered}, {task for task, _, repair in answered if repair}
    stored = {task.id: task for task in store.tasks() if task.id in begun}
    for task in tasks:
        if task.id in stored and task != stored[task.id]:
            old, new = (asked(each, repaired=task.id in repaired) for each in (stored[task.id], task))
            yield from (f"task {task.id!r}, {change}" for change in differences(old, store.as_stored(new)))


def _refuse_renames(
    store: Store, tasks: Sequence[TaskRecord], answered: Collection[str], left_for_later: Collection[str]
) -> None:
    gone = set(answered).difference(left_for_later, (task.id for task in tasks))
    by_question = {digest(asked(task)): task.id for task in store.tasks() if task.id in gone} if gone else {}
    for task in tasks if by_question else ():
        if task.id not in answered and (old := by_question.get(digest(store.as_stored(asked(task))))):
            raise InputError(
                f"Task {task.id!r} looks like {old!r} renamed: {store.folder} has answers to the same prompt under "
                f"that id, and it would count twice. Give it the id {old!r} again, or choose another run folder."
            )
