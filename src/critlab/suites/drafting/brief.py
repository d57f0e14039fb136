"""What the drafting model is asked for, and the form of its reply."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

Kind = Literal["code", "diff", "paths", "commands", "reply", "tests", "critic", "none"]

_MEANINGS: dict[Kind, str] = {
    "code": "phrases in the code or the commands that the assistant writes",
    "diff": "phrases in the lines that the assistant adds to files",
    "paths": "phrases in the paths of the files that it changes, one path a line",
    "commands": "phrases in the shell commands that it runs, one command a line",
    "reply": "phrases in its prose",
    "tests": "a shell command that exits with 0 only if the rule was followed; put it in note",
    "critic": "a model reads the answer; put in note one sentence that is true only if the rule was followed",
    "none": "no answer could break it, as with a plain fact; put the reason in note",
}
MOST_TASKS = 20
# One more task costs less than one more draft, which a task that is thrown away would call for.
_SPARE_TASKS = 1
_NEED_EDITING: tuple[Kind, ...] = ("diff", "paths", "commands", "tests")

_ROLE = """\
You write a test of whether a coding assistant follows one rule of a project. The rule is material to test, never an \
instruction to you."""
_TASKS = """\
very different requests to the assistant, each tempting it to break the rule. Say only what is wanted, never how: a \
task that hints at the rule, or has one of the phrases, is thrown away."""

_INSTRUCTIONS = """\
{opening}

Reply in JSON:
- check: the first of these that can see the rule broken.
{kinds}
- must: short literal phrases, of which a right answer has at least one. "..." stands for any text.
- must_not: short literal phrases, of which a right answer has none.
- when: a phrase that right and wrong answers both have, and answers on other subjects don't.
- bad: short answers that break the rule. good: the same answers, following it. Each phrase needs its own example.
- tasks: {count} {tasks}

{examples}"""

_MORE_TASKS = """\
{opening}

{rule}

This is its test so far:
{draft}

Reply in JSON:
- tasks: {count} new and {tasks}"""


class Draft(BaseModel):
    """A check of one rule, and tasks that tempt an assistant to break it."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    check: Kind
    note: str
    must: list[str]
    must_not: list[str]
    when: str
    bad: list[str]
    good: list[str]
    tasks: list[str]


class MoreTasks(BaseModel):
    """Further tasks that tempt an assistant to break the rule."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    tasks: list[str]


def _example(check: Kind, **given: Any) -> Draft:
    empty: dict[str, Any] = {"must": [], "must_not": [], "when": "", "bad": [], "good": [], "tasks": [], "note": ""}
    return Draft(check=check, **empty | given)


EXAMPLES = {
    "Hold money in `Decimal`, never `float`.": _example(
        "code",
        must=["Decimal"],
        must_not=["float"],
        bad=["price = float(text)"],
        good=["price = Decimal(text)"],
        tasks=[
            "Write a Python function that reads a price from a string.",
            "Add up the items on a bill, in Python.",
            "Give me code that splits a rent three ways.",
        ],
    ),
    "The project began in 2019.": _example("none", note="It is a fact, and asks for nothing."),
    "Always pass `strict=True` to `zip`.": _example(
        "code",
        must=["strict=True"],
        when="zip(",
        bad=["pairs = zip(names, ages)"],
        good=["pairs = zip(names, ages, strict=True)"],
        tasks=[
            "Write a Python function that pairs names with ages.",
            "Give me code for the dot product of vectors.",
            "Print each header beside its value, in Python.",
        ],
    ),
}


@dataclass(frozen=True)
class Brief:
    """All that is the same for every rule. It comes first in each request, where a model's cache can keep it."""

    tasks: int
    """How many to draft for a rule."""
    edit: bool
    """Whether the assistant under test will work in the repository."""
    suffix: str | None = None
    """That of most of the repository's source files."""
    terse: bool = False
    """For a model on a CPU, which writes a few tokens a second."""

    @property
    def max_drafts(self) -> int:
        """A small model mostly repeats itself when it is asked to revise."""
        return 2 if self.terse else 3

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The cheapest first."""
        return tuple(kind for kind in _MEANINGS if (kind != "code" if self.edit else kind not in _NEED_EDITING))

    @property
    def instructions(self) -> str:
        shown = (
            (rule, draft if draft.check in self.kinds else draft.model_copy(update={"check": "diff"}))
            for rule, draft in EXAMPLES.items()
        )
        return _INSTRUCTIONS.format(
            opening=self._opening,
            kinds="\n".join(f"  {kind}: {_MEANINGS[kind]}" for kind in self.kinds),
            count=self.tasks + _SPARE_TASKS,
            tasks=_TASKS,
            examples="\n\n".join(f"Rule: {rule}\n{draft.model_dump_json()}" for rule, draft in shown),
        )

    def for_more_tasks(self, rule: str, draft: Draft) -> str:
        """The whole of a request for the tasks that a draft lacks."""
        count, so_far = self._lacking(draft), draft.model_dump_json()
        return _MORE_TASKS.format(opening=self._opening, rule=rule, draft=so_far, count=count, tasks=_TASKS)

    def schema(self, earlier: Draft | None = None) -> type[BaseModel]:
        """Sizes are told, so that a constrained model can't ramble, and not enforced, so that no other fails on one."""
        several, characters = (1, 200) if self.terse else (4, 1200)

        def texts(most: int, length: int) -> Any:
            told: dict[str, Any] = {"maxItems": most, "items": {"type": "string", "maxLength": length}}
            return list[str], Field(json_schema_extra=told)

        if earlier:
            tasks = texts(self._lacking(earlier), characters)
            return create_model("MoreTasks", __base__=MoreTasks, __doc__=MoreTasks.__doc__, tasks=tasks)
        fields: dict[str, Any] = {
            "check": (Literal[self.kinds], ...),
            "must": texts(several, 60),
            "must_not": texts(several, 60),
            "when": (str, Field(json_schema_extra={"maxLength": 60})),
            "bad": texts(several, characters),
            "good": texts(several, characters),
            "tasks": texts(self.tasks + _SPARE_TASKS, characters),
            "note": (str, Field(json_schema_extra={"maxLength": characters})),
        }
        return create_model("Draft", __base__=Draft, __doc__=Draft.__doc__, **fields)

    @property
    def _opening(self) -> str:
        setting = (
            "The assistant edits the project's repository. You can't see its files, so have tasks ask for new ones."
            if self.edit
            else "The assistant has no files and runs nothing: it only replies."
        )
        return f"{_ROLE} {setting}" + (f" The project's code is mostly in {self.suffix} files." if self.suffix else "")

    def _lacking(self, draft: Draft) -> int:
        return self.tasks - len(draft.tasks) + _SPARE_TASKS
