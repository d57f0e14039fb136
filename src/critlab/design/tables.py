"""A table of cases as tasks."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from critlab.design.task import Task, id_for
from critlab.errors import InputError
from critlab.files.tables import Row, Table, read_table
from critlab.judges.adapter import AnyGrader, adapt

_NAMES = {
    "id": ("id", "task_id", "case_id", "case", "task"),
    "prompt": ("prompt", "question", "input", "inputs", "message", "query"),
    "expected_output": ("expected_output", "expected", "expected_answer", "target", "reference", "answer"),
    "tags": ("tags", "tag", "metadata"),
    "data": ("data",),
    "message_history": ("message_history", "history"),
    "clue": ("clue",),
}
_MAY_BE_NESTED = ("expected_output", "tags", "data")


def read_tasks(
    path: str | PathLike[str],
    judge: AnyGrader,
    *,
    prompt: str | None = None,
    expected_output: str | None = None,
    data: Sequence[str] = (),
) -> list[Task]:
    """A task for each row of a CSV or JSON lines file, all graded by `judge`.

    The columns are `id`, `prompt`, `expected_output`, `data`, `message_history`, `clue` and `tags`. One called
    `expected_output.intent` or `data.customer` fills that field, and any other is a tag. `prompt` and `expected_output`
    name columns that go by other names, and `data` lists those that the subject needs.

    These names are also recognised: `question`, `input` or `message` for the prompt; `case` or `task` for the id;
    `expected`, `target` or `answer` for the expected output; `history`; and `metadata` for the tags.
    """
    adapt(judge, "read_tasks")
    named = {"prompt": prompt, "expected_output": expected_output}
    listed = [data] if isinstance(data, str) else data
    likely = [*(name for names in _NAMES.values() for name in names), *filter(None, named.values()), *listed]
    table = read_table(Path(path), expect=likely)
    places = _places(table, named, listed)
    tasks: dict[str, Task] = {}
    for row in table.rows:
        fields = _fields(table, row, places)
        name = str(fields.pop("id", "")).strip() or id_for([fields.get("prompt"), fields.get("data")], tasks)
        if name in tasks:
            raise table.error(row, f"an earlier row has the id {name!r}: give each its own.")
        try:
            tasks[name] = Task(name, fields.pop("prompt", ""), judge, **fields)
        except InputError as error:
            raise table.error(row, str(error)) from None
    if not tasks:
        raise InputError(f"{table.path} has a header and no rows: add a row for each task.")
    return list(tasks.values())


def _places(table: Table, named: Mapping[str, str | None], data: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By column, the path of the task's field that it fills."""
    places: dict[str, tuple[str, ...]] = {
        table.require(name, fix="List only these as `data`."): ("data", name) for name in data
    }
    places |= {
        table.require(name, fix=f"Name one of these as `{role}`."): (role,) for role, name in named.items() if name
    }
    for role, names in _NAMES.items():
        if named.get(role):
            continue
        found = [column for column in dict.fromkeys(map(table.find, names)) if column and column not in places]
        if len(found) > 1 and role in named and not table.find(role):
            raise InputError(f"{table.path} has both {found[0]!r} and {found[1]!r}: name one of them as `{role}`.")
        places |= dict.fromkeys(found[:1], (role,))
    if ("prompt",) not in places.values():
        table.require("prompt", fix="Rename the column of prompts, or name it as `prompt`.")
    for column in table.columns:
        head, _, rest = column.partition(".")
        head = re.sub(r"\W+", "_", head.strip().lower())
        role = next((role for role in _MAY_BE_NESTED if rest and head in _NAMES[role]), None)
        places.setdefault(column, (role, *rest.split(".")) if role else ("tags", column))
    return places


def _fields(table: Table, row: Row, places: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for column, place in sorted(places.items(), key=lambda item: len(item[1])):
        value = row.cells.get(column)
        if isinstance(value, str):
            value = _cell(table, row, column, value.strip(), place)
        if value is None or value == "":
            continue
        if place == ("tags",) and not isinstance(value, Mapping):
            place = ("tags", column)
        target = fields
        for part in place[:-1]:
            inner: Any = target.setdefault(part, {})
            target = inner
            if not isinstance(inner, dict):
                raise table.error(row, f"{column!r} fills a field of {part!r}, which another column gives whole.")
        target[place[-1]] = value
    return fields


def _cell(table: Table, row: Row, column: str, text: str, place: tuple[str, ...]) -> Any:
    """A cell holds JSON where a field may be structured and the cell looks so."""
    if place[0] in ("id", "prompt", "clue") or not re.match(r'\{\s*["}]|\[\s*[]["{\d-]', text):
        return text
    try:
        return json.loads(text)
    except ValueError as error:
        if text.startswith("["):  # Prose may open with a bracket.
            return text
        raise table.error(row, f"{column!r} looks like JSON, and is not ({error}). Mend the cell.") from None
