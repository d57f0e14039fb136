"""What the readers of one tool's JSON lines share: errors that name the line, trials, and the user's `--column`s."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from critlab.core.answer import Answer
from critlab.core.outputs import as_answer, output_text
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.tables import Row, Table
from critlab.integrations.importing.columns import require_roles
from critlab.integrations.importing.source import Choices, Source
from critlab.store.records import Attempt

_Model = TypeVar("_Model", bound=BaseModel)
_PLACEABLE = ("task", "prompt", "arm", "answer", "expected")


class Records:
    """Builds the source of a tool whose format is known, one row at a time."""

    def __init__(self, table: Table, choices: Choices, tool: str) -> None:
        require_roles(choices)
        named = {role: name for role, name in choices.columns.items() if role in _PLACEABLE}
        self.table = table.with_paths(named.values())
        self.score = choices.columns.get("verdict", choices.score)
        self.source = Source(str(table.path), tool, (table.path.stem,), warnings=list(table.notes))
        self.source.notes.append(f"Read as {tool} wrote it.")
        if unused := [role for role in choices.columns if role not in (*_PLACEABLE, "verdict")]:
            self.source.warnings.append(
                f"{table.path.name} is {tool}'s, so --column {unused[0]} was not applied to it."
            )
        self._columns = {role: self.table.require(name, fix="Name one of them.") for role, name in named.items()}
        self._trials = Counter[tuple[str, str]]()

    def parsed(self, model: type[_Model]) -> Iterator[tuple[Row, _Model]]:
        for row in self.table.rows:
            with self.reading(row):
                record = model.model_validate(row.cells)
            yield row, record

    @contextmanager
    def reading(self, row: Row) -> Generator[None]:
        """Names the row in any error."""
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            problem = f"this is not as {self.source.tool} writes it, at {place}: {first['msg']}."
            raise self.table.error(row, problem) from None
        except InputError as error:
            raise self.table.error(row, str(error)) from None

    def add(self, row: Row, task: str, prompt: str, answer: Answer, verdict: Verdict | None, arm: str = "") -> None:
        """The next trial of a task. Where the user has named a column, it has the last word."""
        named = {role: output_text(row.cells.get(column)) for role, column in self._columns.items()}
        task, arm = named.get("task", task).strip(), named.get("arm", arm)
        if not task:
            raise InputError("the task has no id. Say which column tells the tasks apart: --column task=NAME.")
        if "answer" in named:
            given = as_answer(row.cells.get(self._columns["answer"]))
            answer = replace(answer, text=given.text, output=given.output)
        if "expected" in named:
            self.source.add_key(task, named["expected"])
        self._trials[task, arm] += 1
        self.source.add_prompt(task, named.get("prompt", prompt))
        self.source.attempts.append(Attempt(task, arm, self._trials[task, arm], answer, verdict))
