"""The rubric file: its form, which is also its JSON Schema, and its loading."""

from __future__ import annotations

import difflib
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from critlab.errors import InputError
from critlab.files.documents import SUFFIXES, Document
from critlab.files.shipped import shipped
from critlab.files.yaml_tree import Place
from critlab.judges.patterns.syntax import Dialect
from critlab.judges.rubrics.as_typed import as_meant
from critlab.judges.rubrics.audit.findings import KINDS
from critlab.judges.rubrics.checklist import Checklist
from critlab.judges.rubrics.checks import Check, RubricError
from critlab.judges.rubrics.examples import Example
from critlab.judges.text.reading import Scope

Built = TypeVar("Built", bound=Checklist)


def _not_a_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, and found {str(value).lower()}.")
    return value


Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_boolean)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

    def given(self) -> dict[str, Any]:
        """The fields that have a value. `model_dump` would build a schema for each nested model, and load plugins."""
        return {name: value for name, value in self if value is not None}


class _Options(_Section):
    scope: Scope | None = None
    """What the checks read. By default, the full reply."""
    language: str | list[str] | None = None
    """In the code scopes, leave out the blocks that are labelled with another language."""
    ignore_case: bool | None = None
    ignore_markup: bool | None = None
    """Overlook emphasis, heading marks and LaTeX wrappers outside code blocks."""
    ignore_comments: bool | None = None
    """Overlook the comments in code."""
    field: str | None = None
    """Read only this part of the structured output, or of a reply that is JSON: order.items.0.name."""
    pick: str | None = None
    """Read only the last match of this pattern, or its first group."""
    files: str | list[str] | None = None
    """In the scopes added, removed and paths, only these files, as in a .gitignore: *.py, !tests/."""


class CheckEntry(_Options):
    """One criterion, of one kind. Its options are the rubric's, unless given."""

    id: str | None = None
    """Its name in verdicts."""
    must: str | None = None
    """A pattern that has to match. ^ and $ match at each line."""
    min_count: Count | None = None
    """How often `must` has to match; by default, once."""
    max_count: Count | None = None
    in_order: list[str] | None = None
    """Patterns that have to match one after another."""
    matches_expected: bool | None = None
    """What it reads has to equal the task's expected_output; with `field`, that field of it."""
    must_not: str | None = None
    """A pattern that may not match."""
    first_line: str | None = None
    """A pattern for the first line that is not blank."""
    last_line: str | None = None
    """A pattern for the last line that is not blank."""
    min_words: Count | None = None
    max_words: Count | None = None
    min_lines: Count | None = None
    max_lines: Count | None = None
    """Blank lines are not counted."""
    valid_json: bool | None = None
    not_copied_from: str | None = None
    """A text of which the answer may not be a copy."""
    max_copied: float | None = Field(None, ge=0, lt=1)
    """The share of words that may lie in shared runs of six. By default, 0.5."""
    no_abstention: bool | None = None
    """The answer may not decline."""
    feedback: str | None = None
    """What to tell the writer when the check fails."""

    @model_validator(mode="before")
    @classmethod
    def _names_no_code(cls, data: Any) -> Any:
        match data:
            case {"function": _}:
                raise ValueError("a rubric file never runs code. Add this check in Python, with rubric.with_checks().")
            case _:
                return data


class ExampleEntry(_Section):
    """An answer whose grade is known."""

    text: str | None = None
    output: Any = None
    """A structured output."""
    expected_output: Any = None
    tools: str | list[str | Annotated[dict[str, Any], Field(min_length=1, max_length=1)]] = []
    """The calls that it made, in order: each a tool's name, or {name: arguments}."""
    commands: str | list[str] = []
    """The shell commands that it ran, in order."""
    diff: str | None = None
    """Its changes, as a unified diff. Hunk headers can be left out."""
    fails: str | list[str] = []
    """In a bad example, the ids of checks that it has to fail."""
    note: str | None = None
    """What it shows, or where it came from."""

    @model_validator(mode="after")
    def _holds_an_answer(self) -> Self:
        if not self.model_fields_set - {"fails", "note", "expected_output"}:
            raise ValueError("the key `text` is missing: add it, or `output`, `tools`, `commands` or `diff`.")
        return self


class Examples(_Section):
    """The answers that the self-test grades."""

    good: list[str | ExampleEntry] | str | None = None
    bad: list[str | ExampleEntry] | str | None = None


class RubricFile(_Options):
    """A critlab rubric. An answer passes when every check holds."""

    json_schema: str | None = Field(None, alias="$schema")
    name: str | None = None
    """By default, the file's name."""
    version: str | None = None
    description: str | None = None
    blind_spots: str | list[str] = []
    """What the checks can't see."""
    dialect: Dialect = "python"
    """With javascript, patterns keep the meaning that they have there."""
    must: str | list[str] = []
    """Shorthand for checks with these patterns."""
    must_not: str | list[str] = []
    """Shorthand for checks with these patterns."""
    checks: list[CheckEntry] | None = None
    when: str | None = None
    """A pattern. Where it doesn't match, the rubric is n/a, and leaves other graders to decide."""
    examples: Examples | None = None
    waive: dict[str, str] = {}
    """Audit findings that are intended, as `kind` or `kind:check`, each with the reason."""


def shipped_rubrics() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("rubrics").glob("*.yaml"))}


def locate(name_or_path: str | PathLike[str]) -> Path:
    """The file that a path, or the name of a shipped rubric, stands for."""
    path, ready = Path(name_or_path), shipped_rubrics()
    if isinstance(name_or_path, str) and name_or_path in ready:
        return ready[name_or_path]
    if path.exists() or path.suffix.lower() in SUFFIXES:
        return path
    close = difflib.get_close_matches(str(name_or_path), ready, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The shipped rubrics are {', '.join(ready)}."
    raise InputError(f"{name_or_path} is neither a file nor a shipped rubric. {hint}")


def from_document(kind: type[Built], document: Document) -> Built:
    document = as_meant(document) if document.text else document
    return build(kind, document.parse(RubricFile), document, name=document.path.stem)


def build(
    kind: type[Built],
    spec: RubricFile,
    document: Document,
    place: Place = (),
    *,
    name: str = "rubric",
    expected: Any = None,
) -> Built:
    """The rubric that stands at `place` in a document. It is called `name` unless it names itself."""
    checks: list[Check] = []
    places: list[Place] = []
    for key in ("must", "must_not"):
        patterns: str | list[str] = getattr(spec, key)
        for index, pattern in enumerate([patterns] if isinstance(patterns, str) else patterns):
            checks.append(Check(must=pattern) if key == "must" else Check(must_not=pattern))
            places.append((key,) if isinstance(patterns, str) else (key, index))
    for index, entry in enumerate(spec.checks or ()):
        try:
            checks.append(Check(**entry.given()))
        except RubricError as error:
            raise document.error((*place, "checks", index, *error.place), error.problem) from None
        places.append(("checks", index))
    for key, reason in spec.waive.items():
        if key.partition(":")[0] not in KINDS:
            raise document.error((*place, "waive", key), f"the audit's findings are {', '.join(KINDS)}.")
        if not reason.strip():
            raise document.error((*place, "waive", key), "say why this finding is intended.")
    settings = spec.model_dump(exclude={"json_schema", "must", "must_not", "checks", "examples"}, exclude_none=True)
    settings.setdefault("name", name)
    settings["warnings"] = document.warnings(place)
    examples = spec.examples or Examples.model_construct()
    try:
        return kind(
            checks, good=examples_of(examples.good, expected), bad=examples_of(examples.bad, expected), **settings
        )
    except RubricError as error:
        match error.place:
            case ("checks", int(index), key):
                inside = (*places[index], key) if places[index][0] == "checks" else places[index]
            case _:
                inside = error.place
        raise document.error((*place, *inside), error.problem) from None


def examples_of(entries: list[str | ExampleEntry] | str | None, expected: Any = None) -> list[str | Example]:
    """`expected` is the expected output of the task in which they are written, for those that give none."""
    listed = [entries] if isinstance(entries, str) else entries or []
    if expected is not None:
        given = [{"text": entry} if isinstance(entry, str) else entry.given() for entry in listed]
        return [Example(**cast("dict[str, Any]", {"expected_output": expected, **each})) for each in given]
    return [entry if isinstance(entry, str) else Example(**entry.given()) for entry in listed]
