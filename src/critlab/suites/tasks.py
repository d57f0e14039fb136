"""A suite's tasks and their graders, from its list or from a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from critlab.design.tables import read_tasks
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.yaml_tree import Place
from critlab.grading.command import Command
from critlab.grading.skill_choice import SkillChoice
from critlab.judges.adapter import AnyGrader, OneGrader
from critlab.judges.rubrics import rubric_file
from critlab.judges.rubrics.checks import RubricError
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.rubrics.rubric_file import RubricFile
from critlab.suites.arms import load_beside
from critlab.suites.layout import Layout
from critlab.suites.rules import RuleCommand, SuiteRule
from critlab.suites.suite_file import CommandEntry, CriticEntry, SuiteFile, TaskEntry, TaskTable

if TYPE_CHECKING:
    from critlab.agents.critic import Critic


class Location(NamedTuple):
    """A place in a file."""

    path: Path
    place: Place


def read(spec: SuiteFile, layout: Layout) -> tuple[list[Task], dict[str, Location]]:
    """The tasks, and by id the mapping whose `examples` key takes new examples."""
    document = layout.document
    rubric, critic = _rubric(spec.rubric, document, (), "rubric"), _critic(spec.critic, document, ())
    rules = _rules(spec, document)
    if not isinstance(spec.tasks, list):
        table = TaskTable(file=spec.tasks) if isinstance(spec.tasks, str) else spec.tasks
        path = document.path.parent / table.file.replace("\\", "/")
        graders = _together([rubric, _command(spec, spec, layout, ()), critic], rules, document, ("tasks",))
        tasks = read_tasks(path, graders, prompt=table.prompt, expected_output=table.expected_output)
        shared = Location(document.path, ("rubric",))
        return tasks, {task.id: shared for task in tasks if isinstance(spec.rubric, RubricFile)}
    places = {entry.id: Location(document.path, _examples_at(entry, at, spec)) for at, entry in enumerate(spec.tasks)}
    tasks = [_task(entry, spec, rubric, critic, rules, layout, ("tasks", at)) for at, entry in enumerate(spec.tasks)]
    return tasks, places


def _examples_at(entry: TaskEntry, index: int, spec: SuiteFile) -> Place:
    if isinstance(entry.rubric, RubricFile) and entry.examples is None:
        return ("tasks", index, "rubric")
    for at, rule in enumerate(spec.rules) if entry.rubric is None and spec.rubric is None else ():
        if rule.id in entry.section_ids and isinstance(rule.rubric, RubricFile):
            return ("rules", at, "rubric")
    return ("tasks", index)


def _rules(spec: SuiteFile, document: Document) -> list[SuiteRule]:
    tested = {name for task in spec.tasks for name in task.section_ids} if isinstance(spec.tasks, list) else set[str]()
    rules: list[SuiteRule] = []
    for index, entry in enumerate(spec.rules):
        place = ("rules", index)
        if any(rule.id == entry.id for rule in rules):
            raise document.error((*place, "id"), "another rule has this id: give each its own.")
        rubric, critic = _rubric(entry.rubric, document, place, entry.id), _critic(entry.critic, document, place)
        if not (rubric or critic or entry.command):
            raise document.error(place, "this rule checks nothing: give it a `rubric`, a `critic` or a `command`.")
        if entry.id not in tested and (critic or entry.command or (rubric and rubric.when is None)):
            raise document.error(
                (*place, "id"),
                "no task has this id in its `sections`, so the rule would never be checked. Add it to one, or delete "
                "the rule. Only a rubric with a `when` needs no task of its own.",
            )
        rules.append(SuiteRule(entry.id, place, rubric, critic, entry.command))
    return rules


def _task(
    entry: TaskEntry,
    spec: SuiteFile,
    rubric: Rubric | None,
    critic: Critic | None,
    rules: Sequence[SuiteRule],
    layout: Layout,
    place: Place,
) -> Task:
    document = layout.document
    rubric = _rubric(entry.rubric, document, place, entry.id, entry.expected_output) or rubric
    if entry.examples:
        if rubric is None:
            raise document.error((*place, "examples"), "examples prove a rubric, and this task has none. Add one.")
        good, bad = (
            rubric_file.examples_of(given, entry.expected_output) for given in (entry.examples.good, entry.examples.bad)
        )
        try:
            rubric = replace(rubric, good=(*rubric.good, *good), bad=(*rubric.bad, *bad))
        except RubricError as error:
            raise document.error((*place, "examples"), error.problem) from None
    command, start = _command(entry, spec, layout, place), layout.of_task(entry, place)
    own = [rule for rule in rules if rule.id in entry.section_ids]
    commands = [
        _built(rule.command, entry, spec, layout, (*rule.place, "command"), partial(RuleCommand, rule=rule.id))
        for rule in own
        if rule.command
    ]
    if entry.reference and command is None and not commands:
        raise document.error((*place, "reference"), "a reference proves a `command`, and this task has none. Add one.")
    given: list[OneGrader | None] = [
        rubric,
        _skills(entry, document, place),
        command,
        _critic(entry.critic, document, place) or critic,
    ]
    given += [*(grader for rule in own for grader in rule.graders), *commands]
    graders = _together(given, [rule for rule in rules if rule not in own], document, place)
    try:
        return Task(
            entry.id,
            entry.prompt,
            graders,
            clue=entry.clue,
            sections=entry.section_ids,
            expected_output=entry.expected_output,
            tags=entry.tags,
            message_history=entry.message_history,
            workspace=start,
        )
    except InputError as error:
        raise document.error(place, str(error)) from None


def _together(
    given: Sequence[OneGrader | None], other_rules: Sequence[SuiteRule], document: Document, place: Place
) -> AnyGrader:
    if not (graders := [grader for grader in given if grader is not None]):
        raise document.error(
            place, "the key `rubric` is missing: add it, a `critic` or a `command`, here or at the suite's top."
        )
    graders += [rule.elsewhere for rule in other_rules if rule.elsewhere]
    return graders[0] if len(graders) == 1 else graders


def _rubric(
    entry: str | RubricFile | None, document: Document, place: Place, name: str, expected: Any = None
) -> Rubric | None:
    if isinstance(entry, str):
        return load_beside(entry, document, (*place, "rubric"))
    return (
        None
        if entry is None
        else rubric_file.build(Rubric, entry, document, (*place, "rubric"), name=name, expected=expected)
    )


def _command(owner: TaskEntry | SuiteFile, spec: SuiteFile, layout: Layout, place: Place) -> Command | None:
    if (given := owner.command or spec.command) is None:
        return None
    return _built(given, owner, spec, layout, (*place, "command") if owner.command else ("command",), Command)


def _built(
    given: str | CommandEntry,
    owner: TaskEntry | SuiteFile,
    spec: SuiteFile,
    layout: Layout,
    place: Place,
    kind: Callable[..., Command],
) -> Command:
    if not layout.is_edited(owner):
        raise layout.document.error(place, "a command is run on an agent's changes: add `edit: true` for every arm.")
    entry = CommandEntry.model_validate({"run": given}) if isinstance(given, str) else given
    try:
        return kind(
            entry.run,
            hidden=layout.path(entry.hidden) if entry.hidden else None,
            timeout=entry.timeout,
            protect=entry.protect,
            setup=owner.setup or spec.setup,
            sandbox=layout.isolation.sandbox,
            setup_network=layout.isolation.setup_network,
        )
    except InputError as error:
        raise layout.document.error(place, str(error)) from None


def _skills(entry: TaskEntry, document: Document, place: Place) -> SkillChoice | None:
    try:
        return entry.skills and SkillChoice(chosen=entry.skills.chosen, not_chosen=entry.skills.not_chosen)
    except InputError as error:
        raise document.error((*place, "skills"), str(error)) from None


def _critic(entry: CriticEntry | None, document: Document, place: Place) -> Critic | None:
    if entry is None:
        return None
    from critlab.agents.critic import Critic
    from critlab.local.model import local_model, model_name

    name, settings = model_name(entry.model), entry.model_settings
    options: dict[str, Any] = {"model_settings": settings, "retries": entry.retries, "show_tools": entry.show_tools}
    try:
        model = local_model(name) if name.partition(":")[0] == "local" else name
        return Critic(model, [entry.criteria] if isinstance(entry.criteria, str) else entry.criteria, **options)
    except InputError as error:
        raise document.error((*place, "critic"), str(error)) from None
