"""Reads a CSV or JSONL table with one answer a row. The results of a batch are such a table.

Headers match regardless of case and separators, and title and totals rows are skipped. `columns.ROLES` has each
column's names.

- An answer can be a raw OpenAI or Anthropic reply. Other JSON is structured output.
- The task defaults to the prompt, and the arm to the model if there are several.
- Trials are counted from 0 or 1. By default, repeated rows are trials.
- A verdict is pass/fail, true/false, yes/no, 1/0 or C/I; or n/a, error or timeout. A column called score, grade, result
  or label counts if it holds only these.
- Any error but `[]`, `{}`, `null` or `false` makes the row n/a. So does an unfinished reply, such as `max_tokens` or
  `refusal`, or a `status` of `incomplete`.
- Tokens need both of their columns.
- In a batch, tasks match by `custom_id`, even across providers, and several choices become trials. Failed, expired and
  cancelled requests are n/a, and a reply's reasoning is not read.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from critlab.core.answer import Answer, Usage
from critlab.core.outputs import as_answer
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.tables import Row, Table
from critlab.integrations.importing.columns import describe_columns, place_columns, unread_grades
from critlab.integrations.importing.replies import NO_ANSWER, batch_replies_in, ending, error_message, replies_in
from critlab.integrations.importing.source import Choices, Source, Unrecorded, is_blank, to_number
from critlab.store.records import Attempt

_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_NO_ERROR = ("false", "0", "0.0", "no", "ok", "no error", "[]", "{}", "()", '""', "undefined", "nil")
_THOUSANDS = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3})+")
_LARGEST_COUNT = 10**12


def read_answers(table: Table, choices: Choices) -> Source:
    table = table.with_paths(filter(None, (choices.score, *choices.columns.values())))
    path, columns = table.path, place_columns(table, choices)
    source = Source(
        str(path), path.name, (path.stem,), warnings=[*table.notes, *unread_grades(table, columns, choices)]
    )
    source.notes.append(describe_columns(table, columns))
    if "answer" not in columns:
        source.notes.append("It holds verdicts and no answers, so it can't be graded again.")
    rows = [_Cells(table, row, columns) for row in table.rows]
    if rows and rows[-1].is_total():
        source.notes.append(f"The totals on line {rows.pop().row.line} were left out.")
    arms = _arm_names(rows, source) if "arm" in columns else [""] * len(rows)
    # Programs count trials from 0 as often as from 1.
    first_trial = 0 if any(row.count("trial") == 0 for row in rows) else 1
    counts, lines = Counter[tuple[str, str]](), dict[tuple[str, str, int], int]()
    answers = [(row, arm, answer) for row, arm in zip(rows, arms, strict=True) for answer in row.answers()]
    for row, arm, answer in answers:
        task = row.name("task" if "task" in columns else "prompt")
        counts[task, arm] += 1
        given = row.count("trial")
        if given is None and "trial" in columns:
            raise row.error("trial", "is empty. Number every trial, or remove the column.")
        trial = counts[task, arm] if given is None else given + 1 - first_trial
        if (task, arm, trial) in lines:
            raise table.error(
                row.row,
                f"this is the task and trial of line {lines[task, arm, trial]} again. Remove one, or name the column "
                "that tells them apart: --column arm=NAME.",
            )
        lines[task, arm, trial] = row.row.line
        source.add_prompt(task, row.text("prompt"))
        source.attempts.append(Attempt(task, arm, trial, *row.graded(answer, choices)))
        if "expected" in columns:
            try:
                source.add_key(task, row.text("expected"))
            except InputError as error:
                raise table.error(row.row, str(error)) from None
    if "trial" not in columns and max(counts.values(), default=0) > 1:
        source.notes.append("Rows that repeat a task are its trials.")
    return source


def _arm_names(rows: Sequence[_Cells], source: Source) -> list[str]:
    """Each row's arm. A slip of the keyboard, such as `Cold` for `cold`, makes no arm of its own."""
    written, first, names = [row.name("arm") for row in rows], dict[str, str](), dict[str, str]()
    for name, _ in Counter(written).most_common():
        names[name] = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if names[name] != name:
            source.notes.append(f"Arm {name} was read as {names[name]}.")
    return [names[name] for name in written]


@dataclass(frozen=True, slots=True)
class _Cells:
    """One row, by role."""

    table: Table
    row: Row
    columns: Mapping[str, str]

    def answers(self) -> list[Answer]:
        """One, unless the row holds an API's reply with several choices and doesn't say which it is about."""
        column = self.columns.get("answer")
        if column is None:
            return [self._with_columns(Unrecorded())]
        cell = self.row.cells.get(column)
        try:
            read = batch_replies_in if "custom_id" in self.row.cells else replies_in
            if replies := read(cell):
                one = "verdict" in self.columns or "trial" in self.columns
                return [self._with_columns(reply) for reply in replies[: 1 if one else None]]
            answer = Answer(self.text("answer")) if isinstance(cell, bool | int | float) else as_answer(cell)
            # A path into a reply gives its text, and the reply still says how that text ended.
            if replies := read(self.row.cells.get(re.split(r"[.\[]", column)[0])):
                answer = replace(replies[0], text=answer.text, output=answer.output)
        except InputError as error:
            raise self.table.error(self.row, f"in column {column!r}, {error}") from None
        return [self._with_columns(answer)]

    def graded(self, answer: Answer, choices: Choices) -> tuple[Answer, Verdict | None]:
        word = self.text("verdict").strip().casefold()
        try:
            passed = choices.passes(self.text("verdict"))
        except InputError as error:
            if ending(word) in NO_ANSWER:
                return replace(answer, finish_reason=ending(word)), None
            raise self.table.error(self.row, f"in column {self.columns['verdict']!r}, {error}") from None
        if passed is None:
            return answer, Verdict("n/a", "grader_error", detail=f"The table says {word!r}.") if word else None
        return answer, Verdict("pass" if passed else "fail")

    def text(self, role: str) -> str:
        value = self.row.cells.get(self.columns[role]) if role in self.columns else None
        if isinstance(value, bool | int | float):
            return "" if value != value else str(value).lower()
        return "" if value is None else as_answer(value).text

    def name(self, role: str) -> str:
        if not (name := self.text(role).strip()):
            raise self.error(role, "is empty. Fill it in on every row.")
        return unicodedata.normalize("NFC", name)

    def is_total(self) -> bool:
        first = str(next(iter(self.row.cells.values()), "")).strip(" :").casefold()
        if "answer" not in self.columns:
            return first in _TOTALS and not self.text("verdict").strip().isalpha()
        return first in _TOTALS and not (self.text("answer").strip() or self.text("error").strip())

    def count(self, role: str) -> int | None:
        text = self.text(role).strip()
        value = float(re.sub(r"\D", "", text)) if _THOUSANDS.fullmatch(text) else self.number(role)
        if value is not None and not (value.is_integer() and value < _LARGEST_COUNT):
            raise self.error(role, f"should be a whole number, and is {text!r:.40}.")
        return None if value is None else int(value)

    def number(self, role: str) -> float | None:
        if is_blank(text := self.text(role)):
            return None
        try:
            value = to_number(text.strip(" \xa0$"))
        except ValueError:
            value = -1.0
        if value < 0:
            raise self.error(role, f"should be a plain number, 0 or more, and is {text!r:.40}.")
        return value

    def error(self, role: str, problem: str) -> InputError:
        return self.table.error(self.row, f"column {self.columns[role]!r} {problem}")

    def _with_columns(self, answer: Answer) -> Answer:
        """The answer, with what the row's other columns say of it."""
        cell = self.row.cells.get(self.columns.get("error", ""))
        error = error_message(cell).strip() if _is_error(cell) else answer.error
        timed_out = error and re.search("timeout|timed out", error, re.IGNORECASE)
        said = ending(self.text("finish_reason"))
        tokens_in, tokens_out = self.count("input_tokens"), self.count("output_tokens")
        return replace(
            answer,
            error=error,
            finish_reason="timeout" if timed_out else said if said in NO_ANSWER else answer.finish_reason,
            model=self.text("model").strip() or answer.model,
            usage=answer.usage if tokens_in is None or tokens_out is None else Usage(tokens_in, tokens_out),
            cost=self.number("cost"),
            seconds=self.number("seconds"),
        )


def _is_error(cell: Any) -> bool:
    """Programs write the lack of an error in many ways, such as `[]` or `{"message": null}`."""
    match cell:
        case dict():
            return any(map(_is_error, cast("dict[str, Any]", cell).values()))
        case list():
            return any(map(_is_error, cast("list[Any]", cell)))
        case _:
            return not is_blank(cell) and str(cell).strip().casefold() not in _NO_ERROR
