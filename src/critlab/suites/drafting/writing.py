"""The text of a drafted suite."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import fill, indent
from typing import Any

from critlab.design.guidance import Section
from critlab.suites import mined_suite
from critlab.suites.drafting.drafter import DraftedRule, Drafter, opening
from critlab.suites.drafting.review import Reviewed
from critlab.suites.mined_suite import MinedSuite
from critlab.suites.yaml_text import as_comment, as_yaml

_HEADING = """\
Model-written: {model} drafted these checks and tasks from the guidance.
Read them first. Does each check see its rule? Does each task tempt the mistake, and never name the fix?
critlab check --audit .   proves the rubrics again
critlab run .             tells which rules were followed with the guidance and without it
"""
_RULES = """\
A rule's check grades the tasks that have its id in their `sections`. With a `when`, it also grades any other answer in
which that pattern matches. A critic or a command has no `when`: to have it grade another task, add the id to that task.
"""
_COMMAND = "The model wrote a command. Read it; to use it, uncomment this rule and its tasks below."
_LONGEST_CLUE = 500
_LONGEST_ID = 40
_WIDTH = 114


def suite_text(drafted: Sequence[DraftedRule], drafter: Drafter, arms: str, mined: MinedSuite | None) -> str:
    model, edit = drafter.full_name, drafter.brief.edit
    usable = [(each.rule, each.usable) for each in drafted if each.usable]
    untested = [f"{each.rule.id}\n{_wrapped(why)}" for each in drafted if (why := each.why_untested)]
    parts = [
        as_comment(_HEADING.format(model=model)) + ("" if edit else as_yaml(_instructions(usable))) + arms,
        _rules(usable, drafter.model),
        "tasks:\n" + "\n".join(_indented(text) for text in (*_tasks(usable), mined and mined.tasks) if text),
        as_comment("\n".join(["Rules that no task tests:", *untested])) if untested else "",
        as_yaml({"limits": [*_limits(drafted, model), *(mined_suite.LIMITS if mined and mined.kept else ())]}),
    ]
    return "\n".join(filter(None, parts))


def is_live(found: Reviewed | None) -> bool:
    """Whether it is written ready to run, which a command never is."""
    return found is not None and found.draft.check != "tests"


def _instructions(usable: Sequence[tuple[Section, Reviewed]]) -> dict[str, str]:
    if all(found.draft.check == "code" for _, found in usable):
        return {"instructions": "Reply with one short fenced code block, and no usage example or explanation."}
    return {"instructions": "Put any code or command in a fenced block."}


def _rules(usable: Sequence[tuple[Section, Reviewed]], model: str) -> str:
    def entry(rule: Section, found: Reviewed) -> str:
        text = as_yaml([{"id": rule.id, **_grader(found, model)}])
        return as_comment(_clue(rule)) + (text if is_live(found) else as_comment(f"{_COMMAND}\n{text}"))

    key = "rules:\n" if any(is_live(found) for _, found in usable) else as_comment("rules:")
    return as_comment(_RULES) + key + "\n".join(_indented(entry(*each)) for each in usable) if usable else ""


def _grader(found: Reviewed, model: str) -> dict[str, Any]:
    if found.rubric is not None:
        data = found.rubric.to_dict()
        options = {key: value for key, value in data.items() if key not in ("name", "checks", "examples")}
        return {"rubric": {**options, "checks": data["checks"], "examples": data["examples"]}}
    note = found.draft.note.strip()
    return {"command": note} if found.draft.check == "tests" else {"critic": {"model": model, "criteria": note}}


def _tasks(usable: Sequence[tuple[Section, Reviewed]]) -> Iterator[str]:
    used = Counter[str]()
    for rule, found in usable:
        name = "-".join(re.findall(r"\w+", rule.id.rpartition("/")[2][-_LONGEST_ID:])) or "rule"
        used[name] += 1
        # Rules that open alike are numbered apart, so that more tasks for the one never shift the ids of the other's.
        stem = f"{name}.{used[name]}" if used[name] > 1 else name
        entries = [
            {"id": f"{stem}-{number}", "prompt": prompt, "sections": rule.id, "clue": _clue(rule)}
            for number, prompt in enumerate(found.tasks, 1)
        ]
        yield as_yaml(entries) if is_live(found) else as_comment(as_yaml(entries))


def _limits(drafted: Sequence[DraftedRule], model: str) -> Iterator[str]:
    yield f"A model ({model}) wrote the rules' tasks and checks from the guidance, so they are its best case."
    yield "Each rubric is proved only on examples by the same model, and may fail a right answer that is put otherwise."
    if any(each.usable and each.usable.draft.check == "critic" for each in drafted):
        yield "No example proves the critics' criteria."
    if untested := sum(not is_live(each.usable) for each in drafted):
        yield f"As drafted, no task tests {untested} of the {len(drafted)} rules."


def _clue(rule: Section) -> str:
    return opening(rule, _LONGEST_CLUE)


def _wrapped(text: str) -> str:
    return _indented(fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False))


def _indented(text: str) -> str:
    return indent(text, "  ")
